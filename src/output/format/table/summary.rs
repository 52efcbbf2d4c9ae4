//! The lines that end a fabric's table, where they stay on the screen.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{self, Write},
};

use super::{Colour, Tone, or_dash};
use crate::analysis::Structure;
use crate::model::{Fabric, Node, NodeKind, SmState, count_of};

const GAPS_SHOWN: usize = 20;

pub(super) fn write_census(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let count = |is_kind: fn(&Node) -> bool| {
        fabric
            .topology
            .nodes()
            .iter()
            .filter(|node| is_kind(node))
            .count()
    };
    let nodes = [
        (count(Node::is_switch), "switch"),
        (count(Node::is_host), "adapter"),
        (count(Node::is_sharp), "SHARP node"),
        (count(|node| node.kind == NodeKind::Router), "router"),
    ];
    let mut parts: Vec<_> = nodes
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, noun)| count_of(count, noun))
        .collect();

    let mut by_label = BTreeMap::<_, usize>::new();
    fabric
        .topology
        .links()
        .for_each(|[(_, port), _]| *by_label.entry(port.link_label()).or_default() += 1);
    parts.push(count_of(by_label.values().sum(), "link"));
    let mut kinds: Vec<_> = by_label.into_iter().collect();
    kinds.sort_by_key(|&(_, count)| Reverse(count));
    let kinds: Vec<_> = kinds
        .into_iter()
        .map(|(label, count)| {
            format!(
                "{count} at {}",
                label.as_deref().unwrap_or("an unknown rate")
            )
        })
        .collect();
    let kinds = if kinds.is_empty() {
        String::new()
    } else {
        format!(" ({})", kinds.join(", "))
    };
    colour.line(
        out,
        Tone::Heading,
        &format!("Fabric {}: {}{kinds}", fabric.name, parts.join(", ")),
    )?;

    write_shape(&Structure::new(&fabric.topology), out)?;
    for manager in &fabric.subnet_managers {
        let (name, state, lid) = (
            fabric.topology.name_of(manager.guid),
            or_dash(manager.state),
            or_dash(manager.lid),
        );
        writeln!(
            out,
            "Subnet manager: {name}, {state}, LID {lid}, priority {}",
            manager.priority
        )?;
    }
    let was_swept = !fabric.sources.is_empty() && !fabric.is_unreachable();
    if was_swept
        && !fabric
            .subnet_managers
            .iter()
            .any(|manager| manager.state == Some(SmState::Master))
    {
        colour.line(out, Tone::Warning, "No master subnet manager answered")?;
    }
    Ok(())
}

fn write_shape(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    if structure.graph.switches().next().is_none() {
        Ok(())
    } else {
        writeln!(out, "Shape: {}", structure.describe())
    }
}

pub(crate) fn write_gaps(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let gaps = fabric.describe_gaps();
    for (subject, error) in gaps.iter().take(GAPS_SHOWN) {
        colour.line(
            out,
            Tone::Warning,
            &format!("Could not read {subject}: {error}"),
        )?;
    }
    if gaps.len() > GAPS_SHOWN {
        colour.line(
            out,
            Tone::Warning,
            &format!(
                "Could not read {} more; --json lists them all",
                gaps.len() - GAPS_SHOWN
            ),
        )?;
    }
    Ok(())
}
