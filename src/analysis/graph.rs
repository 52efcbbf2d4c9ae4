//! A topology as lists of neighbours. A node is its index in `Topology::nodes`.

use std::collections::VecDeque;

use crate::model::{Node, Topology};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub port: u8,
    pub peer: usize,
    pub peer_port: u8,
}

pub(crate) struct Graph<'a> {
    pub nodes: &'a [Node],
    pub edges: Vec<Vec<Edge>>,
    /// The switches next to each node, once each.
    pub switches_by: Vec<Vec<usize>>,
}

impl<'a> Graph<'a> {
    pub fn new(topology: &'a Topology) -> Self {
        let nodes = topology.nodes();
        let edges_of = |node: &Node| -> Vec<_> {
            let linked = node
                .ports
                .iter()
                .filter_map(|port| Some((port.number, port.remote?)));
            linked
                .filter_map(|(port, id)| {
                    Some(Edge {
                        port,
                        peer: topology.node_index(id.guid)?,
                        peer_port: id.port,
                    })
                })
                .collect()
        };
        let edges: Vec<_> = nodes.iter().map(edges_of).collect();
        let switches_by = edges.iter().enumerate().map(|(index, edges)| {
            let mut peers: Vec<_> = edges
                .iter()
                .map(|edge| edge.peer)
                .filter(|&peer| peer != index && nodes[peer].is_switch())
                .collect();
            peers.sort_unstable();
            peers.dedup();
            peers
        });
        Self {
            nodes,
            switches_by: switches_by.collect(),
            edges,
        }
    }

    pub fn switches(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes.len()).filter(|&index| self.nodes[index].is_switch())
    }

    /// The links from a switch to hosts and routers.
    pub fn host_edges(&self, switch: usize) -> impl Iterator<Item = &Edge> + Clone {
        self.edges[switch]
            .iter()
            .filter(|edge| !self.nodes[edge.peer].is_switch() && !self.nodes[edge.peer].is_sharp())
    }

    /// Hops from the nearest start. Only switches forward.
    pub fn distances(&self, starts: impl IntoIterator<Item = usize>) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.nodes.len()];
        let mut queue: VecDeque<_> = starts.into_iter().map(|start| (start, 0)).collect();
        queue
            .iter()
            .for_each(|&(start, _)| distances[start] = Some(0));
        while let Some((index, distance)) = queue.pop_front() {
            for edge in &self.edges[index] {
                if distances[edge.peer].is_none() {
                    distances[edge.peer] = Some(distance + 1);
                    queue.extend(
                        self.nodes[edge.peer]
                            .is_switch()
                            .then_some((edge.peer, distance + 1)),
                    );
                }
            }
        }
        distances
    }

    /// The pieces that `members` fall into when only the links that `joins` accepts count.
    pub fn pieces(
        &self,
        members: impl IntoIterator<Item = usize>,
        joins: impl Fn(usize, &Edge) -> bool,
    ) -> Vec<Vec<usize>> {
        let (members, mut is_free, mut pieces) = (
            Vec::from_iter(members),
            vec![false; self.nodes.len()],
            Vec::new(),
        );
        members.iter().for_each(|&member| is_free[member] = true);
        for member in members {
            let (mut piece, mut next) = (
                Vec::from_iter(std::mem::take(&mut is_free[member]).then_some(member)),
                0,
            );
            while let Some(&index) = piece.get(next) {
                let joined = self.edges[index]
                    .iter()
                    .filter(|edge| joins(index, edge))
                    .map(|edge| edge.peer);
                piece.extend(joined.filter(|&peer| std::mem::take(&mut is_free[peer])));
                next += 1;
            }
            pieces.extend((!piece.is_empty()).then_some(piece));
        }
        pieces
    }

    /// One shortest way, as each node that is left and the link that it is left by.
    pub fn path(&self, from: usize, to: usize) -> Option<Vec<(usize, Edge)>> {
        let (distances, mut path, mut at) = (self.distances([to]), Vec::new(), from);
        while at != to {
            let is_nearer = |edge: &&Edge| {
                distances[edge.peer].is_some_and(|distance| Some(distance) < distances[at])
            };
            let edge = *self.edges[at]
                .iter()
                .filter(is_nearer)
                .find(|edge| edge.peer == to || self.nodes[edge.peer].is_switch())?;
            path.push((std::mem::replace(&mut at, edge.peer), edge));
        }
        Some(path)
    }
}
