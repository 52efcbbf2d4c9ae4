//! The links between two tiers, for Graphviz to lay out.

use std::io::{self, Write};

use super::dot::quoted;
use crate::{analysis::Structure, model::count_of};

/// With `is_merged`, a switch's hosts are one node.
pub(crate) fn write_tier_plot(
    structure: &Structure,
    lower: u8,
    is_merged: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (graph, tiers) = (&structure.graph, &structure.tiers);
    writeln!(out, "graph tiers {{\noverlap=false\nnode [shape=box]")?;
    let is_below = |node: usize| tiers[node] == lower && !graph.nodes[node].is_sharp();
    for node in (0..graph.nodes.len())
        .filter(|&node| tiers[node] == lower + 1 || is_below(node) && !is_merged)
    {
        writeln!(
            out,
            "n{node} [label={}{}]",
            quoted(&structure.label(node)),
            if is_below(node) { "" } else { " style=filled" }
        )?;
        let mut below: Vec<_> = graph.edges[node]
            .iter()
            .map(|edge| edge.peer)
            .filter(|&peer| tiers[node] > lower && is_below(peer))
            .collect();
        below.sort_unstable();
        below.dedup();
        match below.len() {
            count @ 1.. if is_merged => writeln!(
                out,
                "h{node} [label=\"{}\"]\nn{node} -- h{node}",
                count_of(count, "adapter")
            )?,
            _ => below
                .into_iter()
                .try_for_each(|peer| writeln!(out, "n{node} -- n{peer}"))?,
        }
    }
    writeln!(out, "}}")
}
