//! Slurm's `topology.conf`, for its `topology/tree` plugin.
//!
//! Slurm keeps a job under as few leaves as it can. On rails a host is on several leaves, and the
//! hosts of a unit are all one hop apart, so each unit is written as one leaf.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use super::Snapshot;
use crate::model::{
    fold_host_list,
    plant::{Plant, Rails, Structure},
    without_domain,
};

pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# Written by ibmon. Hosts are named by the first word of their node descriptions."
    )?;
    let mut names = UniqueNames::default();
    for fabric in &snapshot.fabrics {
        Tree::new(&fabric.plant_in_sight(), &mut names).write(out)?;
    }
    Ok(())
}

/// Slurm refuses two switches with one name.
#[derive(Default)]
struct UniqueNames {
    taken: BTreeSet<String>,
}

impl UniqueNames {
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

struct Tree<'a> {
    structure: &'a Structure,
    rails: &'a Rails,
    names: &'a mut UniqueNames,
    /// The name of the line that stands for each switch. One with nothing below it has none.
    written: BTreeMap<usize, String>,
    /// For each line, the lines with hosts that are at or below it.
    leaves_under: BTreeMap<String, BTreeSet<String>>,
    /// The first line with each list of switches.
    with_children: BTreeMap<BTreeSet<String>, String>,
    placed_hosts: BTreeSet<usize>,
    nameless_adapters: usize,
}

impl<'a> Tree<'a> {
    fn new(plant: &'a Plant, names: &'a mut UniqueNames) -> Self {
        Self {
            structure: plant.structure(),
            rails: plant.rails(),
            names,
            written: BTreeMap::new(),
            leaves_under: BTreeMap::new(),
            with_children: BTreeMap::new(),
            placed_hosts: BTreeSet::new(),
            nameless_adapters: 0,
        }
    }

    fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write_units(out)?;
        for switch in self.switches_from_the_leaves_up() {
            if !self.written.contains_key(&switch) {
                self.write_switch(switch, out)?;
            }
        }
        if !self.written.is_empty() && !self.has_switch_above_all_leaves() {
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

    fn has_rails(&self) -> bool {
        !self.rails.rails.is_empty()
    }

    fn write_units(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let units: Vec<_> = self.rails.units_with_rails().cloned().collect();
        // A host with a stray cable in another unit still belongs to its own.
        self.placed_hosts
            .extend(units.iter().flat_map(|unit| &unit.hosts));
        for (unit, number) in units.iter().zip(1..) {
            let mut hosts: Vec<_> = unit
                .hosts
                .iter()
                .filter_map(|&host| self.slurm_name(host))
                .collect();
            for &leaf in &unit.leaves {
                hosts.extend(self.take_hosts_of(leaf));
            }
            if hosts.is_empty() {
                continue;
            }
            let name = self.names.claim(&format!("unit{number}"));
            let leaves: Vec<_> = unit
                .leaves
                .iter()
                .map(|&leaf| switch_name(self.structure, leaf))
                .collect();
            writeln!(
                out,
                "# The rails of {name}: {}",
                fold_host_list(leaves.iter().map(String::as_str))
            )?;
            writeln!(out, "SwitchName={name} Nodes={}", fold_host_list(hosts))?;
            self.leaves_under
                .insert(name.clone(), [name.clone()].into());
            self.written
                .extend(unit.leaves.iter().map(|&leaf| (leaf, name.clone())));
        }
        Ok(())
    }

    fn switches_from_the_leaves_up(&self) -> Vec<usize> {
        let Structure { graph, tiers, .. } = self.structure;
        let mut switches: Vec<_> = graph.switches().collect();
        switches.sort_by(|&a, &b| {
            let by_tier = tiers[a].cmp(&tiers[b]);
            by_tier.then_with(|| natord::compare(&graph.nodes()[a].name, &graph.nodes()[b].name))
        });
        switches
    }

    fn write_switch(&mut self, switch: usize, out: &mut dyn Write) -> io::Result<()> {
        let hosts = fold_host_list(self.take_hosts_of(switch));
        let mut children = self.children(switch);
        if hosts.is_empty() && children.is_empty() {
            return Ok(());
        }
        // Each rail has its own spines above the same units, and one of them says it all.
        if self.has_rails()
            && hosts.is_empty()
            && let Some(twin) = self.with_children.get(&children)
        {
            self.written.insert(switch, twin.clone());
            return Ok(());
        }

        let name = self.names.claim(&switch_name(self.structure, switch));
        let below = children.iter().flat_map(|child| &self.leaves_under[child]);
        let mut leaves: BTreeSet<String> = below.cloned().collect();
        if !hosts.is_empty() {
            leaves.insert(name.clone());
        }
        self.leaves_under.insert(name.clone(), leaves);
        self.written.insert(switch, name.clone());

        if children.is_empty() {
            return writeln!(out, "SwitchName={name} Nodes={hosts}");
        }
        if hosts.is_empty() {
            self.with_children.insert(children.clone(), name.clone());
        } else {
            // A line has either nodes or switches.
            let leaf = self.names.claim(&format!("{name}-hosts"));
            writeln!(out, "SwitchName={leaf} Nodes={hosts}")?;
            children.insert(leaf);
        }
        writeln!(out, "SwitchName={name} Switches={}", switch_list(&children))
    }

    /// On rails each host is written once. Elsewhere it is under every switch that it is on.
    fn take_hosts_of(&mut self, switch: usize) -> Vec<&'a str> {
        let structure = self.structure;
        let mut names = Vec::new();
        for edge in structure.graph.host_edges(switch) {
            let host = structure.hosts.index_of(edge.peer);
            let Some((host, name)) = host.and_then(|host| Some((host, self.slurm_name(host)?)))
            else {
                self.nameless_adapters += 1;
                continue;
            };
            if self.placed_hosts.insert(host) || !self.has_rails() {
                names.push(name);
            }
        }
        names
    }

