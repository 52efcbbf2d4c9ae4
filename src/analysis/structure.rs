//! The shape of a fabric, worked out from its graph.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Graph,
    chassis::{Chassis, find_chassis},
    tiers::tiers,
};
use crate::model::{Topology, count_of, is_factory_name};

pub(crate) struct Structure<'a> {
    pub topology: &'a Topology,
    pub graph: Graph<'a>,
    /// For each node: 0 for an end node, 1 for a leaf, and so on up.
    pub tiers: Vec<u8>,
    pub is_tree: bool,
    pub chassis: Vec<Chassis>,
    pub chassis_of: Vec<Option<usize>>,
    blade_of: Vec<Option<String>>,
    /// Leaves that share spines, with those spines. In the order of their leaves' names.
    pub pods: Vec<Vec<usize>>,
}

pub(crate) fn tier_name(tier: u8) -> String {
    ["host", "leaf", "spine", "core"]
        .get(usize::from(tier))
        .map_or_else(|| format!("tier{tier}"), |&name| name.to_owned())
}

impl<'a> Structure<'a> {
    pub fn new(topology: &'a Topology) -> Self {
        let graph = Graph::new(topology);
        let chassis = find_chassis(&graph);
        let (mut chassis_of, mut blade_of) =
            (vec![None; graph.nodes.len()], vec![None; graph.nodes.len()]);
        for (index, chassis) in chassis.iter().enumerate() {
            chassis.blades.iter().for_each(|(node, blade)| {
                (chassis_of[*node], blade_of[*node]) = (Some(index), blade.clone())
            });
        }
        let (tiers, is_tree) = tiers(&graph, &chassis_of);
        let mut lower: Vec<_> = graph
            .switches()
            .filter(|&switch| tiers[switch] <= 2)
            .collect();
        lower.sort_by(|&a, &b| {
            tiers[a]
                .cmp(&tiers[b])
                .then_with(|| natord::compare(&graph.nodes[a].name, &graph.nodes[b].name))
        });
        let pods = graph.pieces(lower, |node, edge| {
            tiers[node] == 1 || tiers[edge.peer] == 1
        });
        Self {
            topology,
            graph,
            tiers,
            is_tree,
            chassis,
            chassis_of,
            blade_of,
            pods,
        }
    }

    pub fn blade(&self, node: usize) -> Option<&str> {
        self.blade_of[node].as_deref()
    }

    /// A short name that tells a node from the others around it.
    pub fn label(&self, index: usize) -> String {
        let node = &self.graph.nodes[index];
        match self.blade(index) {
            Some(blade) if node.description.as_ref() == Some(&node.name) => blade.to_owned(),
            _ if is_factory_name(&node.name) => {
                format!(
                    "{} {:06x}",
                    if node.is_switch() {
                        "switch"
                    } else {
                        "adapter"
                    },
                    node.guid.0 & 0xFF_FFFF
                )
            }
            _ => node.short_name().to_owned(),
        }
    }

    /// Such as `96 hosts, 8 switches (5 leaf, 3 spine)`.
    pub fn describe(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.graph
            .switches()
            .for_each(|switch| *counts.entry(self.tiers[switch]).or_default() += 1);
        let tiers: Vec<_> = counts
            .iter()
            .map(|(&tier, count)| format!("{count} {}", tier_name(tier)))
            .collect();
        let switches = count_of(counts.values().sum(), "switch");
        let mut parts = vec![
            count_of(self.host_count(), "host"),
            format!(
                "{switches} ({})",
                if self.is_tree {
                    tiers.join(", ")
                } else {
                    "no tree".into()
                }
            ),
        ];
        parts.extend((self.pods.len() > 1).then(|| count_of(self.pods.len(), "pod")));
        parts.extend((!self.chassis.is_empty()).then(|| count_of(self.chassis.len(), "director")));
        parts.join(", ")
    }

    /// Adapters are one host's if they share a host name or, lacking one, a system GUID.
    fn host_count(&self) -> usize {
        let hosts = self.graph.nodes.iter().filter(|node| node.is_host());
        hosts
            .map(|node| {
                node.host_name()
                    .ok_or(node.system_guid.unwrap_or(node.guid))
            })
            .collect::<BTreeSet<_>>()
            .len()
    }
}
