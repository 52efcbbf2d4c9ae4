//! Counting the pairs whose packets do not arrive, by the place where they are lost.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{
    network::Network,
    tree::{Fate, RouteTree},
};
use crate::model::{Lid, Pairs};

/// The routes that end in one hole or loop. Bit sets keep it small when no table has any route.
pub(super) struct Loss {
    pub pairs: u64,
    pub lids: FixedBitSet,
    /// Terminals.
    pub destinations: FixedBitSet,
    /// The switches that the senders are on.
    pub leaves: FixedBitSet,
    /// Those with both ends of such a pair.
    pub jobs: BTreeSet<usize>,
    /// The channels of a loop, in order.
    pub cycle: Vec<usize>,
}

impl Loss {
    fn new() -> Self {
        Self {
            pairs: 0,
            lids: FixedBitSet::new(),
            destinations: FixedBitSet::new(),
            leaves: FixedBitSet::new(),
            jobs: BTreeSet::new(),
            cycle: Vec::new(),
        }
    }

    /// Takes in one with the same LIDs.
    pub fn absorb(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.leaves.union_with(&other.leaves);
        self.jobs.extend(other.jobs);
    }
}

pub(super) struct DeadEnds<'a> {
    network: &'a Network<'a>,
    pub pairs: Pairs,
    losses: FxHashMap<Fate, Loss>,
    /// For the present destination, the leaves that do not reach it. Under an LMC a pair has
    /// several routes, and it counts once if any of them fails.
    failed_leaves: FxHashMap<usize, Fate>,
}

impl<'a> DeadEnds<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        Self {
            network,
            pairs: Pairs::default(),
            losses: FxHashMap::default(),
            failed_leaves: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, tree: &RouteTree, destination: usize, lid: Lid) {
        let network = self.network;
        let mut is_any_lost = false;
        for &leaf in &network.leaves {
            let senders = network.senders(leaf, destination);
            let fate = match tree.fate(leaf) {
                Some(fate) if fate != Fate::Arrives && senders > 0 => fate,
                _ => continue,
            };
            let earlier = self.failed_leaves.get(&leaf).copied();
            if earlier.is_none_or(|earlier| earlier == Fate::Unknown) {
                self.failed_leaves.insert(leaf, fate);
            }
            if fate == Fate::Unknown {
                continue;
            }
            is_any_lost = true;
            let loss = self.losses.entry(fate).or_insert_with(Loss::new);
            if earlier != Some(fate) {
                loss.pairs += senders;
            }
            loss.lids.grow_and_insert(lid.get().into());
            loss.destinations.grow_and_insert(destination);
            loss.leaves.grow_and_insert(leaf);
            if let Fate::Loops { switch } = fate
                && loss.cycle.is_empty()
            {
                loss.cycle = cycle_from(tree, switch);
            }
        }
        if is_any_lost {
            self.add_jobs(tree, destination);
        }
    }

    fn add_jobs(&mut self, tree: &RouteTree, destination: usize) {
        for &job in &self.network.terminals[destination].jobs {
            for leaf in self.network.leaves_of_job(job, destination) {
                if let Some(loss) = tree.fate(leaf).and_then(|fate| self.losses.get_mut(&fate)) {
                    loss.jobs.insert(job);
                }
            }
        }
    }

    /// Counts the pairs that end there, after the trees of all its LIDs have been added.
    pub fn end_destination(&mut self, destination: usize) {
        let network = self.network;
        self.pairs.all +=
            (network.terminals.len() - network.terminals[destination].planes.len()) as u64;
        for (leaf, fate) in self.failed_leaves.drain() {
            let senders = network.senders(leaf, destination);
            match fate {
                Fate::Unknown => self.pairs.unknown += senders,
                _ => self.pairs.unreachable += senders,
            }
        }
    }

    pub fn into_losses(self) -> BTreeMap<Fate, Loss> {
        self.losses.into_iter().collect()
    }
}

/// The channels that lead from a switch in a loop back to it.
fn cycle_from(tree: &RouteTree, start: usize) -> Vec<usize> {
    let onward = |&switch: &usize| tree.next(switch).filter(|&next| next != start);
    let switches = std::iter::successors(Some(start), onward);
    switches.filter_map(|switch| tree.exit(switch)).collect()
}
