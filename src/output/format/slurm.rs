//! Slurm's `topology.conf`, for its tree plugin.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use super::Snapshot;
use crate::analysis::Structure;

/// Anything else could start a comment, a range or another key.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.collect();
    names.sort_by(|a, b| natord::compare(a, b));
    names.dedup();
    names.join(",")
}

pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let mut taken = BTreeSet::new();
    let mut unique = |name: String| {
        (1..)
            .map(|n| {
                if n == 1 {
                    name.clone()
                } else {
                    format!("{name}-{n}")
                }
            })
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default()
    };
    writeln!(
        out,
        "# Written by ibmon. Hosts are named by the first word of their node descriptions."
    )?;
    for fabric in &snapshot.fabrics {
        let structure = Structure::new(&fabric.topology);
        let (graph, tiers) = (&structure.graph, &structure.tiers);
        let mut switches: Vec<_> = graph.switches().collect();
        switches.sort_by(|&a, &b| {
            tiers[a]
                .cmp(&tiers[b])
                .then_with(|| natord::compare(&graph.nodes[a].name, &graph.nodes[b].name))
        });
        let (mut written, mut nameless) = (BTreeMap::<usize, String>::new(), 0);
        let mut reach = BTreeMap::<usize, BTreeSet<usize>>::new();
        for &switch in &switches {
            let chassis =
                structure.chassis_of[switch].map_or("", |chassis| &structure.chassis[chassis].name);
            let name = unique(
                format!("{chassis} {}", structure.label(switch))
                    .trim()
                    .replace(|c| !is_plain(c), "-"),
            );
            let hosts = graph.host_edges(switch).map(|edge| {
                graph.nodes[edge.peer]
                    .host_name()
                    .filter(|name| name.chars().all(is_plain))
            });
            nameless += hosts.clone().filter(Option::is_none).count();
            let hosts = list(
                hosts
                    .flatten()
                    .filter_map(|name| name.split('.').next())
                    .filter(|name| !name.is_empty()),
            );
            let below = graph.switches_by[switch]
                .iter()
                .filter(|&&other| tiers[other] < tiers[switch]);
            let leaves = below
                .clone()
                .filter_map(|other| reach.get(other))
                .flatten()
                .copied();
            reach.insert(
                switch,
                leaves
                    .chain((!hosts.is_empty()).then_some(switch))
                    .collect(),
            );
            let below = list(
                below
                    .filter_map(|other| written.get(other))
                    .map(String::as_str),
            );
            match (hosts.is_empty(), below.is_empty()) {
                (true, true) => continue,
                (false, true) => writeln!(out, "SwitchName={name} Nodes={hosts}")?,
                (true, false) => writeln!(out, "SwitchName={name} Switches={below}")?,
                // Slurm lets a switch have nodes or switches, and not both.
                (false, false) => {
                    let leaf = unique(format!("{name}-hosts"));
                    writeln!(
                        out,
                        "SwitchName={leaf} Nodes={hosts}\nSwitchName={name} Switches={below},{leaf}"
                    )?;
                }
            }
            written.insert(switch, name);
        }
        // Slurm places a job only under one switch.
        let tops = written.keys().filter(|&&switch| {
            graph.switches_by[switch]
                .iter()
                .all(|&other| tiers[other] <= tiers[switch])
        });
        let all_leaves = reach.values().flatten().collect::<BTreeSet<_>>().len();
        if reach.values().all(|leaves| leaves.len() < all_leaves) {
            writeln!(
                out,
                "SwitchName={} Switches={}",
                unique("root".to_owned()),
                list(tops.map(|top| written[top].as_str()))
            )?;
        }
        if nameless > 0 {
            writeln!(
                out,
                "# Adapters left out for lack of a host name: {nameless}"
            )?;
        }
    }
    Ok(())
}
