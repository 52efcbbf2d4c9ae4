//! Whose routes cross one cable, and whether anybody has no other way.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;

use super::{
    judge::what_was_not_read,
    network::{Beyond, Network},
    tree::{Fate, RouteTree},
};
use crate::{
    model::{
        Crossing, Exposure, Fabric, ForwardingTables, PortId, RoutingMode, TouchedJobs,
        compare_names,
    },
    query::{WorkingTrunks, jobs::Placement},
};

const SCHEMA: u32 = 1;

/// `cable` is the two ends of a link.
pub(crate) fn crossing(
    fabric: &Fabric,
    tables: &ForwardingTables,
    placement: Option<&Placement>,
    cable: [PortId; 2],
) -> Crossing {
    let network = Network::new(fabric, tables, placement);
    let mut tally = Tally::new(&network, cable);
    let mut tree = RouteTree::new(&network);
    for destination in network.destinations() {
        tally.add(&mut tree, destination);
    }

    let is_stranded = stranded_terminals(&network, cable);
    let only_way_for = network.hosts_of(is_stranded.ones());
    let still_linked = network.hosts_of(is_stranded.zeroes());
    let mut cut_off = only_way_for.clone();
    cut_off.retain(|host| {
        still_linked
            .binary_search_by(|other| compare_names(other, host))
            .is_err()
    });
    Crossing {
        schema: SCHEMA,
        fabric: fabric.name.clone(),
        ends: cable.map(|id| fabric.plant().end_at(id)),
        pairs: tally.pairs,
        unknown_pairs: tally.unknown_pairs,
        hosts: network.hosts_of(tally.terminals.ones()),
        jobs: placement.map(|placement| tally.touched_jobs(placement, &is_stranded)),
        only_way: !only_way_for.is_empty(),
        only_way_for,
        cut_off,
        take_out: WorkingTrunks::of(fabric).take_out(&cable[..1], &cable),
        routing: RoutingMode::of(fabric),
        jobs_gap: None,
        warnings: what_was_not_read(&network),
    }
}

struct Tally<'a> {
    network: &'a Network<'a>,
    /// The cable's channels: both directions of a trunk, or the one towards an adapter.
    channels: Vec<usize>,
    /// The adapter ports at its ends, all of whose packets cross it.
    own_terminals: Vec<usize>,
    pairs: u64,
    unknown_pairs: u64,
    /// Those in a pair that crosses it.
    terminals: FixedBitSet,
    /// Those with both ends of such a pair.
    jobs: FixedBitSet,
}

impl<'a> Tally<'a> {
    fn new(network: &'a Network<'a>, cable: [PortId; 2]) -> Self {
        let is_its_channel = |&channel: &usize| cable.contains(&network.port_of(channel));
        let is_its_terminal =
            |&terminal: &usize| cable.contains(&network.terminals[terminal].end.id());
        Self {
            network,
            channels: (0..network.channels.len()).filter(is_its_channel).collect(),
            own_terminals: (0..network.terminals.len())
                .filter(is_its_terminal)
                .collect(),
            pairs: 0,
            unknown_pairs: 0,
            terminals: FixedBitSet::with_capacity(network.terminals.len()),
            jobs: FixedBitSet::with_capacity(network.job_terminals.len()),
        }
    }

