//! Lists a topology's cables, each once, as the table of links shows them.
//!
//! Ports are given by `Topology::port_index`, so that measuring a sweep needs no look-ups.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::model::{Fabric, LastRemote, PortId, PortRef, Topology};

/// A link, or a port whose peer is lost or silent.
pub(super) struct Cable {
    /// The port that it is listed under: a switch's, if either end is.
    pub id: PortId,
    /// The index of that port.
    pub near: usize,
    /// The index of the other end, if that is in sight.
    pub far: Option<usize>,
    /// The indexes of the ports of an XDR cable's other lanes, at both its ends.
    pub further_lanes: Vec<usize>,
}

/// A link that ends at a host.
pub(super) struct HostLink {
    pub switch_port: usize,
    pub host_port: usize,
}

#[derive(Default)]
pub(super) struct Cabling {
    pub cables: Vec<Cable>,
    pub host_links: Vec<HostLink>,
}

/// A port with its index.
#[derive(Clone, Copy)]
struct IndexedPort<'a> {
    end: PortRef<'a>,
    index: usize,
}

impl Cabling {
    pub fn of(fabric: &Fabric) -> Self {
        let topology = &*fabric.topology;
        let mut cabling = Self::default();
        for (index, end) in topology.all_ports().enumerate() {
            let near = IndexedPort { end, index };
            match peer_of(topology, end) {
                Some(far) => cabling.add_link(near, far),
                None => cabling.add_loose_end(topology, near),
            }
        }
        if !fabric.plant().planes().is_empty() {
            cabling.cables = join_lanes(cabling.cables, fabric);
        }
        cabling
    }

    /// Called from both ends of each link.
    fn add_link(&mut self, near: IndexedPort, far: IndexedPort) {
        let rank = |port: IndexedPort| (!port.end.node.is_switch(), port.index);
        if !far.end.node.is_sharp() && rank(near) < rank(far) {
            self.cables.push(Cable {
                id: near.end.id(),
                near: near.index,
                far: Some(far.index),
                further_lanes: Vec::new(),
            });
        }
        if far.end.node.is_host() {
            self.host_links.push(HostLink {
                switch_port: near.index,
                host_port: far.index,
            });
        }
    }

    /// A port with no peer in sight is listed if its peer is silent or lost, but not if spare.
    fn add_loose_end(&mut self, topology: &Topology, near: IndexedPort) {
        if near.end.port.is_up() || lists_a_lost_cable(topology, near.end) {
            self.cables.push(Cable {
                id: near.end.id(),
                near: near.index,
                far: None,
                further_lanes: Vec::new(),
            });
        }
    }
}

/// Makes one cable of the lanes of each XDR cable, and leaves out the links within a switch.
fn join_lanes(mut lanes: Vec<Cable>, fabric: &Fabric) -> Vec<Cable> {
    let plant = fabric.plant();
    // A cable is listed under a lane that is linked, if it has one.
    lanes.sort_by_key(|lane| lane.far.is_none());
    let mut cables: Vec<Cable> = Vec::new();
    let mut position_of = FxHashMap::<PortId, usize>::default();
    for lane in lanes {
        let peer = plant.peer_of(lane.id).unwrap_or(lane.id);
        if plant.planes().are_one_switch(lane.id.guid, peer.guid) {
            continue;
        }
        match position_of.entry(plant.lead_of(lane.id).min(plant.lead_of(peer))) {
            Entry::Occupied(position) => {
                let ports = [lane.near].into_iter().chain(lane.far);
                cables[*position.get()].further_lanes.extend(ports);
            }
            Entry::Vacant(position) => {
                position.insert(cables.len());
                cables.push(lane);
            }
        }
    }
    cables
}

fn peer_of<'a>(topology: &'a Topology, end: PortRef) -> Option<IndexedPort<'a>> {
    let id = end.port.remote?;
    Some(IndexedPort {
        end: topology.find_port(id)?,
        index: topology.port_index(id)?,
    })
}

/// Both ends remember a cable that is lost between two switches. The lower one lists it.
fn lists_a_lost_cable(topology: &Topology, near: PortRef) -> bool {
    let Some(peer) = lost_peer_of_switch(near) else {
        return false;
    };
    let is_listed_by_peer = peer.id < near.id()
        && topology
            .find_port(peer.id)
            .and_then(lost_peer_of_switch)
            .is_some_and(|peers_peer| peers_peer.id == near.id());
    !is_listed_by_peer
}

fn lost_peer_of_switch(end: PortRef<'_>) -> Option<&LastRemote> {
    if end.node.is_switch() {
        end.port.lost_peer()
    } else {
        None
    }
}
