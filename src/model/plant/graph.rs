//! A topology as adjacency lists, with breadth-first searches over them.
//!
//! A node is its index in `Topology::nodes`.

use std::{collections::VecDeque, sync::Arc};

use itertools::Itertools;

use super::Planes;
use crate::model::{Node, Topology};

/// A link, as one of its two nodes sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub port: u8,
    pub peer: usize,
    pub peer_port: u8,
}

/// One step of a path: a node, and the link that it is left by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hop {
    pub from: usize,
    pub edge: Edge,
}

/// Who is cabled to whom.
pub(crate) struct Graph {
    pub topology: Arc<Topology>,
    /// Each node's links, by port number.
    pub edges: Vec<Vec<Edge>>,
    /// The other switches that each node is cabled to, once each.
    pub adjacent_switches: Vec<Vec<usize>>,
    /// The switches, without the chips that are only part of another.
    switches: Vec<usize>,
    /// The XDR switches that have been folded into one node each.
    pub planes: Planes,
}

impl Graph {
    /// Each chip of an XDR switch is a switch here, as it is to a MAD.
    pub fn new(topology: Arc<Topology>) -> Self {
        Self::folded(&topology, &Planes::default())
    }

    pub(super) fn folded(topology: &Arc<Topology>, planes: &Planes) -> Self {
        let topology = planes.fold(topology);
        let nodes = topology.nodes();
        let is_whole_switch = |node: &Node| node.is_switch() && !planes.is_further_chip(node.guid);
        let switches = nodes.iter().positions(is_whole_switch).collect();
        let edges: Vec<_> = nodes.iter().map(|node| edges_of(node, &topology)).collect();
        let adjacent_switches = (0..nodes.len())
            .map(|node| switches_next_to(node, &edges[node], nodes))
            .collect();
        Self {
            topology,
            edges,
            adjacent_switches,
            switches,
            planes: planes.clone(),
        }
    }

    pub fn nodes(&self) -> &[Node] {
        self.topology.nodes()
    }

    pub fn switches(&self) -> impl Iterator<Item = usize> + Clone {
        self.switches.iter().copied()
    }

    /// Whether it is a chip of an XDR switch that another chip stands for here.
    pub fn is_further_chip(&self, node: usize) -> bool {
        self.planes.is_further_chip(self.nodes()[node].guid)
    }

    /// The links from a switch to hosts and routers.
    pub fn host_edges(&self, switch: usize) -> impl Iterator<Item = &Edge> + Clone {
        self.edges[switch].iter().filter(|edge| {
            let peer = &self.nodes()[edge.peer];
            !peer.is_switch() && !peer.is_sharp()
        })
    }

    /// Each node's hops from the nearest of `starts`, by a multi-source breadth-first search. Only
    /// switches forward. `None` for a node that cannot be reached.
    pub fn distances(&self, starts: impl IntoIterator<Item = usize>) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.nodes().len()];
        let mut queue = VecDeque::new();
        for start in starts {
            distances[start] = Some(0);
            queue.push_back(start);
        }
        while let Some(node) = queue.pop_front() {
            let one_further = distances[node].map(|distance| distance + 1);
            for edge in &self.edges[node] {
                if distances[edge.peer].is_some() {
                    continue;
                }
                distances[edge.peer] = one_further;
                if self.nodes()[edge.peer].is_switch() {
                    queue.push_back(edge.peer);
                }
            }
        }
        distances
    }

    /// The connected components of `members`, in the order of their first members. A link counts
    /// if both its nodes are members, and `joins` accepts it.
    pub fn connected_components(
        &self,
        members: impl IntoIterator<Item = usize>,
        joins: impl Fn(usize, &Edge) -> bool,
    ) -> Vec<Vec<usize>> {
        let members: Vec<_> = members.into_iter().collect();
        let mut is_unplaced = vec![false; self.nodes().len()];
        for &member in &members {
            is_unplaced[member] = true;
        }
        let mut components = Vec::new();
        for member in members {
            if !is_unplaced[member] {
                continue;
            }
            is_unplaced[member] = false;
            // The component is also the queue of its own breadth-first search.
            let mut component = vec![member];
            let mut next = 0;
            while let Some(&node) = component.get(next) {
                for edge in &self.edges[node] {
                    if is_unplaced[edge.peer] && joins(node, edge) {
                        is_unplaced[edge.peer] = false;
                        component.push(edge.peer);
                    }
                }
                next += 1;
            }
            components.push(component);
        }
        components
    }

    /// One of the shortest paths. Where there is a choice, it takes the lowest port.
    pub fn shortest_path(&self, from: usize, to: usize) -> Option<Vec<Hop>> {
        let hops_to_go = self.distances([to]);
        let mut path = Vec::new();
        let mut at = from;
        while at != to {
            let remaining = hops_to_go[at]?;
            let leads_on = |edge: &&Edge| {
                let is_nearer = hops_to_go[edge.peer].is_some_and(|hops| hops < remaining);
                is_nearer && (edge.peer == to || self.nodes()[edge.peer].is_switch())
            };
            let edge = *self.edges[at].iter().find(leads_on)?;
            path.push(Hop { from: at, edge });
            at = edge.peer;
        }
        Some(path)
    }
}

/// Leaves out a link to a node that the topology lacks.
fn edges_of(node: &Node, topology: &Topology) -> Vec<Edge> {
    let mut edges = Vec::new();
    for port in &node.ports {
        if let Some(remote) = port.remote
            && let Some(peer) = topology.node_index(remote.guid)
        {
            edges.push(Edge {
                port: port.number,
                peer,
                peer_port: remote.port,
            });
        }
    }
    edges
}

fn switches_next_to(node: usize, edges: &[Edge], nodes: &[Node]) -> Vec<usize> {
    let mut switches: Vec<_> = edges
        .iter()
        .map(|edge| edge.peer)
        .filter(|&peer| peer != node && nodes[peer].is_switch())
        .collect();
    switches.sort_unstable();
    switches.dedup();
    switches
}
