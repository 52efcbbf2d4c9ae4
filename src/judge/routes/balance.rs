//! Trunks that carry far more routes than their siblings.
//!
//! Siblings are trunks out of one switch whose far ends are equally near to every leaf, so that any
//! could take the others' routes. A trunk must stand out both in the pairs that cross it and in its
//! share of the table. Engines such as minhop balance only the table, and are not at fault for the
//! pairs.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{
    network::Network,
    tree::{Fate, RouteTree},
};
use crate::model::{Lid, TableEntry, plant::hops_from};

/// A trunk stands out from this many times its siblings' mean.
const FACTOR: u64 = 2;
/// A few destinations cannot be shared evenly, so a trunk also needs this many more than that mean.
const SPARE_ENTRIES: u64 = 3;

pub(super) struct Loads<'a> {
    network: &'a Network<'a>,
    by_channel: Vec<Load>,
    /// For the present tree, the senders whose routes pass each switch.
    senders: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Load {
    routes: u64,
    entries: u64,
}

pub(super) struct Overload {
    pub channel: usize,
    pub routes: u64,
    pub siblings: usize,
    pub siblings_mean: u64,
}

impl<'a> Loads<'a> {
    pub fn new(network: &'a Network<'a>) -> Self {
        Self {
            network,
            by_channel: vec![Load::default(); network.channels.len()],
            senders: vec![0; network.switches.len()],
        }
    }

    pub fn add(&mut self, tree: &RouteTree, destination: usize, lid: Lid) {
        let network = self.network;
        self.senders.fill(0);
        for &switch in tree.order.iter().rev() {
            if tree.fate(switch) == Some(Fate::Arrives)
                && let Some(channel) = tree.exit(switch)
                && let Some(next) = network.next_switch(channel)
            {
                let senders = self.senders[switch] + network.senders(switch, destination);
                self.by_channel[channel].routes += senders;
                self.senders[next] += senders;
            }
        }
        for (index, switch) in network.switches.iter().enumerate() {
            if let Some(TableEntry::Port(port)) = switch.table.map(|table| table.entry(lid))
                && let Some(channel) = network.channel(index, port)
            {
                self.by_channel[channel].entries += 1;
            }
        }
    }

    /// The worst trunk of each switch that has one.
    pub fn overloads(&self) -> Vec<Overload> {
        let network = self.network;
        let positions = positions(network);
        let mut overloads = Vec::new();
        for (index, switch) in network.switches.iter().enumerate() {
            if !switch.is_read() {
                continue;
            }
            let with_position = |channel| Some((positions[network.next_switch(channel)?], channel));
            let groups = network
                .channels_of(index)
                .filter_map(with_position)
                .into_group_map();
            let found = groups
                .values()
                .filter_map(|trunks| self.overload_among(trunks));
            overloads.extend(found.max_by_key(|overload| (overload.routes, overload.channel)));
        }
        overloads
    }

    fn overload_among(&self, trunks: &[usize]) -> Option<Overload> {
        let channel = *trunks
            .iter()
            .max_by_key(|&&channel| self.by_channel[channel].routes)?;
        let own = self.by_channel[channel];
        let others = || {
            trunks
                .iter()
                .filter(|&&other| other != channel)
                .map(|&other| self.by_channel[other])
        };
        let siblings = trunks.len() as u64 - 1;
        let mean_routes = others()
            .map(|load| load.routes)
            .sum::<u64>()
            .checked_div(siblings)?;
        let mean_entries = others()
            .map(|load| load.entries)
            .sum::<u64>()
            .div_ceil(siblings);
        let stands_out = own.routes > FACTOR * mean_routes
            && own.entries > FACTOR * mean_entries
            && own.entries >= mean_entries + SPARE_ENTRIES;
        stands_out.then_some(Overload {
            channel,
            routes: own.routes,
            siblings: trunks.len() - 1,
            siblings_mean: mean_routes,
        })
    }
}

/// For each switch, a hash of its distances to all leaves.
fn positions(network: &Network) -> Vec<u64> {
    let neighbours_of = |switch| {
        let peers = network
            .channels_of(switch)
            .filter_map(|channel| network.next_switch(channel));
        peers.unique().collect()
    };
    let neighbours: Vec<Vec<usize>> = (0..network.switches.len()).map(neighbours_of).collect();
    let mut positions = vec![0_u64; neighbours.len()];
    for &leaf in &network.leaves {
        for (position, hops) in positions.iter_mut().zip(hops_from(&neighbours, leaf)) {
            *position = FxBuildHasher.hash_one((*position, hops));
        }
    }
    positions
}
