//! What a state directory knows of its cables over some period, and their ranking by it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{End, MissingNode, PortId};

#[derive(Debug, Default)]
pub(crate) struct CableLog {
    /// Every node that is remembered, there or not, in the order of their GUIDs.
    pub nodes: Vec<MissingNode>,
    pub errors: BTreeMap<PortId, u64>,
    pub serials: BTreeMap<PortId, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RankedCable {
    pub ends: Vec<End>,
    pub falls: u64,
    /// At both ends together.
    pub errors: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub serials: Vec<String>,
}
