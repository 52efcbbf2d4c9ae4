//! The nodes that a policy names. A host can call itself anything, so a name is not taken at its word
//! where something better is known.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::model::{
    Fabric, Guid, Node,
    plant::{Directory, is_by_guids},
    switch_name_in, without_domain,
};

#[derive(Default)]
pub(super) struct Named {
    pub nodes: FxHashSet<Guid>,
    /// The words that mean no node. They may be about another fabric.
    pub unmatched: Vec<String>,
}

impl Named {
    pub fn on(fabric: &Fabric, words: &[String]) -> Self {
        let mut named = Self::default();
        if words.is_empty() {
            return named;
        }
        let directory = Directory::of([fabric]).wary_of_descriptions();
        for word in words {
            let selection = directory.select(std::slice::from_ref(word)).into_iter();
            let chosen = selection
                .flat_map(|it| it.of_fabric)
                .flat_map(|it| it.nodes());
            let nodes: Vec<&Node> = chosen
                .filter_map(|guid| fabric.topology.node(guid))
                .collect();
            let believed = match is_by_guids(word) {
                true => nodes,
                false => believed_among(fabric, with_namesakes(fabric, nodes)),
            };
            if believed.is_empty() {
                named.unmatched.push(word.clone());
            }
            named.nodes.extend(believed.iter().map(|node| node.guid));
        }
        named
    }
}

/// The name that it answers to, however its description spells that.
fn name_of(node: &Node) -> String {
    let name = node
        .switch_name()
        .or(node.host_name())
        .unwrap_or(node.short_name());
    name.trim().to_lowercase()
}

/// A word means the nodes that match it best. One that is described as just `admin1` would thus
/// hide the adapters of `admin1` and of `admin1.example.org`.
fn with_namesakes<'a>(fabric: &'a Fabric, mut nodes: Vec<&'a Node>) -> Vec<&'a Node> {
    let mut claimed = FxHashSet::default();
    // Those that are a node's whole description.
    let mut bare = FxHashSet::default();
    for node in nodes.iter().filter(|it| !is_vouched_for(it)) {
        let name = name_of(node);
        if node.name.trim().eq_ignore_ascii_case(&name) {
            bare.insert(name.clone());
        }
        claimed.insert(name);
    }
    for node in fabric.topology.nodes() {
        let names = if is_vouched_for(node) {
            &claimed
        } else {
            &bare
        };
        if names.is_empty() {
            continue;
        }
        let name = name_of(node);
        if names.contains(&name) || names.contains(without_domain(&name)) {
            nodes.push(node);
        }
    }
    nodes
}

fn is_vouched_for(node: &Node) -> bool {
    node.is_switch() || node.is_mapped
}

/// A name that a switch or the name map has is theirs alone. One that several machines claim is nobody's.
fn believed_among<'a>(fabric: &Fabric, nodes: Vec<&'a Node>) -> Vec<&'a Node> {
    let plant = fabric.plant();
    let is_disputed = |node: &Node| {
        let index = plant.whole().node_index(node.guid);
        index.is_some_and(|it| plant.structure().shares_name(it))
    };
    let without_its_domain = |node: &&Node| without_domain(&name_of(node)).to_owned();
    let missing_switches = fabric.missing_nodes().iter().filter(|it| it.is_switch);
    let of_missing_switches: FxHashSet<String> = missing_switches
        .map(|it| {
            switch_name_in(&it.name)
                .unwrap_or(&it.name)
                .trim()
                .to_lowercase()
        })
        .collect();
    let mut believed = Vec::new();
    for (name, mut namesakes) in nodes.into_iter().into_group_map_by(without_its_domain) {
        match of_missing_switches.contains(&name) || namesakes.iter().any(|it| is_vouched_for(it)) {
            true => namesakes.retain(|it| is_vouched_for(it)),
            false => namesakes.retain(|it| !is_disputed(it)),
        }
        believed.extend(namesakes);
    }
    believed
}
