//! The remembered nodes and links as whole fabrics, for whoever has the state and no sweep.

use std::collections::BTreeMap;

use super::memory::Memory;
use crate::model::{Guid, KnownFabric, MissingLink, MissingNode, PortId};

/// What stands for the name of a fabric that was never remembered under one.
const UNNAMED: &str = "unnamed";

impl Memory {
    /// In the order of their names. An adapter with ports on two fabrics is in both.
    pub fn known_fabrics(&self) -> Vec<KnownFabric> {
        let mut by_fabric = BTreeMap::<&str, BTreeMap<Guid, MissingNode>>::new();
        for (&id, link) in &self.links {
            let is_mutual = self.links.get(&link.peer).is_none_or(|far| far.peer == id);
            if is_mutual && let Some(node) = self.nodes.get(&id.guid) {
                let nodes = by_fabric.entry(self.fabric_at(id)).or_default();
                let known = nodes
                    .entry(id.guid)
                    .or_insert_with(|| node.as_missing(id.guid));
                known.links.push(self.link_as_missing(id, link.peer));
            }
        }
        let fabric_of = |(name, nodes): (&str, BTreeMap<Guid, MissingNode>)| {
            let modules = self.modules.iter();
            let own = modules.filter(|&(&id, _)| self.fabric_at(id) == name);
            let first_seen = nodes
                .keys()
                .filter_map(|&guid| Some((guid, self.nodes[&guid].first_seen?)));
            let first_seen = first_seen.collect();
            let sorted = nodes.into_values().map(|mut node| {
                node.links.sort_by_key(|link| link.port);
                node
            });
            KnownFabric {
                name: name.to_owned(),
                nodes: sorted.collect(),
                first_seen,
                cable_ids: self.cable_ids.get(name).cloned().unwrap_or_default(),
                serials: own.map(|(&id, it)| (id, it.serial.to_string())).collect(),
            }
        };
        by_fabric.into_iter().map(fabric_of).collect()
    }

    /// Only switches are remembered with their fabric, so an adapter's port goes by its peer.
    pub fn fabric_at(&self, id: PortId) -> &str {
        let peer = self.links.get(&id).map(|link| link.peer);
        let mut ends = [id].into_iter().chain(peer);
        let name = ends.find_map(|end| self.nodes.get(&end.guid)?.fabric.as_deref());
        name.unwrap_or(UNNAMED)
    }

    pub fn link_as_missing(&self, id: PortId, peer: PortId) -> MissingLink {
        let record = self.links.get(&id);
        MissingLink {
            lid: record.and_then(|record| record.lid),
            port_guid: record.and_then(|record| record.port_guid),
            ..MissingLink::new(id.port, peer)
        }
    }
}
