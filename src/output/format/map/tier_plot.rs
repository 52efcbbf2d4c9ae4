//! The links between two tiers, in DOT, for Graphviz to lay out.

use std::io::{self, Write};

use super::dot::quoted;
use crate::model::{count_of, plant::Structure};

/// How the nodes of the lower tier are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LowerNodes {
    Separate,
    /// The adapters on one switch are one box, which gives their number.
    Merged,
}

/// Draws `lower_tier` and the tier above it. A node is named `n` and its index in the graph.
pub(crate) fn write(
    structure: &Structure,
    lower_tier: u8,
    lower_nodes: LowerNodes,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "graph tiers {{")?;
    writeln!(out, "overlap=false")?;
    writeln!(out, "node [shape=box]")?;
    for node in 0..structure.graph.nodes().len() {
        if structure.tiers[node] == lower_tier + 1 {
            let label = quoted(&structure.label(node));
            writeln!(out, "n{node} [label={label} style=filled]")?;
            let below = neighbours_in_tier(structure, node, lower_tier);
            write_edges(node, &below, lower_nodes, out)?;
        } else if lower_nodes == LowerNodes::Separate && is_in_tier(structure, node, lower_tier) {
            writeln!(out, "n{node} [label={}]", quoted(&structure.label(node)))?;
        }
    }
    writeln!(out, "}}")
}

/// A SHARP node is part of its switch, and so counts as in no tier.
fn is_in_tier(structure: &Structure, node: usize, tier: u8) -> bool {
    structure.tiers[node] == tier && !structure.graph.nodes()[node].is_sharp()
}

/// Each once, however many cables lead to it.
fn neighbours_in_tier(structure: &Structure, node: usize, tier: u8) -> Vec<usize> {
    let peers = structure.graph.edges[node].iter().map(|edge| edge.peer);
    let mut neighbours: Vec<_> = peers
        .filter(|&peer| is_in_tier(structure, peer, tier))
        .collect();
    neighbours.sort_unstable();
    neighbours.dedup();
    neighbours
}

fn write_edges(
    node: usize,
    below: &[usize],
    lower_nodes: LowerNodes,
    out: &mut dyn Write,
) -> io::Result<()> {
    if lower_nodes == LowerNodes::Merged && !below.is_empty() {
        let label = count_of(below.len(), "adapter");
        writeln!(out, "h{node} [label=\"{label}\"]")?;
        return writeln!(out, "n{node} -- h{node}");
    }
    for peer in below {
        writeln!(out, "n{node} -- n{peer}")?;
    }
    Ok(())
}
