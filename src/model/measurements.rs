//! What collectors read about nodes and ports, besides the topology and the counters.
//!
//! These values pass unchanged from their collector to the `Fabric`. The fields of
//! `NodeMeasurements` and `PortMeasurements` also become keys of the node or port in the snapshot.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Guid, PortId};

/// The measurements of one fabric. A node or port that has none has no entry.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Measurements {
    pub nodes: BTreeMap<Guid, NodeMeasurements>,
    pub ports: BTreeMap<PortId, PortMeasurements>,
}

// A field for each collector that measures whole nodes. Make it an `Option` that serde skips when
// it is `None`, since what was not read must not show as a value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeMeasurements {}

// A field for each collector that measures ports, in the same way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PortMeasurements {
    /// Read only from a port whose errors have just risen, and shown only in its findings.
    #[serde(skip)]
    pub error_details: Vec<ErrorDetail>,
}

/// A count from one of the optional attributes that break a port's errors down.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ErrorDetail {
    pub kind: ErrorDetailKind,
    pub count: u64,
}

/// What an `ErrorDetail` counts. It prints as the words that follow the number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum ErrorDetailKind {
    #[strum(to_string = "packets with physical errors")]
    PhysicalErrors,
    #[strum(to_string = "malformed packets")]
    MalformedPackets,
    #[strum(to_string = "buffer overruns")]
    BufferOverruns,
    #[strum(to_string = "discards while inactive")]
    InactiveDiscards,
    #[strum(to_string = "packets too big for the neighbour")]
    NeighborMtuDiscards,
    #[strum(to_string = "switch lifetime timeouts")]
    SwitchLifetimeDiscards,
    #[strum(to_string = "head-of-queue timeouts")]
    HeadOfQueueDiscards,
    #[strum(to_string = "blocks that FEC could not correct")]
    FecUncorrectable,
    #[strum(to_string = "blocks that FEC corrected")]
    FecCorrected,
}

impl ErrorDetailKind {
    /// Whether it explains PortXmitDiscards, rather than errors on receipt.
    pub fn is_discard(self) -> bool {
        matches!(
            self,
            Self::InactiveDiscards
                | Self::NeighborMtuDiscards
                | Self::SwitchLifetimeDiscards
                | Self::HeadOfQueueDiscards
        )
    }
}

impl Measurements {
    pub fn error_details(&self, id: PortId) -> &[ErrorDetail] {
        self.ports.get(&id).map_or(&[], |port| &port.error_details)
    }
}