    fn add(&mut self, tree: &mut RouteTree, destination: usize) {
        let network = self.network;
        let target = &network.terminals[destination];
        // Of the switches, for any of the destination's LIDs.
        let mut crosses = FixedBitSet::with_capacity(network.switches.len());
        let mut is_unknown = crosses.clone();
        for lid in target.end.port.lids() {
            tree.grow(destination, lid);
            crosses.union_with(&self.switches_that_cross(tree));
            let unknown = tree
                .order
                .iter()
                .filter(|&&switch| tree.fate(switch) == Some(Fate::Unknown));
            is_unknown.extend(unknown.copied());
        }

        let pairs_before = self.pairs;
        for &leaf in &network.leaves {
            let senders = network.senders(leaf, destination);
            if crosses[leaf] {
                self.pairs += senders;
                self.terminals
                    .extend(network.switches[leaf].terminals.iter().copied());
            } else if is_unknown[leaf] {
                self.unknown_pairs += senders;
            }
        }
        for &sender in self
            .own_terminals
            .iter()
            .filter(|sender| !target.planes.contains(sender))
        {
            if network.terminals[sender]
                .leaf
                .is_none_or(|leaf| !crosses[leaf])
            {
                self.pairs += 1;
                self.terminals.insert(sender);
            }
        }
        if self.pairs > pairs_before {
            self.terminals.insert(destination);
        }
        for &job in &target.jobs {
            if !self.jobs[job]
                && network
                    .leaves_of_job(job, destination)
                    .any(|leaf| crosses[leaf])
            {
                self.jobs.insert(job);
            }
        }
    }

    fn switches_that_cross(&self, tree: &RouteTree) -> FixedBitSet {
        let mut crosses = FixedBitSet::with_capacity(self.network.switches.len());
        // In a loop no switch comes after all that it sends to, so the tree is gone through again.
        let has_loop = tree
            .order
            .iter()
            .any(|&switch| matches!(tree.fate(switch), Some(Fate::Loops { .. })));
        let passes = if has_loop { 2 } else { 1 };
        for &switch in std::iter::repeat_n(&tree.order, passes).flatten() {
            let leaves_by_it = tree
                .exit(switch)
                .is_some_and(|exit| self.channels.contains(&exit));
            if leaves_by_it || tree.next(switch).is_some_and(|next| crosses[next]) {
                crosses.insert(switch);
            }
        }
        crosses
    }

    fn touched_jobs(&self, placement: &Placement, is_stranded: &FixedBitSet) -> TouchedJobs {
        let mut touched = TouchedJobs::default();
        for (job, terminals) in self.network.job_terminals.iter().enumerate() {
            let id = &placement.jobs[job].job.id;
            if terminals.iter().any(|&terminal| is_stranded[terminal]) {
                touched.add(id, Exposure::Own);
            } else if self.jobs[job] {
                touched.add(id, Exposure::MayCross);
            }
        }
        touched
    }
}

/// The terminals that no routing could join to the larger part of the fabric without that cable.
fn stranded_terminals(network: &Network, cable: [PortId; 2]) -> FixedBitSet {
    // The switches come first, and then the terminals.
    let first_terminal = network.switches.len();
    let mut parts = UnionFind::<usize>::new(first_terminal + network.terminals.len());
    let mut sides = Vec::new();
    for (index, channel) in network.channels.iter().enumerate() {
        let far = match channel.leads_to {
            Beyond::Switch(switch) => switch,
            Beyond::Terminal(terminal) => first_terminal + terminal,
            Beyond::OtherDevice | Beyond::Inactive | Beyond::Unread => continue,
        };
        if cable.contains(&network.port_of(index)) {
            sides.extend([channel.switch, far]);
        } else {
            parts.union(channel.switch, far);
        }
    }
    let mut by_side = BTreeMap::<usize, Vec<usize>>::new();
    for side in sides {
        by_side.entry(parts.find(side)).or_default();
    }
    let mut stranded = FixedBitSet::with_capacity(network.terminals.len());
    for (index, terminal) in network.terminals.iter().enumerate() {
        if let Some(side) = by_side.get_mut(&parts.find(first_terminal + index)) {
            side.push(index);
        }
        // Between two adapters there is no switch, and no other way.
        stranded.set(
            index,
            terminal.leaf.is_none() && cable.contains(&terminal.end.id()),
        );
    }
    if by_side.len() > 1 {
        // On a tie, the later part is the smaller: a lone adapter comes after its switch.
        let smaller = by_side.into_values().rev().min_by_key(Vec::len);
        stranded.extend(smaller.unwrap_or_default());
    }
    stranded
}
