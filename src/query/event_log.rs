//! Questions to the event log: what happened to these hosts, and which cables were the worst?

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use crate::model::{
    CableLog, End, EventKind, LoggedEvent, MissingLink, MissingNode, PortId, RankedCable, Topology,
    host_in,
    plant::{Chosen, Directory, NamedTopology, SelectError},
};

/// The nodes and ports that some words mean in the log.
pub(crate) struct Subjects {
    chosen: Chosen,
    hosts: Vec<String>,
}

impl Subjects {
    /// The events name nodes that the state has long forgotten.
    pub fn of(
        words: &[String],
        log: &CableLog,
        events: &[LoggedEvent],
    ) -> Result<Self, SelectError> {
        let mut nodes: BTreeMap<_, _> = log
            .nodes
            .iter()
            .map(|node| (node.guid, node.clone()))
            .collect();
        for end in events.iter().flat_map(|event| &event.ends) {
            let Some(guid) = end.guid else {
                continue;
            };
            let node = nodes
                .entry(guid)
                .or_insert_with(|| MissingNode::new(guid, end.name.clone()));
            if let Some(port) = end
                .port
                .filter(|&port| node.links.iter().all(|link| link.port != port))
            {
                node.links.push(MissingLink {
                    port,
                    peer_guid: guid,
                    peer_port: port,
                });
            }
        }
        let missing: Vec<_> = nodes.into_values().collect();
        let topology = Topology::default();
        let directory = Directory::new(vec![NamedTopology {
            name: "the log",
            topology: &topology,
            missing: &missing,
        }]);
        let mut chosen = directory.select(words)?.of_fabric.remove(0);

        let whole = missing
            .iter()
            .filter(|node| chosen.whole_nodes.contains(&node.guid));
        let hosts = whole
            .filter_map(|node| host_in(&node.name))
            .map(str::to_owned)
            .collect();
        let links = missing.iter().flat_map(|node| {
            node.links
                .iter()
                .map(|&link| (node.port_id(link), link.peer()))
        });
        let peers: Vec<_> = links
            .filter(|(own, _)| chosen.ports.contains(own))
            .map(|(_, peer)| peer)
            .collect();
        chosen.ports.extend(peers);
        Ok(Self { chosen, hosts })
    }

    pub fn are_among(&self, ends: &[End]) -> bool {
        ends.iter().filter_map(End::place).any(|place| {
            self.chosen.whole_nodes.contains(&place.guid) || self.chosen.ports.contains(&place)
        })
    }

    pub fn are_in(&self, event: &LoggedEvent) -> bool {
        self.are_among(&event.ends) || event.hosts.iter().any(|host| self.hosts.contains(host))
    }
}

/// The cables that fell or made errors, those with the most falls first.
pub(crate) fn rank_cables(log: &CableLog, events: &[LoggedEvent]) -> Vec<RankedCable> {
    let mut cables = BTreeMap::<Option<PortId>, RankedCable>::new();
    let mut add = |ends: Vec<End>, falls: u64, errors: u64| {
        let ports = || ends.iter().filter_map(End::port_id);
        let cable = cables.entry(ports().min()).or_insert_with(|| RankedCable {
            serials: ports()
                .filter_map(|id| log.serials.get(&id))
                .dedup()
                .cloned()
                .collect(),
            ends: ends.clone(),
            falls: 0,
            errors: 0,
        });
        cable.falls += falls;
        cable.errors = cable.errors.saturating_add(errors);
    };

    for event in events
        .iter()
        .filter(|event| event.kind == EventKind::LinkDown)
    {
        for ends in event.ends.chunks(2) {
            add(ends.to_vec(), event.times.unwrap_or(1).into(), 0);
        }
    }
    for (&id, &errors) in &log.errors {
        add(log.ends_of_cable_at(id), 0, errors);
    }
    let worst_first = |cable: &RankedCable| Reverse((cable.falls, cable.errors));
    cables.into_values().sorted_by_key(worst_first).collect()
}
