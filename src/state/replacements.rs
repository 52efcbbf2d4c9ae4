//! Noticing that a new adapter or switch has taken an old one's place.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Memory;
use crate::model::{Change, Event, Guid, Node, PortId, Time, Topology, host_in, is_factory_name};

/// The memory must have learnt the topology's nodes, and not yet its links.
pub(super) fn find_replacements(
    memory: &mut Memory,
    topology: &Topology,
    newcomers: &FxHashSet<Guid>,
    now: Time,
) -> Vec<Event> {
    if newcomers.is_empty() {
        return Vec::new();
    }
    let has_left = |guid: &Guid| topology.node(*guid).is_none();
    let known = &*memory;
    let lost = known
        .nodes
        .iter()
        .filter(|(guid, it)| it.is_lost && has_left(guid));
    let named = lost.filter(|(_, it)| !is_factory_name(&it.name));
    let lost_by_name: FxHashMap<&str, Guid> = named.map(|(&guid, it)| (&*it.name, guid)).collect();

    let mut successors = BTreeMap::<Guid, &Node>::new();
    for node in newcomers.iter().filter_map(|&guid| topology.node(guid)) {
        let peers = node.ports.iter().filter_map(|port| port.remote);
        let in_its_place = peers.filter_map(|peer| Some(memory.links.get(&peer)?.peer.guid));
        let mut candidates = in_its_place.chain(lost_by_name.get(node.label()).copied());
        let old = candidates.find(|it| has_left(it) && memory.is_switch(*it) == node.is_switch());
        if let Some(old) = old.filter(|_| !node.is_sharp()) {
            successors.insert(old, node);
        }
    }
    // What was found at that place before is found under the same names.
    for (old, node) in &successors {
        let first_seen = memory.nodes.get(old).and_then(|it| it.first_seen);
        let is_namesake = memory
            .nodes
            .get(old)
            .is_some_and(|it| it.name == node.label());
        if let Some(new) = memory.nodes.get_mut(&node.guid)
            && (is_namesake || is_factory_name(node.label()))
        {
            new.first_seen = first_seen;
        }
    }
    let event_of = |(old, node): (Guid, &Node)| {
        let [new, old] = [node.guid, old].map(|it| memory.end_at(PortId::whole_node(it)));
        let host = host_in(&new.name).or(host_in(&old.name));
        Event {
            hosts: Vec::from_iter(host.filter(|_| node.is_host()).map(str::to_owned)),
            ..Event::new(now, Change::NodeReplaced { new, old })
        }
    };
    successors.into_iter().map(event_of).collect()
}
