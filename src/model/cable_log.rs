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

impl CableLog {
    fn node(&self, id: PortId) -> Option<&MissingNode> {
        let index = self.nodes.binary_search_by_key(&id.guid, |node| node.guid);
        Some(&self.nodes[index.ok()?])
    }

    /// That port, and the one that it was last cabled to.
    pub fn ends_of_cable_at(&self, id: PortId) -> Vec<End> {
        let link = self
            .node(id)
            .and_then(|node| node.links.iter().find(|link| link.port == id.port));
        let mut ends = vec![self.end_at(id)];
        ends.extend(link.map(|link| self.end_at(link.peer())));
        ends
    }

    fn end_at(&self, id: PortId) -> End {
        let name = match self.node(id) {
            Some(node) => node.name.clone(),
            None => id.guid.to_string(),
        };
        End {
            guid: Some(id.guid),
            port: Some(id.port),
            name,
        }
    }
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
