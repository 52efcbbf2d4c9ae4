//! The shape of a fabric, worked out from its graph: its tiers, pods and chassis.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::{
    Graph, Planes,
    chassis::{Chassis, find_chassis},
    short_guid::short_guid,
    tiers::{LEAF_TIER, SPINE_TIER, find_tiers},
};
use crate::model::{End, Hosts, Node, Topology, count_of, is_factory_name, short_name_in};

/// A topology with its shape. A node is its index in `Topology::nodes`. An XDR switch is its lead
/// chip here, and its cable one link.
pub(crate) struct Structure {
    pub graph: Graph,
    pub hosts: Arc<Hosts>,
    /// For each node: 0 for an end node, 1 for a leaf, and so on up.
    pub tiers: Vec<u8>,
    /// If not, every switch is in tier 1.
    pub is_tree: bool,
    /// By name.
    pub chassis: Vec<Chassis>,
    /// For each node, its index in `chassis`.
    pub chassis_of: Vec<Option<usize>>,
    /// For each node, the name of its blade.
    blade_of: Vec<Option<String>>,
    /// For each node.
    shares_name: Vec<bool>,
    /// Leaves that share spines, with those spines. In the order of their leaves' names.
    pub pods: Vec<Vec<usize>>,
}

/// What the nodes of that tier are called.
pub(crate) fn tier_name(tier: u8) -> String {
    const NAMES: [&str; 4] = ["host", "leaf", "spine", "core"];
    match NAMES.get(usize::from(tier)) {
        Some(&name) => name.to_owned(),
        None => format!("tier{tier}"),
    }
}

impl Structure {
    pub(super) fn new(topology: &Arc<Topology>, hosts: Arc<Hosts>, planes: &Planes) -> Self {
        let graph = Graph::folded(topology, planes);
        let chassis = find_chassis(&graph);
        let mut chassis_of = vec![None; graph.nodes().len()];
        let mut blade_of = vec![None; graph.nodes().len()];
        for (index, chassis) in chassis.iter().enumerate() {
            for blade in &chassis.blades {
                chassis_of[blade.switch] = Some(index);
                blade_of[blade.switch] = blade.name.clone();
            }
        }
        let mut tiers = find_tiers(&graph, &chassis_of);
        for (index, node) in graph.nodes().iter().enumerate() {
            if planes.is_further_chip(node.guid)
                && let Some(lead) = topology.node_index(planes.switch_of(node.guid))
            {
                tiers.of_node[index] = tiers.of_node[lead];
            }
        }
        let pods = find_pods(&graph, &tiers.of_node);
        Self {
            shares_name: find_shared_names(&graph, &hosts),
            graph,
            hosts,
            tiers: tiers.of_node,
            is_tree: tiers.is_tree,
            chassis,
            chassis_of,
            blade_of,
            pods,
        }
    }

    pub fn topology(&self) -> &Topology {
        &self.graph.topology
    }

    /// Where a switch chip is in its chassis, such as `L01/U1`.
    pub fn blade(&self, node: usize) -> Option<&str> {
        self.blade_of[node].as_deref()
    }

    /// The shortest name by which a person finds this node and no other.
    pub fn unambiguous_name(&self, index: usize) -> String {
        self.end(index).short_name()
    }

    /// A whole node, under the name that it has or last had.
    pub fn end(&self, index: usize) -> End {
        let node = &self.graph.nodes()[index];
        End {
            shares_name: self.shares_name[index],
            ..End::named(Some(node.guid), node.label().trim())
        }
    }

    /// Whether it is a switch whose short name is another's too, or an adapter that its name
    /// does not tie to a host.
    pub fn shares_name(&self, index: usize) -> bool {
        self.shares_name[index]
    }

    /// A short name that tells a node from the others around it.
    pub fn label(&self, index: usize) -> String {
        let node = &self.graph.nodes()[index];
        let is_renamed = node.description.as_ref() != Some(&node.name);
        if let Some(blade) = self.blade(index)
            && !is_renamed
        {
            return blade.to_owned();
        }
        if is_factory_name(&node.name) {
            let noun = if node.is_switch() {
                "switch"
            } else {
                "adapter"
            };
            return format!("{noun} {}", short_guid(node.guid));
        }
        node.short_name().to_owned()
    }

    /// Such as `96 hosts, 8 switches (5 leaf, 3 spine)`.
    pub fn describe(&self) -> String {
        let hosts = count_of(self.host_count(), "host");
        let switches = count_of(self.graph.switches().count(), "switch");
        let mut parts = vec![hosts, format!("{switches} ({})", self.describe_tiers())];
        if self.pods.len() > 1 {
            parts.push(count_of(self.pods.len(), "pod"));
        }
        if !self.chassis.is_empty() {
            parts.push(count_of(self.chassis.len(), "director"));
        }
        parts.join(", ")
    }

    /// Such as `5 leaf, 3 spine`.
    fn describe_tiers(&self) -> String {
        if !self.is_tree {
            return "no tree".to_owned();
        }
        let mut switches_in_tier = BTreeMap::<u8, usize>::new();
        for switch in self.graph.switches() {
            *switches_in_tier.entry(self.tiers[switch]).or_default() += 1;
        }
        let parts: Vec<_> = switches_in_tier
            .into_iter()
            .map(|(tier, count)| format!("{count} {}", tier_name(tier)))
            .collect();
        parts.join(", ")
    }

    pub fn host_count(&self) -> usize {
        self.hosts.all().len()
    }
}

/// The connected components of the leaves and spines, over the links that have a leaf at an end.
fn find_pods(graph: &Graph, tiers: &[u8]) -> Vec<Vec<usize>> {
    let mut leaves_and_spines: Vec<_> = graph
        .switches()
        .filter(|&switch| tiers[switch] <= SPINE_TIER)
        .collect();
    leaves_and_spines.sort_by(|&a, &b| {
        let by_name = || natord::compare(&graph.nodes()[a].name, &graph.nodes()[b].name);
        tiers[a].cmp(&tiers[b]).then_with(by_name)
    });
    graph.connected_components(leaves_and_spines, |switch, edge| {
        tiers[switch] == LEAF_TIER || tiers[edge.peer] == LEAF_TIER
    })
}

fn find_shared_names(graph: &Graph, hosts: &Hosts) -> Vec<bool> {
    let name_of = |index: usize| short_name_in(graph.nodes()[index].label());
    // A switch that was replaced is remembered under the name of its successor.
    let is_in_sight = |&index: &usize| graph.nodes()[index].is_in_sight();
    let uses = graph.switches().filter(is_in_sight).map(name_of).counts();
    let is_shared = |(index, node): (usize, &Node)| match hosts.index_of(index) {
        Some(host) => !hosts.all()[host].is_named && !is_factory_name(node.label()),
        None => node.is_switch() && uses.get(&name_of(index)).is_some_and(|&uses| uses > 1),
    };
    graph.nodes().iter().enumerate().map(is_shared).collect()
}
