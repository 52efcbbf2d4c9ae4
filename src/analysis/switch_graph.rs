//! The switches and which of them are joined, with the distances between them.
//!
//! It has the switches that are gone too, so that graphs of different cables share their indexes.

use std::{cell::OnceCell, collections::VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{Cable, Fabric, Guid, Presence};

/// A switch is an index into `neighbours`.
pub(super) struct SwitchGraph {
    index_of: FxHashMap<Guid, usize>,
    /// Sorted, and each once.
    pub neighbours: Vec<Vec<usize>>,
    distances: Vec<OnceCell<Box<[Option<u8>]>>>,
}

impl SwitchGraph {
    pub fn new(fabric: &Fabric, cables: &[Cable]) -> Self {
        let present = fabric.topology.nodes().iter();
        let present = present
            .filter(|node| node.is_switch())
            .map(|node| node.guid);
        let missing = fabric.missing_nodes().iter();
        let missing = missing.filter(|node| node.is_switch).map(|node| node.guid);
        let index_of: FxHashMap<Guid, usize> = present.chain(missing).unique().zip(0..).collect();
        let mut graph = Self {
            neighbours: vec![Vec::new(); index_of.len()],
            distances: vec![OnceCell::new(); index_of.len()],
            index_of,
        };
        for cable in cables {
            if let Some([near, far]) = graph.joined_by(cable) {
                graph.neighbours[near].push(far);
                graph.neighbours[far].push(near);
            }
        }
        for of_switch in &mut graph.neighbours {
            of_switch.sort_unstable();
            of_switch.dedup();
        }
        graph
    }

    /// The graph of the links that are up, if any trunk is not. Traffic then takes detours.
    pub fn of_detours(fabric: &Fabric, cables: &[Cable]) -> Option<Self> {
        let is_linked = |cable: &Cable| cable.presence == Presence::Linked;
        let linked: Vec<Cable> = cables.iter().copied().filter(is_linked).collect();
        if linked.len() == cables.len() {
            return None;
        }
        let graph = Self::new(fabric, &linked);
        let is_lost_trunk = |cable: &Cable| {
            graph
                .joined_by(cable)
                .is_some_and(|pair| !graph.joins(pair))
        };
        cables.iter().any(is_lost_trunk).then_some(graph)
    }

    pub fn joins(&self, [near, far]: [usize; 2]) -> bool {
        self.neighbours[near].binary_search(&far).is_ok()
    }

    pub fn index_of(&self, guid: Guid) -> Option<usize> {
        self.index_of.get(&guid).copied()
    }

    /// The two switches of a trunk, the lower index first.
    pub fn joined_by(&self, cable: &Cable) -> Option<[usize; 2]> {
        let near = self.index_of(cable.ends[0].guid)?;
        let far = self.index_of(cable.ends[1].guid)?;
        Some([near.min(far), near.max(far)])
    }

    /// The hops from one switch to each. They are found when first asked for.
    pub fn distances_from(&self, start: usize) -> &[Option<u8>] {
        self.distances[start].get_or_init(|| hops_from(&self.neighbours, start).into())
    }
}

/// A breadth-first search. `None` for a switch that cannot be reached.
pub(super) fn hops_from(neighbours: &[Vec<usize>], start: usize) -> Vec<Option<u8>> {
    let mut hops: Vec<Option<u8>> = vec![None; neighbours.len()];
    hops[start] = Some(0);
    let mut queue = VecDeque::from([start]);
    while let Some(switch) = queue.pop_front() {
        for &next in &neighbours[switch] {
            if hops[next].is_none() {
                hops[next] = hops[switch].map(|hops| hops.saturating_add(1));
                queue.push_back(next);
            }
        }
    }
    hops
}
