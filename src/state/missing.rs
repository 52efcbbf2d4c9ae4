//! Finding what memory expects on a fabric and a topology lacks.

use std::collections::BTreeMap;

use super::{memory::Memory, news::News};
use crate::model::{Guid, MissingNode, PortId, Topology};

/// It follows the remembered links from each port that has lost its peer, on through the switches
/// that are missing. So what was replaced, or belongs to another fabric, is never met.
pub(super) fn find_missing(memory: &Memory, topology: &Topology) -> Vec<MissingNode> {
    let mut missing = BTreeMap::<Guid, MissingNode>::new();
    let mut switches_to_search = Vec::new();
    let mut add = |id: PortId, peer: PortId, switches_to_search: &mut Vec<Guid>| {
        let Some(record) = memory.nodes.get(&id.guid) else {
            return;
        };
        let node = missing.entry(id.guid).or_insert_with(|| {
            if record.is_switch {
                switches_to_search.push(id.guid);
            }
            record.as_missing(id.guid)
        });
        node.links.push(memory.link_as_missing(id, peer));
    };

    for end in topology.all_ports().filter(|end| end.port.remote.is_none()) {
        if let Some(far) = absent_peer(memory, topology, end.id()) {
            add(far, end.id(), &mut switches_to_search);
        }
    }
    while let Some(guid) = switches_to_search.pop() {
        for port in 1..=u8::MAX {
            let near = PortId { guid, port };
            if let Some(far) = absent_peer(memory, topology, near) {
                add(far, near, &mut switches_to_search);
                add(near, far, &mut switches_to_search);
            }
        }
    }

    let mut missing: Vec<MissingNode> = missing.into_values().collect();
    for node in &mut missing {
        node.links.sort_by_key(|link| link.port);
        node.links.dedup();
    }
    missing
}

/// The port's remembered peer, unless it is there or has since been cabled elsewhere.
fn absent_peer(memory: &Memory, topology: &Topology, near: PortId) -> Option<PortId> {
    let far = memory.links.get(&near)?.peer;
    let is_mutual = memory
        .links
        .get(&far)
        .is_none_or(|record| record.peer == near);
    (is_mutual && topology.find_port(far).is_none()).then_some(far)
}

/// Notes the missing nodes that are known to have left, since a link to them is down. One that is
/// silent, or hidden behind another, may well be there.
pub(super) fn mark_lost(
    memory: &mut Memory,
    topology: &Topology,
    missing: &[MissingNode],
) -> Vec<News> {
    let mut news = Vec::new();
    for node in missing
        .iter()
        .filter(|node| topology.node(node.guid).is_none())
    {
        let peers = node
            .links
            .iter()
            .filter_map(|link| topology.find_port(link.peer()));
        let is_down = |id| memory.links.get(&id).is_some_and(|link| link.is_down);
        let peers: Vec<_> = peers.collect();
        if let Some(neighbor) = peers.first()
            && peers
                .iter()
                .all(|peer| !peer.port.is_up() && is_down(peer.id()))
            && let Some(record) = memory.nodes.get_mut(&node.guid)
            && !record.is_lost
        {
            record.is_lost = true;
            memory.unsaved.nodes.insert(node.guid);
            news.push(News::NodeLost {
                guid: node.guid,
                neighbor: neighbor.id(),
            });
        }
    }
    news
}
