//! Remembering each node: its last real name, its fabric, and whether it has been away.

use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    entry::Entry,
    memory::{Memory, NodeRecord, age},
};
use crate::model::{Guid, Node, Time, Topology, host_in, is_factory_name};

/// A fabric is recognised by its switches, since an adapter can be on two fabrics. One without
/// switches is recognised by its adapters.
fn landmarks(topology: &Topology) -> impl Fn(&Node) -> bool + use<> {
    let has_switches = topology.nodes().iter().any(Node::is_switch);
    move |node| node.is_switch() == has_switches
}

/// The name of the fabric that most of these nodes were last seen on.
pub(super) fn fabric_name(memory: &Memory, topology: &Topology) -> Option<String> {
    let is_landmark = landmarks(topology);
    let mut votes = FxHashMap::<&str, usize>::default();
    for node in topology.nodes() {
        if is_landmark(node)
            && let Some(record) = memory.nodes.get(&node.guid)
            && let Some(name) = &record.fabric
        {
            *votes.entry(name).or_default() += 1;
        }
    }
    let (name, _) = votes
        .into_iter()
        .max_by_key(|&(name, count)| (count, name))?;
    Some(name.to_owned())
}

/// The circumstances in which nodes were seen.
pub(super) struct Sighting<'a> {
    /// The name to remember their fabric by, if any.
    pub fabric: Option<&'a str>,
    pub now: SystemTime,
    /// How old the stored time of a node's last sighting may get.
    pub refresh_interval: Duration,
}

/// The nodes of a topology that were not there the last time.
#[derive(Default)]
pub(super) struct Arrivals {
    /// Those that were not known at all.
    pub new: FxHashSet<Guid>,
    /// Those that had been seen to leave.
    pub back: Vec<Guid>,
}

/// Gives each node that has lost its name its earlier one.
pub(super) fn add_earlier_names(memory: &Memory, topology: &mut Topology) {
    for node in topology.nodes_mut() {
        node.earlier_name = memory
            .nodes
            .get(&node.guid)
            .and_then(|known| earlier_name(node, known));
    }
}

/// The topology must have its earlier names.
pub(super) fn learn_nodes(
    memory: &mut Memory,
    topology: &Topology,
    sighting: &Sighting,
) -> Arrivals {
    let is_landmark = landmarks(topology);
    let mut arrivals = Arrivals::default();
    for node in topology.nodes() {
        let known = memory.nodes.get(&node.guid);
        let fabric = match sighting.fabric {
            Some(name) if is_landmark(node) => Some(name.to_owned()),
            _ => known.and_then(|known| known.fabric.clone()),
        };
        let seen = match known {
            Some(known) if age(known.seen, sighting.now) < sighting.refresh_interval => known.seen,
            _ => sighting.now,
        };
        let record = NodeRecord {
            name: node.label().to_owned(),
            fabric,
            seen,
            is_switch: node.is_switch(),
            system_guid: node.system_guid,
            device_id: node.device_id,
            panel: node.panel(),
            is_lost: false,
            first_seen: known.map_or(Some(Time::new(sighting.now)), |known| known.first_seen),
        };

        if known.is_none() {
            arrivals.new.insert(node.guid);
        }
        if known.is_some_and(|known| known.is_lost) {
            arrivals.back.push(node.guid);
        }
        if let Some(known) = known
            && !record.is_switch
            && known.name != record.name
            && host_in(&known.name) != host_in(&record.name)
        {
            memory.unsaved.entries.push(Entry::Renamed {
                guid: node.guid,
                old: known.name.clone(),
                new: record.name.clone(),
                time: Time::new(sighting.now),
            });
        }
        if known != Some(&record) {
            memory.nodes.insert(node.guid, record);
            memory.unsaved.nodes.insert(node.guid);
        }
    }
    arrivals
}

/// The real name that a node had, if it has only a factory name now.
fn earlier_name(node: &Node, known: &NodeRecord) -> Option<String> {
    // A host loses its name at every boot. A switch's changes only when someone means it to.
    let may_be_passing = node.is_host() || node.description.is_none();
    if may_be_passing && is_factory_name(&node.name) && !is_factory_name(&known.name) {
        Some(known.name.clone())
    } else {
        None
    }
}
