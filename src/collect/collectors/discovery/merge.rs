//! Joining what a recheck has read with the rest of the known fabric.
//!
//! It goes on from the switches that were read, over the known links that were not. Whatever it
//! meets is kept, with a route that follows this way. Whatever it does not meet is out of reach,
//! and is left out, as a whole discovery would leave it out.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Addresses, Found};
use crate::{
    collect::end_port::EndPort,
    mad::Route,
    model::{
        Gap, GapCause, GapKind, Guid, Node, Port, PortId, PortRef, Topology, audit::PortSettings,
        sorted_gaps,
    },
};

struct Merge<'a> {
    known: &'a Topology,
    /// The known end ports that are not in `end_ports` yet.
    unplaced: FxHashMap<PortId, &'a EndPort>,
    fresh: &'a FxHashSet<PortId>,
    nodes: FxHashMap<Guid, Node>,
    end_ports: Vec<EndPort>,
    gaps: Vec<Gap>,
    /// The switches to go on from, as indexes into `end_ports`.
    queue: VecDeque<usize>,
}

/// `fresh` are the ports and end ports for which `read` speaks.
pub(super) fn merge(
    known: &Topology,
    addresses: &Addresses,
    read: Found,
    fresh: &FxHashSet<PortId>,
) -> Found {
    let end_ports = read.addresses.end_ports.to_vec();
    let mut switches: Vec<usize> = (0..end_ports.len())
        .filter(|&index| end_ports[index].is_switch())
        .collect();
    switches.sort_by_key(|&index| end_ports[index].route.hops().len());
    let unread = addresses
        .end_ports
        .iter()
        .filter(|end_port| !fresh.contains(&end_port.id));
    let nodes = read.topology.into_nodes().into_iter();
    let mut merge = Merge {
        known,
        unplaced: unread.map(|end_port| (end_port.id, end_port)).collect(),
        fresh,
        nodes: nodes.map(|node| (node.guid, node)).collect(),
        end_ports,
        gaps: read.addresses.gaps,
        queue: switches.into(),
    };
    while let Some(index) = merge.queue.pop_front() {
        merge.go_on_from(index);
    }
    merge.finish(&addresses.gaps, read.settings)
}

impl Merge<'_> {
    fn go_on_from(&mut self, index: usize) {
        let switch = self.end_ports[index].clone();
        let Some(known) = self.known.node(switch.id.guid) else {
            return;
        };
        if self.is_another_device(known) {
            return;
        }
        for end in known.port_refs() {
            if self.fresh.contains(&end.id()) {
                continue;
            }
            let mut port = end.port.clone();
            if let Some(info) = &switch.info {
                port.lid = info.lid;
                port.lmc = info.lmc;
            }
            if let Some(link) = self.known.link_at(end.id())
                && let Err(cause) = self.reach(link.far, switch.route.then(port.number))
            {
                port.remote = None;
                self.gaps.push(Gap::at(end.id(), GapKind::Peer, cause));
            }
            self.put_port(known, port);
        }
    }

    /// Whether the node that was read under that GUID is unlike the known one.
    fn is_another_device(&self, known: &Node) -> bool {
        let read = self.nodes.get(&known.guid);
        read.is_some_and(|node| node.kind != known.kind || node.port_count != known.port_count)
    }

    /// Keeps the far end of a link that was not read, or says why that link cannot stand.
    fn reach(&mut self, far: PortRef, route: Option<Route>) -> Result<(), GapCause> {
        if self.fresh.contains(&far.id()) || self.is_another_device(far.node) {
            return Err(GapCause::ChangedDuringDiscovery);
        }
        let id = EndPort::id_serving(far);
        let Some(&end_port) = self.unplaced.get(&id) else {
            return Ok(());
        };
        let route = route.ok_or(GapCause::TooManyHops)?;
        self.unplaced.remove(&id);
        if far.node.is_switch() {
            self.queue.push_back(self.end_ports.len());
            self.nodes.insert(far.node.guid, far.node.clone());
        } else {
            self.put_port(far.node, far.port.clone());
        }
        self.end_ports.push(EndPort {
            route,
            ..end_port.clone()
        });
        Ok(())
    }

    /// An adapter has only the ports that were reached.
    fn put_port(&mut self, known: &Node, port: Port) {
        let node = self.nodes.entry(known.guid).or_insert_with(|| Node {
            ports: Vec::with_capacity(1),
            ..known.clone()
        });
        match node
            .ports
            .binary_search_by_key(&port.number, |port| port.number)
        {
            Ok(position) => node.ports[position] = port,
            Err(position) => node.ports.insert(position, port),
        }
    }

    fn finish(mut self, known_gaps: &[Gap], settings: FxHashMap<PortId, PortSettings>) -> Found {
        let topology = Topology::new(self.nodes.into_values().collect());
        let still_stands = |gap: &&Gap| match gap.port_id() {
            Some(id) => topology.find_port(id).is_some() && !self.fresh.contains(&id),
            None => topology.node(gap.guid).is_some_and(|node| {
                let mut end_ports = node.port_refs().map(EndPort::id_serving);
                !end_ports.any(|id| self.fresh.contains(&id))
            }),
        };
        self.gaps
            .extend(known_gaps.iter().filter(still_stands).cloned());
        Found {
            topology,
            settings,
            addresses: Addresses {
                end_ports: self.end_ports.into(),
                gaps: sorted_gaps(self.gaps),
            },
        }
    }
}
