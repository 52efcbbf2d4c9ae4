//! The cabling, switch by switch.

use std::io::{self, Write};

use super::{
    colour::{Colour, Tone},
    columns::{Column, align_columns, or_dash},
    order::nodes_by_name,
    summary::{write_gaps, write_summary},
};
use crate::{
    model::{Fabric, Node, PhysState, Port, PortReading, ranges},
    output::format::Snapshot,
};

const COLUMNS: [Column; 7] = [
    Column::number("PORT"),
    Column::text("STATE"),
    Column::text("LINK"),
    Column::text("PEER"),
    Column::number("PEER PORT"),
    Column::number("PEER LID"),
    Column::text("PEER GUID"),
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
        write_summary(fabric, colour, out)?;
        write_gaps(fabric, colour, out)?;
    }
    Ok(())
}

fn write_nodes(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let mut nodes = nodes_by_name(fabric);
    nodes.retain(|ports| has_own_table(fabric, ports));

    // The rows of all nodes are aligned together, and then dealt out to their nodes in order.
    let rows = nodes
        .iter()
        .flat_map(|ports| listed_ports(ports).map(|port| row(fabric, ports[0].node, port)));
    let mut lines = align_columns(&COLUMNS, rows).into_iter();
    let header = lines.next().unwrap_or_default();

    for ports in &nodes {
        colour.line(out, Tone::Heading, &title(ports))?;
        colour.line(out, Tone::Quiet, &format!("  {header}"))?;
        for (port, line) in listed_ports(ports).zip(&mut lines) {
            colour.line(out, tone_of(port), &format!("  {line}"))?;
        }
        write_empty_ports(ports, colour, out)?;
        writeln!(out)?;
    }
    Ok(())
}

/// An adapter whose ports are all cabled to switches shows in their tables, and needs none.
fn has_own_table(fabric: &Fabric, ports: &[PortReading]) -> bool {
    let is_on_a_switch = |entry: &PortReading| {
        let peer = entry
            .port
            .remote
            .and_then(|id| fabric.topology.node(id.guid));
        peer.is_some_and(|peer| peer.is_switch())
    };
    ports[0].node.is_switch() || !ports.iter().all(is_on_a_switch)
}

/// Whether a port shows no sign of a cable, now or earlier. It then has no row of its own.
fn is_empty(port: &Port) -> bool {
    let is_idle = matches!(
        port.phys_state,
        None | Some(PhysState::Polling | PhysState::Sleep)
    );
    is_idle && !port.is_up() && port.last_remote.is_none()
}

/// The ports of a node that have a row.
fn listed_ports<'a>(ports: &[PortReading<'a>]) -> impl Iterator<Item = &'a Port> {
    let ports = ports.iter().map(|entry| entry.port);
    ports.filter(|port| !is_empty(port))
}

/// Such as `leaf1  (switch 0x…, LID 3, 30 of 36 ports up)`.
fn title(ports: &[PortReading]) -> String {
    let PortReading { node, port, .. } = ports[0];
    let up = ports.iter().filter(|entry| entry.port.is_up()).count();
    format!(
        "{}  ({} {}, LID {}, {up} of {} ports up)",
        node.name,
        node.kind,
        node.guid,
        or_dash(port.lid),
        ports.len()
    )
}

fn tone_of(port: &Port) -> Tone {
    // Some saved formats have no states.
    let seems_active = port.is_active() || port.state.is_none();
    if port.remote.is_some() && seems_active {
        Tone::Plain
    } else {
        Tone::Warning
    }
}

/// Such as `down: 5-8, 12`.
fn write_empty_ports(ports: &[PortReading], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let ports = ports.iter().map(|entry| entry.port);
    let empty: Vec<&Port> = ports.filter(|port| is_empty(port)).collect();
    if empty.is_empty() {
        return Ok(());
    }
    let state = if empty.iter().all(|port| port.state.is_some()) {
        "down"
    } else {
        "no link seen"
    };
    let numbers: Vec<u8> = empty.iter().map(|port| port.number).collect();
    let line = format!("  {state}: {}", ranges(&numbers));
    colour.line(out, Tone::Quiet, &line)
}

fn row(fabric: &Fabric, node: &Node, port: &Port) -> Vec<String> {
    let peer = PeerCells::of(fabric, port);
    vec![
        node.labelled_port(port.number).to_string(),
        state_cell(port),
        or_dash(port.link_label()),
        peer.name,
        peer.port,
        peer.lid,
        peer.guid,
    ]
}

/// The logical state, unless the physical one is unusual and so says more.
fn state_cell(port: &Port) -> String {
    match port.phys_state {
        None | Some(PhysState::LinkUp | PhysState::Polling) => or_dash(port.state),
        Some(unusual) => unusual.to_string(),
    }
}

#[derive(Default)]
struct PeerCells {
    name: String,
    port: String,
    lid: String,
    guid: String,
}

impl PeerCells {
    fn of(fabric: &Fabric, port: &Port) -> Self {
        if let Some(id) = port.remote {
            let peer = fabric.topology.find_port(id);
            Self {
                name: fabric.topology.name_of(id.guid),
                port: or_dash(fabric.topology.end_at(id).labelled_port()),
                lid: or_dash(peer.and_then(|peer| peer.port.lid)),
                guid: id.guid.to_string(),
            }
        } else if let Some(last) = port.lost_peer() {
            Self {
                name: format!("was {}", last.name),
                port: or_dash(last.end().labelled_port()),
                lid: "-".to_owned(),
                guid: last.id.guid.to_string(),
            }
        } else if port.is_up() {
            Self {
                name: "(unknown)".to_owned(),
                ..Self::default()
            }
        } else {
            Self::default()
        }
    }
}
