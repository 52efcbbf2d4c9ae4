//! Ports as the pattern refers to them, and an exception to the pattern.

use crate::model::{End, Miscabling, Port, plant::Structure};

/// One port of one of the topology's nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Socket {
    pub node: usize,
    pub port: u8,
}

/// Cabling that departs from the pattern.
#[derive(Clone)]
pub(crate) struct Exception {
    /// Where to look. The first gives the finding its id.
    pub ends: Vec<End>,
    /// Indexes of the nodes that suffer from it.
    pub nodes: Vec<usize>,
    pub miscabling: Miscabling,
    /// Where several adapters are absent, one for each.
    pub parts: Vec<Exception>,
}

impl Socket {
    pub fn end(self, structure: &Structure) -> End {
        let panel = structure.graph.nodes()[self.node].panel();
        structure.end(self.node).on_port(self.port, panel)
    }

    /// Without its port, if that is an adapter's only one.
    pub fn end_in_brief(self, structure: &Structure) -> End {
        let node = &structure.graph.nodes()[self.node];
        if !node.is_switch() && node.ports.len() == 1 && self.port == 1 {
            return structure.end(self.node);
        }
        self.end(structure)
    }

    /// What is cabled to it.
    pub fn peer(self, structure: &Structure) -> Option<Self> {
        let mut edges = structure.graph.edges[self.node].iter();
        let edge = edges.find(|edge| edge.port == self.port)?;
        Some(Self {
            node: edge.peer,
            port: edge.peer_port,
        })
    }

    /// Whether its link is only remembered.
    pub fn is_restored(self, structure: &Structure) -> bool {
        let port = structure.graph.nodes()[self.node].port(self.port);
        port.is_some_and(Port::is_restored)
    }

    /// Whether the port exists, and has no link.
    pub fn is_free(self, structure: &Structure) -> bool {
        let node = &structure.graph.nodes()[self.node];
        let exists = match node.port(self.port) {
            Some(port) => !port.is_up(),
            None => node.port_count.is_some_and(|count| self.port <= count),
        };
        exists && self.peer(structure).is_none()
    }
}

/// The switch, with the port that the pattern suggests if that is free.
pub(super) fn free_place(structure: &Structure, node: usize, port: Option<u8>) -> End {
    let socket = port.map(|port| Socket { node, port });
    match socket.filter(|socket| socket.is_free(structure)) {
        Some(socket) => socket.end(structure),
        None => structure.end(node),
    }
}
