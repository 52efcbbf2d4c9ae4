//! What a state directory knows of its cables: which there are, the worst, and each one's life.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{
    CableIds, End, Guid, MissingLink, MissingNode, Period, PortId, Time,
    plant::{NodeIndex, Plant},
};

/// A fabric as the state last knew it, with all that is gone and not forgotten.
#[derive(Debug, Default)]
pub(crate) struct KnownFabric {
    pub name: String,
    /// In the order of their GUIDs.
    pub nodes: Arc<[MissingNode]>,
    pub serials: BTreeMap<PortId, String>,
    pub cable_ids: CableIds,
    /// When each node was first seen, where that is known.
    pub first_seen: rustc_hash::FxHashMap<Guid, Time>,
}

/// A known fabric, with its hosts, cables and paths.
pub(crate) struct KnownPlant {
    pub fabric: KnownFabric,
    pub plant: Plant,
    /// Of the fabric's nodes.
    pub index: NodeIndex,
}

impl KnownPlant {
    pub fn new(fabric: KnownFabric) -> Self {
        Self {
            plant: Plant::new(Arc::default(), fabric.nodes.clone()),
            index: NodeIndex::default(),
            fabric,
        }
    }
}

impl KnownFabric {
    fn node(&self, id: PortId) -> Option<&MissingNode> {
        let index = self.nodes.binary_search_by_key(&id.guid, |node| node.guid);
        Some(&self.nodes[index.ok()?])
    }

    pub fn merged(fabrics: Vec<Self>) -> Self {
        let mut nodes = BTreeMap::<Guid, MissingNode>::new();
        let mut whole = Self::default();
        for fabric in fabrics {
            for node in fabric.nodes.iter() {
                let known = nodes.entry(node.guid);
                known
                    .and_modify(|it| it.links.extend(&node.links))
                    .or_insert_with(|| node.clone());
            }
            whole.serials.extend(fabric.serials);
            whole.cable_ids.extend(fabric.cable_ids);
        }
        whole.nodes = nodes.into_values().collect();
        whole
    }

    /// With the nodes and ports of those ends, which the state may have forgotten. Each such port
    /// leads to itself.
    pub fn with_ends(mut self, ends: &[End]) -> Self {
        if ends.is_empty() {
            return self;
        }
        let mut nodes: BTreeMap<Guid, MissingNode> =
            self.nodes.iter().map(|it| (it.guid, it.clone())).collect();
        for end in ends {
            let Some(guid) = end.guid else {
                continue;
            };
            let node = nodes
                .entry(guid)
                .or_insert_with(|| MissingNode::new(guid, end.name.clone()));
            if let Some(id) = end.port_id()
                && node.links.iter().all(|link| link.port != id.port)
            {
                node.links.push(MissingLink::new(id.port, id));
            }
        }
        self.nodes = nodes.into_values().collect();
        self
    }

    pub fn has_node(&self, guid: Guid) -> bool {
        self.node(PortId::whole_node(guid)).is_some()
    }

    pub fn peer_of(&self, id: PortId) -> Option<PortId> {
        let links = &self.node(id)?.links;
        Some(links.iter().find(|link| link.port == id.port)?.peer())
    }

    /// That port and the one that it was last cabled to, a switch's first.
    pub fn cable_at(&self, id: PortId) -> Option<[End; 2]> {
        let peer = self.peer_of(id)?;
        let mut ends = [(self.node(id)?, id), (self.node(peer)?, peer)];
        ends.sort_by_key(|&(node, id)| (!node.is_switch, id));
        Some(ends.map(|(node, id)| node.end().on_port(id.port, node.panel)))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RankedCable {
    pub ends: Vec<End>,
    /// Those that no restart, outage, repair or planned work explains.
    pub falls: u64,
    /// At both ends together.
    pub errors: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub serials: Vec<String>,
}

/// All that is recorded under one serial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CableLife {
    pub serial: String,
    /// The oldest first. A cable whose two ends have one serial has a stay at each.
    pub stays: Vec<Stay>,
}

impl CableLife {
    pub fn is_of(&self, word: &str) -> bool {
        self.serial.eq_ignore_ascii_case(word.trim())
    }
}

/// The time that one end of a cable, or one transceiver, has spent in one port.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stay {
    pub end: End,
    pub peer: Option<End>,
    /// When ibmon first read it there. Unknown if a release that kept no such record did.
    pub since: Option<Timestamp>,
    /// When it was found to be gone.
    pub until: Option<Timestamp>,
    /// Its link is down since then and nothing has taken its place, so it may have been pulled.
    pub down_since: Option<Timestamp>,
    /// The serial that took its place.
    pub replaced_by: Option<String>,
    pub vendor: Option<String>,
    pub part: Option<String>,
    pub length_m: Option<f64>,
    /// Counted at this port, without those that a fall excuses.
    #[serde(default)]
    pub errors: u64,
    /// As in `RankedCable`.
    #[serde(default)]
    pub falls: u64,
    /// On its weakest lane.
    pub rx_power_dbm: Option<Light>,
    pub worst_effective_ber: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<RepairNote>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Light {
    pub first: f64,
    pub lowest: f64,
    pub last: f64,
}

/// What `ibmon repaired` was told.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RepairNote {
    pub time: Timestamp,
    pub by: String,
    pub note: Option<String>,
}

/// The port that a serial stands for, and during which time.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tenure {
    pub serial: String,
    pub end: End,
    /// The first cable of a port may have been there long before ibmon read it, so it has no start.
    pub period: Period,
}

impl Tenure {
    pub fn is_of(&self, word: &str) -> bool {
        self.serial.eq_ignore_ascii_case(word.trim())
    }
}
