//! A fabric's structure in numbers, which the page words in the reader's locale.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::plant::{Structure, tier_name};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StructureCounts {
    hosts: usize,
    /// From the leaves up.
    tiers: Vec<TierCount>,
    /// If not, as in a torus, the tiers mean little.
    is_tree: bool,
    pods: usize,
    directors: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct TierCount {
    /// Such as `leaf`.
    name: String,
    switches: usize,
}

impl StructureCounts {
    pub(super) fn new(structure: &Structure) -> Self {
        Self {
            hosts: structure.host_count(),
            tiers: count_tiers(structure),
            is_tree: structure.is_tree,
            pods: structure.pods.len(),
            directors: structure.chassis.len(),
        }
    }
}

fn count_tiers(structure: &Structure) -> Vec<TierCount> {
    let mut switches_by_tier = BTreeMap::<u8, usize>::new();
    for switch in structure.graph.switches() {
        *switches_by_tier.entry(structure.tiers[switch]).or_default() += 1;
    }
    switches_by_tier
        .into_iter()
        .map(|(tier, switches)| TierCount {
            name: tier_name(tier),
            switches,
        })
        .collect()
}
