//! The cabling, switch by switch.

use std::io::{self, Write};

use super::{Colour, Tone, align, nodes_by_name, or_dash, summary};
use crate::{
    model::{Fabric, PhysState, Port, PortReading, ranges},
    output::format::Snapshot,
};

const TITLES: [&str; 7] = [
    ">PORT",
    "STATE",
    "LINK",
    "PEER",
    ">PEER PORT",
    ">PEER LID",
    "PEER GUID",
];

pub(crate) fn write_links(
    snapshot: &Snapshot,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (index, fabric) in snapshot.fabrics.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_nodes(fabric, colour, out)?;
        summary::write_census(fabric, colour, out)?;
        summary::write_gaps(fabric, colour, out)?;
    }
    Ok(())
}

/// An empty port is summed up with the others like it.
fn is_empty(port: &Port) -> bool {
    port.phys_state
        .is_none_or(|state| matches!(state, PhysState::Polling | PhysState::Sleep))
        && !port.is_up()
        && port.last_remote.is_none()
}

fn write_nodes(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let is_on_a_switch = |entry: &PortReading| {
        entry
            .port
            .remote
            .and_then(|id| fabric.topology.node(id.guid))
            .is_some_and(|peer| peer.is_switch())
    };
    let mut nodes = nodes_by_name(fabric);
    nodes.retain(|ports| ports[0].node.is_switch() || !ports.iter().all(is_on_a_switch));
    let rows = nodes
        .iter()
        .flatten()
        .filter(|entry| !is_empty(entry.port))
        .map(|entry| row(fabric, entry.port));
    let mut lines = align(&TITLES, rows).into_iter();
    let header = lines.next().unwrap_or_default();

    for ports in &nodes {
        let PortReading { node, port, .. } = ports[0];
        let up = ports.iter().filter(|entry| entry.port.is_up()).count();
        let title = format!(
            "{}  ({} {}, LID {}, {up} of {} ports up)",
            node.name,
            node.kind,
            node.guid,
            or_dash(port.lid),
            ports.len()
        );
        colour.line(out, Tone::Heading, &title)?;
        colour.line(out, Tone::Quiet, &format!("  {header}"))?;
        for (entry, line) in ports
            .iter()
            .filter(|entry| !is_empty(entry.port))
            .zip(lines.by_ref())
        {
            let is_fine = entry.port.remote.is_some()
                && (entry.port.is_active() || entry.port.state.is_none());
            colour.line(
                out,
                if is_fine { Tone::Plain } else { Tone::Warning },
                &format!("  {line}"),
            )?;
        }
        let empty: Vec<_> = ports
            .iter()
            .filter(|entry| is_empty(entry.port))
            .map(|entry| entry.port.number)
            .collect();
        if !empty.is_empty() {
            let is_read = empty
                .iter()
                .all(|&number| node.port(number).is_some_and(|port| port.state.is_some()));
            colour.line(
                out,
                Tone::Quiet,
                &format!(
                    "  {}: {}",
                    if is_read { "down" } else { "no link seen" },
                    ranges(&empty)
                ),
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn row(fabric: &Fabric, port: &Port) -> Vec<String> {
    let state = match port.phys_state {
        Some(state) if !matches!(state, PhysState::LinkUp | PhysState::Polling) => {
            state.to_string()
        }
        _ => or_dash(port.state),
    };
    let peer = match (port.remote, port.lost_peer()) {
        (Some(id), _) => {
            let lid = fabric.topology.port(id).and_then(|(_, port)| port.lid);
            [
                fabric.topology.name_of(id.guid),
                id.port.to_string(),
                or_dash(lid),
                id.guid.to_string(),
            ]
        }
        (None, Some(last)) => [
            format!("was {}", last.name),
            last.id.port.to_string(),
            "-".to_owned(),
            last.id.guid.to_string(),
        ],
        (None, None) if port.is_up() => ["(unknown)", "", "", ""].map(str::to_owned),
        (None, None) => Default::default(),
    };
    [port.number.to_string(), state, or_dash(port.link_label())]
        .into_iter()
        .chain(peer)
        .collect()
}
