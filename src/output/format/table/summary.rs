//! The summary of a fabric, and its gaps. They come after its table, where they stay on the screen.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{self, Write},
};

use super::{
    colour::{Colour, Tone},
    columns::or_dash,
};
use crate::model::{Fabric, NodeKind, SmState, Topology, count_of, plant::Structure};

const GAPS_SHOWN: usize = 20;

/// What the fabric is made of, its shape, and its subnet managers.
pub(super) fn write_summary(
    fabric: &Fabric,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let plant = fabric.plant_in_sight();
    let structure = plant.structure();
    let mut parts = node_counts(structure);
    parts.push(link_counts(structure.topology()));
    let heading = format!("Fabric {}: {}", fabric.name, parts.join(", "));
    colour.line(out, Tone::Heading, &heading)?;

    if structure.graph.switches().next().is_some() {
        writeln!(out, "Shape: {}", structure.describe())?;
    }
    write_managers(fabric, colour, out)
}

/// Such as `3 switches` and `20 adapters`, for each kind of node that there is.
fn node_counts(structure: &Structure) -> Vec<String> {
    let switches = structure.graph.switches().count();
    let mut adapters = 0;
    let mut sharp_nodes = 0;
    let mut routers = 0;
    for node in structure.topology().nodes() {
        match node.kind {
            NodeKind::Switch => {}
            NodeKind::Ca if node.is_sharp() => sharp_nodes += 1,
            NodeKind::Ca => adapters += 1,
            NodeKind::Router => routers += 1,
        }
    }
    let mut parts = Vec::new();
    for (count, noun) in [
        (switches, "switch"),
        (adapters, "adapter"),
        (sharp_nodes, "SHARP node"),
        (routers, "router"),
    ] {
        if count > 0 {
            parts.push(count_of(count, noun));
        }
    }
    parts
}

/// Such as `26 links (24 at 4X HDR, 2 at 4X EDR)`, with the commonest rate first.
fn link_counts(topology: &Topology) -> String {
    let mut counts_by_rate = BTreeMap::<Option<String>, usize>::new();
    for link in topology.all_links() {
        let rate = link.near.port.link_label();
        *counts_by_rate.entry(rate).or_default() += 1;
    }
    let total = count_of(counts_by_rate.values().sum(), "link");
    if counts_by_rate.is_empty() {
        return total;
    }

    let mut counts: Vec<_> = counts_by_rate.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let mut parts = Vec::new();
    for (rate, count) in counts {
        let rate = rate.as_deref().unwrap_or("an unknown rate");
        parts.push(format!("{count} at {rate}"));
    }
    format!("{total} ({})", parts.join(", "))
}

fn write_managers(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    for manager in &fabric.subnet_managers {
        writeln!(
            out,
            "Subnet manager: {}, {}, LID {}, priority {}",
            fabric.topology.name_of(manager.guid),
            or_dash(manager.state),
            or_dash(manager.lid),
            manager.priority
        )?;
    }
    // Another tool's file names no local port, and says nothing of subnet managers.
    let was_swept = !fabric.sources.is_empty() && !fabric.is_unreachable();
    if was_swept && master_count(fabric) == 0 {
        colour.line(out, Tone::Warning, "No master subnet manager answered")?;
    }
    Ok(())
}

/// How many subnet managers say that they are the master.
pub(super) fn master_count(fabric: &Fabric) -> usize {
    let managers = fabric.subnet_managers.iter();
    managers
        .filter(|manager| manager.state == Some(SmState::Master))
        .count()
}

pub(crate) fn write_gaps(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    if let Some(words) = fabric.words_on_phy_gaps() {
        colour.line(out, Tone::Warning, &format!("ibmon {words}"))?;
    }
    let groups = fabric.gap_groups();
    for group in groups.iter().take(GAPS_SHOWN) {
        let line = format!("Could not read {}: {}", group.subject, group.error);
        colour.line(out, Tone::Warning, &line)?;
    }
    if groups.len() > GAPS_SHOWN {
        let hidden = groups.len() - GAPS_SHOWN;
        let line = format!("Could not read {hidden} more; --json lists them all");
        colour.line(out, Tone::Warning, &line)?;
    }
    Ok(())
}
