//! How the cards of a tree are gathered before they are placed.
//!
//! - A group is a pod, a chassis, or the cards of one tier that are in neither.
//! - A block is the cards that a group has in one tier.
//! - A band is the groups that share tiers, and so must stand side by side.

use std::collections::{BTreeMap, BTreeSet};

use super::{cable::Cable, scene::Card};
use crate::model::plant::Structure;

/// With more wires between blocks than this, the groups are made coarser.
const MAX_WIRES_BETWEEN_BLOCKS: usize = 220;

/// What a group stands for. Groups are drawn from left to right in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum GroupKind {
    Pod(usize),
    Chassis(usize),
    /// Loose cards have no frame to hold their tiers together, so each tier is a group.
    Loose {
        tier: u8,
    },
}

pub(super) struct Group {
    pub kind: GroupKind,
    /// By tier, the indexes of its cards. There is at least one block, and none is empty.
    pub blocks: BTreeMap<u8, Vec<usize>>,
}

impl Group {
    fn lowest_tier(&self) -> u8 {
        self.blocks.keys().next().copied().unwrap_or(0)
    }

    fn highest_tier(&self) -> u8 {
        self.blocks.keys().next_back().copied().unwrap_or(0)
    }
}

pub(super) struct Band {
    /// From left to right.
    pub groups: Vec<Group>,
}

impl Band {
    pub fn tiers(&self) -> BTreeSet<u8> {
        let tiers = self.groups.iter().flat_map(|group| group.blocks.keys());
        tiers.copied().collect()
    }
}

/// Gathers the cards into bands, with the lowest first.
pub(super) fn bands(cards: &[Card], structure: &Structure, cables: &[Cable]) -> Vec<Band> {
    let mut groups = groups(cards, structure, cables);
    groups.sort_by_key(Group::lowest_tier);

    let mut bands: Vec<Band> = Vec::new();
    let mut highest_tier_so_far = 0;
    for group in groups {
        let shares_a_tier = group.lowest_tier() <= highest_tier_so_far;
        highest_tier_so_far = highest_tier_so_far.max(group.highest_tier());
        match bands.last_mut() {
            Some(band) if shares_a_tier => band.groups.push(group),
            _ => bands.push(Band {
                groups: vec![group],
            }),
        }
    }
    bands
}

/// How many wires there would be, if the cards with the same `key` were drawn as one.
pub(super) fn wire_count<K: Ord + Copy>(cables: &[Cable], key: impl Fn(usize) -> K) -> usize {
    let mut wires = BTreeSet::new();
    for cable in cables {
        let near = key(cable.near_card);
        let far = key(cable.far_card);
        wires.insert([near.min(far), near.max(far)]);
    }
    wires.len()
}

/// Which things become groups, from the finest choice to the coarsest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Grouping {
    ChassisAndPods,
    Pods,
    TiersOnly,
}

fn groups(cards: &[Card], structure: &Structure, cables: &[Cable]) -> Vec<Group> {
    let kinds = finest_readable_kinds(cards, structure, cables);
    let mut groups = BTreeMap::new();
    for (index, (card, kind)) in cards.iter().zip(kinds).enumerate() {
        let group = groups.entry(kind).or_insert_with(|| Group {
            kind,
            blocks: BTreeMap::new(),
        });
        group.blocks.entry(card.tier).or_default().push(index);
    }
    groups.into_values().collect()
}

/// The group of each card, under the finest grouping that leaves few enough wires.
fn finest_readable_kinds(
    cards: &[Card],
    structure: &Structure,
    cables: &[Cable],
) -> Vec<GroupKind> {
    for grouping in [Grouping::ChassisAndPods, Grouping::Pods] {
        let kinds = group_kinds(cards, structure, grouping);
        let block_of = |card: usize| (kinds[card], cards[card].tier);
        if wire_count(cables, block_of) <= MAX_WIRES_BETWEEN_BLOCKS {
            return kinds;
        }
    }
    group_kinds(cards, structure, Grouping::TiersOnly)
}

/// The group of each card.
fn group_kinds(cards: &[Card], structure: &Structure, grouping: Grouping) -> Vec<GroupKind> {
    let mut pod_of_node = BTreeMap::new();
    // A frame around the only pod would say nothing.
    if grouping != Grouping::TiersOnly && structure.pods.len() > 1 {
        for (pod, nodes) in structure.pods.iter().enumerate() {
            for &node in nodes {
                pod_of_node.insert(node, pod);
            }
        }
    }

    let kind_of = |card: &Card| {
        let loose = GroupKind::Loose { tier: card.tier };
        let node = structure.topology().node_index(card.guids[0]).unwrap_or(0);
        if let Some(chassis) = structure.chassis_of[node] {
            let is_collapsed = card.guids.len() > 1;
            if is_collapsed {
                return loose;
            }
            if grouping == Grouping::ChassisAndPods {
                return GroupKind::Chassis(chassis);
            }
        }
        match pod_of_node.get(&node) {
            Some(&pod) => GroupKind::Pod(pod),
            None => loose,
        }
    };
    cards.iter().map(kind_of).collect()
}
