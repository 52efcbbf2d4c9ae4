//! The trunks that can carry traffic between some switches: those on a shortest path.
//!
//! Adaptive routing may use any of them, and static routes change with each sweep of the subnet
//! manager, so no forwarding table is read. Trunks that are down count, since they would be used,
//! and so do the detours around them.

use std::collections::{BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::{
    analysis::switch_graph::SwitchGraph,
    model::{Cable, Fabric, Guid, PortId},
};

/// Both ends of each such trunk.
pub(super) fn trunks_between(
    fabric: &Fabric,
    cables: &[Cable],
    switches: &BTreeSet<Guid>,
) -> Vec<PortId> {
    let graphs = [
        Some(SwitchGraph::new(fabric, cables)),
        SwitchGraph::of_detours(fabric, cables),
    ];
    graphs
        .iter()
        .flatten()
        .flat_map(|graph| trunks_in(graph, cables, switches))
        .collect()
}

fn trunks_in(graph: &SwitchGraph, cables: &[Cable], switches: &BTreeSet<Guid>) -> Vec<PortId> {
    let neighbours = &graph.neighbours;

    let terminals: Vec<usize> = switches
        .iter()
        .filter_map(|&guid| graph.index_of(guid))
        .collect();
    let mut used = FxHashSet::default();
    // Leaves below the same spines have the same paths, so one search serves them all.
    let by_neighbours = terminals
        .iter()
        .copied()
        .into_group_map_by(|&leaf| &neighbours[leaf]);
    for (shared, twins) in by_neighbours {
        if twins.len() > 1 {
            let uplinks = twins.iter().cartesian_product(shared);
            used.extend(uplinks.map(|(&leaf, &spine)| pair(leaf, spine)));
        }
        mark_shortest_paths(neighbours, &twins, &terminals, &mut used);
    }

    let is_used = |cable: &&Cable| {
        graph
            .joined_by(cable)
            .is_some_and(|pair| used.contains(&pair))
    };
    cables
        .iter()
        .filter(is_used)
        .flat_map(|cable| cable.ends)
        .collect()
}

fn pair(first: usize, second: usize) -> [usize; 2] {
    [first.min(second), first.max(second)]
}

fn mark_shortest_paths(
    neighbours: &[Vec<usize>],
    sources: &[usize],
    targets: &[usize],
    used: &mut FxHashSet<[usize; 2]>,
) {
    let mut hops: Vec<Option<u32>> = vec![None; neighbours.len()];
    let mut nearest_first = Vec::new();
    let mut queue = VecDeque::new();
    for &source in sources {
        hops[source] = Some(0);
        queue.push_back(source);
    }
    while let Some(switch) = queue.pop_front() {
        nearest_first.push(switch);
        for &next in &neighbours[switch] {
            if hops[next].is_none() {
                hops[next] = hops[switch].map(|hops| hops + 1);
                queue.push_back(next);
            }
        }
    }

    let mut leads_to_target = vec![false; neighbours.len()];
    for &target in targets {
        leads_to_target[target] = true;
    }
    for &switch in nearest_first.iter().rev() {
        if !leads_to_target[switch] {
            continue;
        }
        for &before in &neighbours[switch] {
            if hops[before] < hops[switch] {
                leads_to_target[before] = true;
                used.insert(pair(before, switch));
            }
        }
    }
}
