//! Finding a fabric's units and rails: which leaf each adapter of a host should be on.
//!
//! Adapter names say nothing across a fabric, since sites and generations number them differently.
//! They are compared only among hosts of one kind on the same leaves.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    host_kinds::{Kind, Kinds},
    host_ports::{CabledHost, Slot},
    overlap::{Overlap, overlapping},
    vote::Vote,
};
use crate::model::{
    Rail, Unit,
    plant::{Structure, tiers::LEAF_TIER},
};

pub(crate) struct Rails {
    pub units: Vec<Unit>,
    /// Empty if the fabric has none.
    pub rails: Vec<Rail>,
    /// The indexes of the units that have rails, in the order of their numbers.
    numbered_units: Vec<usize>,
    rail_of_leaf: BTreeMap<usize, usize>,
    unit_of_leaf: BTreeMap<usize, usize>,
}

/// How the hosts are cabled, and the rails that follow from that.
pub(super) struct HostCabling<'a> {
    pub rails: Rails,
    pub hosts: Vec<CabledHost<'a>>,
    pub kinds: Kinds<'a>,
    pub cohorts: Vec<Cohort>,
}

/// The hosts of one kind in one unit, which should all be cabled alike.
pub(super) struct Cohort {
    /// None for hosts that are spread evenly over several units.
    pub unit: Option<usize>,
    pub kind: usize,
    /// Indexes of cabled hosts.
    pub hosts: Vec<usize>,
    /// For each slot of the kind, the switch that most of the hosts have it on.
    pub votes: Vec<Option<Vote<usize>>>,
}

impl<'a> HostCabling<'a> {
    pub fn of(structure: &'a Structure) -> Self {
        let hosts = CabledHost::all(structure);
        let kinds = Kinds::of(structure, &hosts);
        let mut units = units_of(structure, &hosts);
        let cohorts = cohorts_of(&hosts, &kinds, &units);
        for cohort in &cohorts {
            if let Some(unit) = cohort.unit {
                let members = cohort.hosts.iter().map(|&host| hosts[host].host);
                units[unit].hosts.extend(members);
                units[unit].hosts.sort_unstable();
            }
        }

        let rail_of_leaf = number_leaves(&units, &cohorts, &kinds);
        let mut rails = Rails {
            rails: rails_of(&units, &rail_of_leaf),
            numbered_units: number_units(structure, &units, &rail_of_leaf),
            rail_of_leaf,
            unit_of_leaf: BTreeMap::new(),
            units,
        };
        let numbered = rails.units_with_rails().zip(1..);
        rails.unit_of_leaf = numbered
            .flat_map(|(unit, number)| unit.leaves.iter().map(move |&leaf| (leaf, number)))
            .collect();
        Self {
            rails,
            hosts,
            kinds,
            cohorts,
        }
    }

    pub fn kind_of(&self, cohort: &Cohort) -> &Kind<'a> {
        &self.kinds.all[cohort.kind]
    }

    /// The rail that this slot is on in the units that have it.
    pub fn rail_of_slot(&self, kind: usize, slot: usize) -> Option<usize> {
        let cohorts = self.cohorts.iter().filter(|cohort| cohort.kind == kind);
        Vote::majority(cohorts.filter_map(|cohort| self.rails.rail_of(cohort.leaf_for(slot)?)))
    }
}

impl Rails {
    pub(in crate::model::plant) fn of(structure: &Structure) -> Self {
        HostCabling::of(structure).rails
    }

    /// The units whose hosts are spread over several leaves. They are numbered from 1 in this order.
    pub fn units_with_rails(&self) -> impl Iterator<Item = &Unit> {
        self.numbered_units.iter().map(|&unit| &self.units[unit])
    }

    /// The number of the unit that this switch is a leaf of.
    pub fn unit_of(&self, switch: usize) -> Option<usize> {
        self.unit_of_leaf.get(&switch).copied()
    }

    /// The number of the rail that this switch is a leaf of.
    pub fn rail_of(&self, switch: usize) -> Option<usize> {
        self.rail_of_leaf.get(&switch).copied()
    }
}

impl Cohort {
    fn new(unit: Option<usize>, kind: usize, hosts: Vec<usize>) -> Self {
        Self {
            unit,
            kind,
            hosts,
            votes: Vec::new(),
        }
    }

    fn vote_on(&self, slot: Slot, hosts: &[CabledHost]) -> Option<Vote<usize>> {
        self.unit?;
        let members = self.hosts.iter().map(|&host| &hosts[host]);
        let ports = members.filter_map(|host| host.port_in(slot));
        Vote::among(ports.map(|port| port.switch.node))
    }

    /// The switch that more than half of the hosts have the slot with this index on.
    pub fn leaf_for(&self, slot: usize) -> Option<usize> {
        let vote = self.votes[slot]?;
        (2 * vote.agreeing > vote.voters).then_some(vote.winner)
    }
}

/// The units, as yet without their hosts, in the order of their first leaves' names.
fn units_of(structure: &Structure, hosts: &[CabledHost]) -> Vec<Unit> {
    let nodes = structure.graph.nodes();
    let mut hosts_of_leaf = vec![Vec::new(); nodes.len()];
    for (index, host) in hosts.iter().enumerate() {
        if host.ports.len() < 2 {
            continue;
        }
        let switches = host.ports.iter().map(|port| port.switch.node);
        for switch in switches.sorted_unstable().dedup() {
            if structure.tiers[switch] == LEAF_TIER {
                hosts_of_leaf[switch].push(index);
            }
        }
    }

    let by_name = |a: &usize, b: &usize| natord::compare(&nodes[*a].name, &nodes[*b].name);
    let mut groups = overlapping(&hosts_of_leaf, Overlap::OfLarger);
    for leaves in &mut groups {
        leaves.sort_by(by_name);
    }
    groups.sort_by(|a, b| by_name(&a[0], &b[0]));
    let units = groups.into_iter().map(|leaves| Unit {
        leaves,
        hosts: Vec::new(),
    });
    units.collect()
}

