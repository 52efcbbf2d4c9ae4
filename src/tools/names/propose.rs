//! Names for the switches, routers and SHARP nodes whose own say nothing, or are shared.
//!
//! A node is named after its place if that gives a unique name, and else after its role and GUID.
//! A SHARP node is named after its switch. Hosts get no proposal, since a host should name itself.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::{
    input::parse::NameMap,
    model::{
        Guid, Node, is_factory_name,
        plant::{LEAF_TIER, Structure, short_guid, tier_name},
    },
};

/// A new entry for the node name map.
#[derive(Debug)]
pub(crate) struct NameProposal {
    pub guid: Guid,
    pub name: String,
}

/// How many nodes have each name, or could be given it.
#[derive(Default)]
struct NameUses(FxHashMap<String, usize>);

impl NameUses {
    fn add(&mut self, name: &str) {
        *self.0.entry(name.to_owned()).or_default() += 1;
    }

    fn count(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(0)
    }
}

/// A name for each node that needs one and is not in `map`, in the order of the names.
pub(crate) fn name_proposals(structure: &Structure, map: &NameMap) -> Vec<NameProposal> {
    let nodes = structure.graph.nodes();
    let mut uses = NameUses::default();
    for node in nodes {
        uses.add(&node.name);
    }
    let needs_name = |node: &Node| {
        let has_poor_name = is_factory_name(&node.name) || uses.count(&node.name) > 1;
        has_poor_name && !node.is_host() && map.get(node.guid).is_none()
    };
    let (sharp_nodes, other_nodes): (Vec<_>, Vec<_>) = (0..nodes.len())
        .filter(|&index| needs_name(&nodes[index]))
        .partition(|&index| nodes[index].is_sharp());

    let mut names = unique_names(structure, &other_nodes, uses);
    for index in sharp_nodes {
        if let Some(name) = sharp_name(structure, index, &names) {
            names.insert(index, name);
        }
    }
    let mut proposals: Vec<_> = names
        .into_iter()
        .map(|(index, name)| NameProposal {
            guid: nodes[index].guid,
            name,
        })
        .collect();
    proposals.sort_by(|a, b| natord::compare(&a.name, &b.name));
    proposals
}

/// Names for these nodes that no other node has, by node.
fn unique_names(
    structure: &Structure,
    nodes: &[usize],
    mut uses: NameUses,
) -> BTreeMap<usize, String> {
    let mut names = BTreeMap::new();
    for &index in nodes {
        if let Some(name) = place_name(structure, index) {
            uses.add(&name);
            names.insert(index, name);
        }
    }
    names.retain(|_, name| uses.count(name) == 1);

    for &index in nodes {
        if names.contains_key(&index) {
            continue;
        }
        let mut candidates = guid_names(structure, index).into_iter();
        if let Some(name) = candidates.find(|name| uses.count(name) == 0) {
            uses.add(&name);
            names.insert(index, name);
        }
    }
    names
}

/// A blade's chassis and slot, or a leaf's first host. It depends on the node's place alone, so
/// that a change elsewhere leaves it as it is.
fn place_name(structure: &Structure, index: usize) -> Option<String> {
    if let Some(blade) = structure.blade(index) {
        let chassis = &structure.chassis[structure.chassis_of[index]?];
        return Some(hyphenated(&format!("{} {blade}", chassis.name)));
    }
    if structure.tiers[index] != LEAF_TIER {
        return None;
    }
    let graph = &structure.graph;
    let first_host = graph
        .host_edges(index)
        .filter_map(|edge| graph.nodes()[edge.peer].host_name())
        .min_by(|a, b| natord::compare(a, b))?;
    let without_domain = first_host.split('.').next()?;
    Some(hyphenated(&format!("leaf {without_domain}")))
}

/// Such as `spine-003000`, and the same with the whole GUID in case that is taken.
fn guid_names(structure: &Structure, index: usize) -> [String; 2] {
    let node = &structure.graph.nodes()[index];
    let chassis = match structure.chassis_of[index] {
        Some(chassis) => structure.chassis[chassis].name.as_str(),
        None => "",
    };
    let role = if node.is_switch() {
        tier_name(structure.tiers[index])
    } else {
        node.kind.to_string()
    };
    let whole_guid = format!("{:016x}", node.guid.get());
    [short_guid(node.guid), whole_guid].map(|guid| hyphenated(&format!("{chassis} {role} {guid}")))
}

/// After the switch that the SHARP node is part of, under its proposed name if it has one.
fn sharp_name(
    structure: &Structure,
    index: usize,
    proposed: &BTreeMap<usize, String>,
) -> Option<String> {
    let switch = *structure.graph.adjacent_switches[index].first()?;
    let switch_name = match proposed.get(&switch) {
        Some(name) => name.clone(),
        None => present_name(structure, switch),
    };
    Some(hyphenated(&format!("{switch_name} sharp")))
}

/// A switch's short name. The chips of a managed director share theirs, so the blade is added.
fn present_name(structure: &Structure, switch: usize) -> String {
    let node = &structure.graph.nodes()[switch];
    match (node.switch_name(), structure.blade(switch)) {
        (Some(_), Some(blade)) => format!("{} {blade}", node.short_name()),
        _ => node.short_name().to_owned(),
    }
}

/// The words of `text` joined by hyphens: what the stock tools can read back, and a shell can take
/// without quotes.
fn hyphenated(text: &str) -> String {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '.' || c == '_';
    let words: Vec<_> = text
        .split(|c| !is_word_character(c))
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-")
}
