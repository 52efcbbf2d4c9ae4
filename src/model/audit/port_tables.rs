//! What an audit reads of a port, beyond what a discovery does.

use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PartitionTable;

/// A table is absent unless it was read whole.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
#[schemars(rename = "port_tables")]
pub(crate) struct PortTables {
    /// Of an adapter's port, and of the switch port that faces one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partitions: Option<PartitionTable>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sl_to_vl: Option<SlToVl>,
    #[serde(flatten)]
    pub routing: Routing,
    /// Why something is absent that the port should have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The virtual lane of each service level, for packets that leave by the port.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline)]
pub(crate) struct SlToVl(pub [u8; 16]);

/// As OpenSM's `qos_sl2vl` has it.
impl fmt::Display for SlToVl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().format(",").fmt(f)
    }
}

/// Whether one of NVIDIA's switches goes by more than its standard forwarding table.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(default)]
pub(crate) struct Routing {
    /// A bit for each service level that a switch routes adaptively. It is 0 where that is off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adaptive_levels: Option<u16>,
    /// Whether a switch has private forwarding tables on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_tables: Option<bool>,
}

impl Routing {
    pub const STANDARD: Self = Self {
        adaptive_levels: Some(0),
        private_tables: Some(false),
    };

    /// `only_levels` is the mask, where the switch goes by one.
    pub fn adaptive_levels_of(is_on: bool, only_levels: Option<u16>) -> u16 {
        match is_on {
            true => only_levels.unwrap_or(u16::MAX),
            false => 0,
        }
    }

    pub fn is_adaptive(self) -> bool {
        self.adaptive_levels.is_some_and(|levels| levels != 0)
    }
}