fn cohorts_of(hosts: &[CabledHost], kinds: &Kinds, units: &[Unit]) -> Vec<Cohort> {
    let mut unit_of_leaf = BTreeMap::new();
    for (index, unit) in units.iter().enumerate() {
        unit_of_leaf.extend(unit.leaves.iter().map(|&leaf| (leaf, index)));
    }

    let units_of = |host: &CabledHost| -> Vec<usize> {
        let leaves = host.ports.iter().map(|port| port.switch.node);
        leaves
            .filter_map(|leaf| unit_of_leaf.get(&leaf).copied())
            .collect()
    };
    // With half of its cables in each of two units, a host goes with those next to it by name.
    let unit_by_name = |index: usize| {
        let own = units_of(&hosts[index]);
        let neighbours = [index.checked_sub(1), Some(index + 1)]
            .into_iter()
            .flatten();
        let mut units = neighbours.filter_map(|at| Vote::majority(units_of(hosts.get(at)?)));
        units.find(|unit| {
            let cables = own.iter().filter(|&other| other == unit).count();
            cables > 1 && 2 * cables == own.len()
        })
    };

    let mut cohorts = BTreeMap::new();
    for (index, host) in hosts.iter().enumerate() {
        let kind = kinds.of_host[index];
        if kinds.all[kind].slots.len() < 2 {
            continue;
        }
        let unit = Vote::majority(units_of(host)).or_else(|| unit_by_name(index));
        let cohort = cohorts
            .entry((unit, kind))
            .or_insert_with(|| Cohort::new(unit, kind, Vec::new()));
        cohort.hosts.push(index);
    }

    let mut cohorts: Vec<_> = cohorts.into_values().collect();
    for cohort in &mut cohorts {
        let slots = kinds.all[cohort.kind].slots.iter();
        cohort.votes = slots.map(|&slot| cohort.vote_on(slot, hosts)).collect();
    }
    cohorts
}

/// Numbers the leaves of each unit in the order of the slots of its commonest kind of host.
fn number_leaves(units: &[Unit], cohorts: &[Cohort], kinds: &Kinds) -> BTreeMap<usize, usize> {
    let mut rail_of_leaf = BTreeMap::new();
    let by_unit = cohorts.iter().into_group_map_by(|cohort| cohort.unit);
    for (index, unit) in units.iter().enumerate() {
        let in_unit = by_unit.get(&Some(index)).into_iter().flatten();
        let cables = |cohort: &&&Cohort| cohort.hosts.len() * kinds.all[cohort.kind].slots.len();
        let Some(cohort) = in_unit.max_by_key(cables) else {
            continue;
        };
        if unit.leaves.len() < 2 || cohort.hosts.len() < 2 {
            continue;
        }
        let mut next_rail = 0;
        for slot in 0..cohort.votes.len() {
            match cohort.leaf_for(slot) {
                Some(leaf) if rail_of_leaf.contains_key(&leaf) => {}
                Some(leaf) if unit.leaves.contains(&leaf) => {
                    rail_of_leaf.insert(leaf, next_rail);
                    next_rail += 1;
                }
                // A leaf that several units share, as for storage, is on no rail.
                Some(_) if cohort.votes[slot].is_some_and(|vote| is_whole(vote, cohort)) => {}
                // A missing leaf keeps its number, so that the others keep theirs.
                _ => next_rail += 1,
            }
        }
    }
    rail_of_leaf
}

/// Orders the units that have rails by their first leaves' names. It skips the leaves of any rail
/// that some unit lacks, so that a dead leaf does not change the order.
fn number_units(
    structure: &Structure,
    units: &[Unit],
    rail_of_leaf: &BTreeMap<usize, usize>,
) -> Vec<usize> {
    let rails_in = |unit: usize| -> BTreeSet<usize> {
        let leaves = units[unit].leaves.iter();
        leaves
            .filter_map(|leaf| rail_of_leaf.get(leaf).copied())
            .collect()
    };
    let mut numbered: Vec<usize> = (0..units.len())
        .filter(|&unit| !rails_in(unit).is_empty())
        .collect();
    let common_rails = numbered
        .iter()
        .map(|&unit| rails_in(unit))
        .reduce(|common, rails| &common & &rails)
        .unwrap_or_default();
    let is_comparable = |leaf: &&usize| {
        let rail = rail_of_leaf.get(*leaf);
        rail.is_none_or(|rail| common_rails.contains(rail))
    };
    let name_of = |unit: usize| {
        let leaves = &units[unit].leaves;
        let leaf = leaves.iter().find(is_comparable).unwrap_or(&leaves[0]);
        &structure.graph.nodes()[*leaf].name
    };
    numbered.sort_by(|&a, &b| natord::compare(name_of(a), name_of(b)));
    numbered
}

fn is_whole(vote: Vote<usize>, cohort: &Cohort) -> bool {
    2 * vote.agreeing > cohort.hosts.len()
}

fn rails_of(units: &[Unit], rail_of_leaf: &BTreeMap<usize, usize>) -> Vec<Rail> {
    let mut leaves_of_rail = BTreeMap::<usize, Vec<usize>>::new();
    for &leaf in units.iter().flat_map(|unit| &unit.leaves) {
        if let Some(&number) = rail_of_leaf.get(&leaf) {
            leaves_of_rail.entry(number).or_default().push(leaf);
        }
    }
    let rails = leaves_of_rail.into_iter();
    rails
        .map(|(number, leaves)| Rail { number, leaves })
        .collect()
}
