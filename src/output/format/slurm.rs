//! Slurm's `topology.conf`, for its tree plugin: a line for each switch, which lists either the
//! hosts or the switches below it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use super::Snapshot;
use crate::{analysis::Structure, model::Node};

pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# Written by ibmon. Hosts are named by the first word of their node descriptions."
    )?;
    let mut names = UniqueNames::default();
    for fabric in &snapshot.fabrics {
        let structure = Structure::new(&fabric.topology);
        Tree::new(&structure, &mut names).write(out)?;
    }
    Ok(())
}

/// The switch names that the file has used.
#[derive(Default)]
struct UniqueNames {
    taken: BTreeSet<String>,
}

impl UniqueNames {
    /// The first of `wanted`, `wanted-2`, `wanted-3` and so on that is free.
    fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }
}

/// One fabric, as it is written from the leaves up. A switch is its index in the graph.
struct Tree<'a> {
    structure: &'a Structure<'a>,
    names: &'a mut UniqueNames,
    /// The name of each switch that has a line. One with no host anywhere below it has none.
    written: BTreeMap<usize, String>,
    /// For each switch, the switches with hosts that are below it, or are the switch itself.
    leaves_under: BTreeMap<usize, BTreeSet<usize>>,
    nameless_adapters: usize,
}

impl<'a> Tree<'a> {
    fn new(structure: &'a Structure<'a>, names: &'a mut UniqueNames) -> Self {
        Self {
            structure,
            names,
            written: BTreeMap::new(),
            leaves_under: BTreeMap::new(),
            nameless_adapters: 0,
        }
    }

    fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        for switch in self.switches_from_the_leaves_up() {
            self.write_switch(switch, out)?;
        }
        // Slurm places a job only under one switch, so one must be above all the hosts.
        if !self.has_switch_above_all_leaves() {
            self.write_root(out)?;
        }
        let nameless = self.nameless_adapters;
        if nameless > 0 {
            writeln!(
                out,
                "# Adapters left out for lack of a host name: {nameless}"
            )?;
        }
        Ok(())
    }

    fn switches_from_the_leaves_up(&self) -> Vec<usize> {
        let Structure { graph, tiers, .. } = self.structure;
        let mut switches: Vec<_> = graph.switches().collect();
        switches.sort_by(|&a, &b| {
            let by_tier = tiers[a].cmp(&tiers[b]);
            by_tier.then_with(|| natord::compare(&graph.nodes[a].name, &graph.nodes[b].name))
        });
        switches
    }

    fn write_switch(&mut self, switch: usize, out: &mut dyn Write) -> io::Result<()> {
        let name = self.names.claim(&switch_name(self.structure, switch));
        let hosts = self.host_names(switch);
        let children = self.children(switch);

        let mut leaves = BTreeSet::new();
        for child in &children {
            leaves.extend(&self.leaves_under[child]);
        }
        if !hosts.is_empty() {
            leaves.insert(switch);
        }
        self.leaves_under.insert(switch, leaves);

        let hosts = name_list(hosts);
        let switches = self.switch_list(&children);
        if hosts.is_empty() && switches.is_empty() {
            return Ok(());
        }
        if switches.is_empty() {
            writeln!(out, "SwitchName={name} Nodes={hosts}")?;
        } else if hosts.is_empty() {
            writeln!(out, "SwitchName={name} Switches={switches}")?;
        } else {
            // Slurm lets a switch have nodes or switches, and not both.
            let leaf = self.names.claim(&format!("{name}-hosts"));
            writeln!(out, "SwitchName={leaf} Nodes={hosts}")?;
            writeln!(out, "SwitchName={name} Switches={switches},{leaf}")?;
        }
        self.written.insert(switch, name);
        Ok(())
    }

    /// The hosts on a switch, without their domains. Counts the adapters that name no host.
    fn host_names(&mut self, switch: usize) -> Vec<&'a str> {
        let graph = &self.structure.graph;
        let mut names = Vec::new();
        for edge in graph.host_edges(switch) {
            let Some(full_name) = safe_host_name(&graph.nodes[edge.peer]) else {
                self.nameless_adapters += 1;
                continue;
            };
            let name = full_name.split('.').next().unwrap_or_default();
            if !name.is_empty() {
                names.push(name);
            }
        }
        names
    }

    /// The neighbouring switches in lower tiers.
    fn children(&self, switch: usize) -> Vec<usize> {
        let Structure { graph, tiers, .. } = self.structure;
        let neighbours = graph.adjacent_switches[switch].iter().copied();
        neighbours
            .filter(|&other| tiers[other] < tiers[switch])
            .collect()
    }

    fn has_parent(&self, switch: usize) -> bool {
        let Structure { graph, tiers, .. } = self.structure;
        let mut neighbours = graph.adjacent_switches[switch].iter();
        neighbours.any(|&other| tiers[other] > tiers[switch])
    }

    /// The names of those of `switches` that have a line.
    fn switch_list(&self, switches: &[usize]) -> String {
        let names = switches
            .iter()
            .filter_map(|switch| self.written.get(switch));
        name_list(names.map(String::as_str).collect())
    }

    fn has_switch_above_all_leaves(&self) -> bool {
        let all_leaves: BTreeSet<_> = self.leaves_under.values().flatten().collect();
        self.leaves_under
            .values()
            .any(|leaves| leaves.len() == all_leaves.len())
    }

    /// Makes up a switch above the topmost real ones.
    fn write_root(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut topmost: Vec<usize> = self.written.keys().copied().collect();
        topmost.retain(|&switch| !self.has_parent(switch));
        let name = self.names.claim("root");
        let switches = self.switch_list(&topmost);
        writeln!(out, "SwitchName={name} Switches={switches}")
    }
}

/// Anything else could start a comment, a range or another key.
fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn safe_host_name(node: &Node) -> Option<&str> {
    node.host_name().filter(|name| name.chars().all(is_safe))
}

/// Its label, after the name of its chassis if it is in one.
fn switch_name(structure: &Structure, switch: usize) -> String {
    let label = structure.label(switch);
    let name = match structure.chassis_of[switch] {
        Some(chassis) => format!("{} {label}", structure.chassis[chassis].name),
        None => label,
    };
    name.trim().replace(|c| !is_safe(c), "-")
}

/// Each name once, in natural order, with commas between them.
fn name_list(mut names: Vec<&str>) -> String {
    names.sort_by(|a, b| natord::compare(a, b));
    names.dedup();
    names.join(",")
}
