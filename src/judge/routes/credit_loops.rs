//! Credit loops: cycles in the channel dependency graph (Dally and Seitz, 1987).
//!
//! A channel depends on another if some route takes the one and then the other, since its packets
//! then wait for the other's credit. Only routes between adapters count, and all are taken to share
//! one virtual lane.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use petgraph::{
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    network::Network,
    tree::{Fate, RouteTree},
};

const PORTS_PER_SWITCH: usize = 256;

pub(super) struct Dependencies<'a> {
    network: &'a Network<'a>,
    /// For each channel, a bit for each port of the next switch.
    feeds: FixedBitSet,
}

impl<'a> Dependencies<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        Self {
            network,
            feeds: FixedBitSet::with_capacity(network.channels.len() * PORTS_PER_SWITCH),
        }
    }

    pub fn add(&mut self, tree: &RouteTree) {
        for &switch in &tree.order {
            // A forwarding loop has a finding of its own.
            if !matches!(tree.fate(switch), Some(Fate::Loops { .. }))
                && let Some(channel) = tree.exit(switch)
                && let Some(onward) = tree.next(switch).and_then(|next| tree.exit(next))
            {
                let port = self.network.channels[onward].port;
                self.feeds
                    .insert(channel * PORTS_PER_SWITCH + usize::from(port));
            }
        }
    }

    /// One cycle of channels from each strongly connected component. A ring has one in each
    /// direction, which are one fault.
    pub fn cycles(&self) -> Vec<Vec<usize>> {
        let edges = self.feeds.ones().filter_map(|bit| {
            let channel = bit / PORTS_PER_SWITCH;
            let port = (bit % PORTS_PER_SWITCH) as u8;
            let onward = self
                .network
                .channel(self.network.next_switch(channel)?, port)?;
            self.network.next_switch(onward)?;
            Some((channel as u32, onward as u32))
        });
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let components = kosaraju_scc(&graph)
            .into_iter()
            .filter(|component| component.len() > 1);
        let switches_of = |cycle: &Vec<usize>| {
            let switches = cycle
                .iter()
                .map(|&channel| self.network.channels[channel].switch);
            switches.sorted().collect::<Vec<_>>()
        };
        let cycles = components.filter_map(|component| shortest_cycle(&graph, &component));
        cycles.sorted().unique_by(switches_of).collect()
    }
}

/// The shortest through the component's lowest channel, by a breadth-first search.
fn shortest_cycle(graph: &DiGraph<(), ()>, component: &[NodeIndex]) -> Option<Vec<usize>> {
    let members: FxHashSet<NodeIndex> = component.iter().copied().collect();
    let start = *component.iter().min()?;
    let mut came_from = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(at) = queue.pop_front() {
        for next in graph.neighbors(at).filter(|next| members.contains(next)) {
            if next == start {
                let backwards =
                    std::iter::successors(Some(at), |each| came_from.get(each).copied());
                let mut cycle: Vec<usize> = backwards.map(NodeIndex::index).collect();
                cycle.reverse();
                return Some(cycle);
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                at
            });
        }
    }
    None
}
