//! Names for the nodes that need one, and what is wrong with a node name map.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Structure, tier_name};
use crate::{
    input::parse::{NameMap, Problem},
    model::{End, Guid, Node, Topology, is_factory_name},
};

/// What the stock tools can read back, and a shell can take without quotes.
fn plain(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c))
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// From the node's place alone, so that a change elsewhere leaves it as it is.
fn place_name(structure: &Structure, index: usize) -> Option<String> {
    let graph = &structure.graph;
    if let Some(blade) = structure.blade(index) {
        return Some(format!(
            "{} {blade}",
            structure.chassis[structure.chassis_of[index]?].name
        ));
    }
    let hosts = graph
        .host_edges(index)
        .filter_map(|edge| graph.nodes[edge.peer].host_name());
    let first = hosts
        .min_by(|a, b| natord::compare(a, b))
        .filter(|_| structure.tiers[index] == 1)?;
    Some(format!("leaf {}", first.split('.').next()?))
}

/// For switches, routers and SHARP nodes whose names say nothing or are shared. A host should name itself.
pub(crate) fn propose_names(structure: &Structure, map: &NameMap) -> Vec<(Guid, String)> {
    let (graph, mut uses) = (&structure.graph, FxHashMap::<String, usize>::default());
    graph
        .nodes
        .iter()
        .for_each(|node| *uses.entry(node.name.clone()).or_default() += 1);
    let needs_name = |node: &Node| {
        !node.is_host()
            && map.get(node.guid).is_none()
            && (is_factory_name(&node.name) || uses[&node.name] > 1)
    };
    let (sharps, others): (Vec<_>, Vec<_>) = (0..graph.nodes.len())
        .filter(|&index| needs_name(&graph.nodes[index]))
        .partition(|&index| graph.nodes[index].is_sharp());

    let mut names: BTreeMap<_, _> = others
        .into_iter()
        .map(|index| (index, place_name(structure, index).as_deref().map(plain)))
        .collect();
    names
        .values()
        .flatten()
        .for_each(|name| *uses.entry(name.clone()).or_default() += 1);
    let mut taken = FxHashSet::default();
    for (&index, name) in &mut names {
        let node = &graph.nodes[index];
        let chassis =
            structure.chassis_of[index].map_or("", |chassis| &structure.chassis[chassis].name);
        let role = if node.is_switch() {
            tier_name(structure.tiers[index])
        } else {
            node.kind.to_string()
        };
        let unique = name.take().filter(|name| uses[name] == 1);
        let candidates = [
            format!("{:06x}", node.guid.0 & 0xFF_FFFF),
            format!("{:016x}", node.guid.0),
        ]
        .map(|tail| plain(&format!("{chassis} {role} {tail}")));
        *name = unique.or_else(|| {
            candidates
                .into_iter()
                .find(|name| !uses.contains_key(name) && taken.insert(name.clone()))
        });
    }
    for sharp in sharps {
        let switch_name = |&switch: &usize| {
            names.get(&switch).cloned().flatten().unwrap_or_else(|| {
                let node = &graph.nodes[switch];
                let blade = structure
                    .blade(switch)
                    .filter(|_| node.switch_name().is_some());
                format!("{} {}", node.short_name(), blade.unwrap_or_default())
            })
        };
        names.insert(
            sharp,
            graph.switches_by[sharp]
                .first()
                .map(switch_name)
                .map(|name| plain(&format!("{name} sharp"))),
        );
    }
    let mut names: Vec<_> = names
        .into_iter()
        .filter_map(|(index, name)| Some((graph.nodes[index].guid, name?)))
        .collect();
    names.sort_by(|a, b| natord::compare(&a.1, &b.1));
    names
}

/// Each port of a host that has a factory name, with the port that it hangs on.
pub(crate) fn factory_named_hosts(topology: &Topology) -> Vec<[End; 2]> {
    let is_nameless =
        |node: &Node| node.is_host() && node.description.is_some() && is_factory_name(&node.name);
    let ports = topology.ports().filter(|(node, _)| is_nameless(node));
    let mut hosts: Vec<_> = ports
        .filter_map(|end| Some([End::port(end), End::port(topology.port(end.1.remote?)?)]))
        .collect();
    hosts.sort_by(|[_, a], [_, b]| natord::compare(&a.name, &b.name).then(a.port.cmp(&b.port)));
    hosts
}

/// With no topologies, only the text is judged.
pub(crate) fn lint_names(text: &str, topologies: &[&Topology]) -> Vec<Problem> {
    let (mut problems, mut first_uses) = (NameMap::parse(text).1, FxHashMap::default());
    let ports = topologies.iter().flat_map(|topology| topology.ports());
    let owners: FxHashMap<_, _> = ports
        .filter_map(|(node, port)| Some((port.guid?, node.guid)))
        .collect();
    let knows_all = !topologies.is_empty()
        && topologies
            .iter()
            .flat_map(|topology| topology.nodes())
            .all(|node| !node.guid_is_port);
    for (number, line, guid, name) in NameMap::lines(text) {
        let is_known = topologies
            .iter()
            .any(|topology| topology.node(guid).is_some());
        let first_use = *first_uses.entry(name.clone()).or_insert((number, guid));
        let is_spaced = line
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric())
            .starts_with(char::is_whitespace);
        let faults = [
            (!is_spaced).then(|| {
                "the stock tools discard the whole map over this; put a space after the GUID"
                    .to_owned()
            }),
            (line.len() > 254)
                .then(|| "the stock tools cannot read a line this long; shorten it".to_owned()),
            name.contains('#')
                .then(|| "the stock tools cut the name at its #".to_owned()),
            (first_use.1 != guid).then(|| {
                format!(
                    "line {} gives another node the name \"{name}\" too",
                    first_use.0
                )
            }),
            match owners.get(&guid) {
                Some(node) if !is_known => {
                    Some(format!("{guid} is a port's GUID; use its node's, {node}"))
                }
                _ => (knows_all && !is_known)
                    .then(|| format!("{guid} (\"{name}\") is not on the fabric now")),
            },
        ];
        problems.extend(
            faults
                .into_iter()
                .flatten()
                .map(|message| Problem::new(number, message)),
        );
    }
    problems.sort_by_key(|problem| problem.line);
    problems
}
