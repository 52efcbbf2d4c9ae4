//! What collectors read about nodes and ports, besides the topology and the counters.
//!
//! These values pass unchanged from their collector to the `Fabric`. The fields of
//! `NodeMeasurements` and `PortMeasurements` also become keys of the node or port in the snapshot.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Gap, Guid, Hardware, Module, Phy, PortId,
    audit::{ByPort, PortSettings, PortTables},
};

/// The measurements of one fabric. A node or port that has none has no entry.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Measurements {
    pub nodes: BTreeMap<Guid, NodeMeasurements>,
    pub ports: BTreeMap<PortId, PortMeasurements>,
    /// Whether the physical layer is being read, though its first values may be yet to come.
    pub has_phy: bool,
    /// What could not be read of the physical layer. These are kept apart from the fabric's other
    /// gaps, since they put no node, link or counter in doubt.
    pub phy_gaps: Vec<Gap>,
    /// As the last whole discovery found them.
    pub settings: Option<Arc<ByPort<PortSettings>>>,
    /// As the last audit found them.
    pub tables: Option<Arc<ByPort<PortTables>>>,
    /// Whether audits are being made, though the first may be yet to end.
    pub is_audited: bool,
    /// Kept only for a support bundle.
    pub raw_replies: Arc<[RawReply]>,
}

/// A vendor's reply as it came, from its first byte after the key.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct RawReply {
    pub guid: Guid,
    pub request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

// A field for each collector that measures whole nodes. Make it an `Option` that serde skips when
// it is `None`, since what was not read must not show as a value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeMeasurements {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardware: Option<Arc<Hardware>>,
}

// A field for each collector that measures ports, in the same way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PortMeasurements {
    /// Read only from a port whose errors have just risen, and shown only in its findings.
    #[serde(skip)]
    pub error_details: Vec<ErrorDetail>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phy: Option<Arc<Phy>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<Arc<Module>>,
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
    pub fn phy(&self, id: PortId) -> Option<&Phy> {
        self.ports.get(&id)?.phy.as_deref()
    }

    pub fn module(&self, id: PortId) -> Option<&Module> {
        self.ports.get(&id)?.module.as_deref()
    }

    pub fn hardware(&self, guid: Guid) -> Option<&Hardware> {
        self.nodes.get(&guid)?.hardware.as_deref()
    }

    pub fn error_details(&self, id: PortId) -> &[ErrorDetail] {
        self.ports.get(&id).map_or(&[], |port| &port.error_details)
    }
}
