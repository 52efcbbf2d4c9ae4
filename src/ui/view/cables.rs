//! Lists a topology's cables, each once, as the table of links shows them.
//!
//! Ports are given by `Topology::port_index`, so that measuring a sweep needs no look-ups.

use crate::model::{LastRemote, PortId, PortRef, Topology};

/// A link, or a port whose peer is lost or silent.
pub(super) struct Cable {
    /// The port that it is listed under: a switch's, if either end is.
    pub id: PortId,
    /// The index of that port.
    pub near: usize,
    /// The index of the other end, if that is in sight.
    pub far: Option<usize>,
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
    pub fn of(topology: &Topology) -> Self {
        let mut cabling = Self::default();
        for (index, end) in topology.all_ports().enumerate() {
            let near = IndexedPort { end, index };
            match peer_of(topology, end) {
                Some(far) => cabling.add_link(near, far),
                None => cabling.add_loose_end(topology, near),
            }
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
            });
        }
    }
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
