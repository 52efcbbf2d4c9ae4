//! Finding the pattern of the trunks: how many cables a switch should have to each one above it.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    overlap::{Overlap, overlapping},
    socket::Socket,
    vote::{FEWEST_TO_AGREE, Vote},
};
use crate::model::{
    Agreement, Guid, Peers,
    plant::{
        Structure,
        uplinks::{Load, Norm},
    },
};

#[derive(Debug, Clone, Copy)]
pub(super) struct Trunk {
    pub near: Socket,
    pub far: Socket,
}

/// A switch, seen from below.
pub(super) struct Lower {
    pub switch: usize,
    /// Its cables to the tier above, with those that it has lost.
    pub uplinks: Vec<Trunk>,
    /// Its cables to its own tier, or to itself.
    pub sideways: Vec<Trunk>,
    pub load: Load,
}

/// Switches of one model below the same switches, most of which are cabled alike.
pub(super) struct Group {
    pub members: Vec<Lower>,
    /// For each switch above, the cables that a member should have to it.
    pub usual: BTreeMap<usize, usize>,
    pub agreement: Agreement,
}

pub(super) fn groups_of(structure: &Structure, partly_read: &FxHashSet<Guid>) -> Vec<Group> {
    let graph = &structure.graph;
    let lowers = graph
        .switches()
        .filter(|&switch| !partly_read.contains(&graph.nodes()[switch].guid))
        .map(|switch| Lower::new(structure, switch));
    let by_model = lowers.into_group_map_by(|lower| graph.nodes()[lower.switch].device_id);

    let mut groups = Vec::new();
    for (_, lowers) in by_model.into_iter().sorted_by_key(|&(model, _)| model) {
        let uppers: Vec<Vec<usize>> = lowers
            .iter()
            .map(|lower| lower.cables_per_upper().into_keys().collect())
            .collect();
        let mut lowers: Vec<_> = lowers.into_iter().map(Some).collect();
        for indexes in overlapping(&uppers, Overlap::OfSmaller) {
            let members = indexes.iter().filter_map(|&index| lowers[index].take());
            groups.extend(Group::new(structure, members.collect()));
        }
    }
    groups
}

impl Lower {
    fn new(structure: &Structure, switch: usize) -> Self {
        let mut lower = Self {
            switch,
            uplinks: Vec::new(),
            sideways: Vec::new(),
            load: Load::of(structure, switch),
        };
        let node = &structure.graph.nodes()[switch];
        let tier = structure.tiers[switch];
        let chassis = structure.chassis_of[switch];
        for port in &node.ports {
            let Some(remote) = port.remote else {
                continue;
            };
            let Some(peer) = structure.topology().node_index(remote.guid) else {
                continue;
            };
            let is_built_in = chassis.is_some() && structure.chassis_of[peer] == chassis;
            if is_built_in || structure.graph.nodes()[peer].is_sharp() {
                continue;
            }
            let trunk = Trunk {
                near: Socket {
                    node: switch,
                    port: port.number,
                },
                far: Socket {
                    node: peer,
                    port: remote.port,
                },
            };
            if structure.tiers[peer] > tier {
                lower.uplinks.push(trunk);
            } else if structure.tiers[peer] == tier && !port.is_restored() {
                // The cure for such a cable is to take it out.
                lower.sideways.push(trunk);
            }
        }
        lower
    }

    pub fn cables_per_upper(&self) -> BTreeMap<usize, usize> {
        let mut cables = BTreeMap::new();
        for trunk in &self.uplinks {
            *cables.entry(trunk.far.node).or_default() += 1;
        }
        cables
    }

    /// The port number that its cables have at most of the switches above.
    pub fn usual_far_port(&self) -> Option<u8> {
        Vote::majority(self.uplinks.iter().map(|trunk| trunk.far.port))
    }
}

impl Group {
    /// None if too few of the members are cabled alike.
    fn new(structure: &Structure, members: Vec<Lower>) -> Option<Self> {
        let counts: Vec<_> = members.iter().map(Lower::cables_per_upper).collect();
        let mut counts_of_upper = BTreeMap::<usize, Vec<usize>>::new();
        for (&upper, &cables) in counts.iter().flatten() {
            counts_of_upper.entry(upper).or_default().push(cables);
        }
        let mut usual = BTreeMap::new();
        for (upper, cables) in counts_of_upper {
            let vote = Vote::among(cables)?;
            if 2 * vote.agreeing > members.len() {
                usual.insert(upper, vote.winner);
            }
        }

        let agreeing = counts.iter().filter(|&cables| *cables == usual).count();
        if agreeing < FEWEST_TO_AGREE || 4 * agreeing < members.len() {
            return None;
        }
        let mut group = Self {
            agreement: Agreement {
                agreeing,
                compared: members.len(),
                among: Peers::Switches,
            },
            members,
            usual,
        };
        group.drop_other_designs(structure, &counts);
        Some(group)
    }

    pub fn norm<'a>(&self, structure: &'a Structure) -> Norm<'a> {
        let conforming = self
            .members
            .iter()
            .filter(|it| it.cables_per_upper() == self.usual);
        let switches: Vec<usize> = conforming.map(|lower| lower.switch).collect();
        Norm::new(structure, &switches, self.usual.values().sum())
    }

    /// Leaves out the members that differ on purpose. `counts` has each one's cables per upper.
    fn drop_other_designs(&mut self, structure: &Structure, counts: &[BTreeMap<usize, usize>]) {
        let norm = self.norm(structure);
        let members_with = counts.iter().counts();
        let usual_total: usize = self.usual.values().sum();

        let members = std::mem::take(&mut self.members);
        for (lower, cables) in members.into_iter().zip(counts) {
            let in_place: usize = cables
                .iter()
                .map(|(upper, &has)| has.min(self.usual.get(upper).copied().unwrap_or(0)))
                .sum();
            // Uplinks that do not divide evenly are dealt out in turn, which makes a few patterns.
            let is_second_pattern = in_place < lower.uplinks.len() && members_with[cables] > 1;
            let is_far_off = 4 * in_place <= 3 * usual_total;
            let is_apart = is_far_off && norm.has_other_role(lower.switch);
            if !(is_second_pattern || is_apart) {
                self.members.push(lower);
            }
        }
    }

    /// For each port number, the switch above that most members have on it.
    pub fn usual_upper_on_port(&self) -> BTreeMap<u8, usize> {
        let uplinks = self.members.iter().flat_map(|lower| &lower.uplinks);
        let by_port = uplinks.into_group_map_by(|trunk| trunk.near.port);
        let mut uppers = BTreeMap::new();
        for (port, trunks) in by_port {
            if let Some(vote) = Vote::among(trunks.iter().map(|trunk| trunk.far.node))
                && 2 * vote.agreeing > self.members.len()
            {
                uppers.insert(port, vote.winner);
            }
        }
        uppers
    }
}