    /// Any host can set its own name, which must not be able to add a line or a key.
    fn slurm_name(&self, host: usize) -> Option<&'a str> {
        let host = &self.structure.hosts.all()[host];
        let name = without_domain(&host.name);
        let is_usable = host.is_named && host.name.chars().all(is_safe) && !name.is_empty();
        is_usable.then_some(name)
    }

    fn children(&self, switch: usize) -> BTreeSet<String> {
        let Structure { graph, tiers, .. } = self.structure;
        let neighbours = graph.adjacent_switches[switch].iter();
        let below = neighbours.filter(|&&other| tiers[other] < tiers[switch]);
        below
            .filter_map(|child| self.written.get(child))
            .cloned()
            .collect()
    }

    fn has_parent(&self, switch: usize) -> bool {
        let Structure { graph, tiers, .. } = self.structure;
        let mut neighbours = graph.adjacent_switches[switch].iter();
        neighbours.any(|&other| tiers[other] > tiers[switch])
    }

    /// Slurm runs a job only on nodes that have a switch in common above them.
    fn has_switch_above_all_leaves(&self) -> bool {
        let all_leaves: BTreeSet<_> = self.leaves_under.values().flatten().collect();
        let mut lines = self.leaves_under.values();
        lines.any(|leaves| leaves.len() == all_leaves.len())
    }

    fn write_root(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let topmost = self
            .written
            .iter()
            .filter(|&(&switch, _)| !self.has_parent(switch));
        let topmost: BTreeSet<String> = topmost.map(|(_, name)| name.clone()).collect();
        let name = self.names.claim("root");
        writeln!(out, "SwitchName={name} Switches={}", switch_list(&topmost))
    }
}

fn is_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn switch_name(structure: &Structure, switch: usize) -> String {
    let label = structure.label(switch);
    let name = match structure.chassis_of[switch] {
        Some(chassis) => format!("{} {label}", structure.chassis[chassis].name),
        None => label,
    };
    name.trim().replace(|c| !is_safe(c), "-")
}

fn switch_list(names: &BTreeSet<String>) -> String {
    fold_host_list(names.iter().map(String::as_str))
}
