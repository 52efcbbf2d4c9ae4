//! The text that a map shows when the pointer rests on a shape.

use crate::{
    model::{End, Fabric, Guid, PortId},
    output::layout::{Card, Wire},
};

/// Beyond this many lines, the rest are only counted.
const LINES_SHOWN: usize = 8;

/// Such as `leaf1 port 5 to node5 HCA-1 port 1, 4X HDR`.
pub(super) fn link_tooltip(fabric: &Fabric, near: PortId) -> String {
    let Some(link) = fabric.topology.link_at(near) else {
        return String::new();
    };
    let rate = link.near.port.link_label();
    let rate = rate.as_deref().unwrap_or("rate unknown");
    format!("{} to {}, {rate}", End::at(link.near), End::at(link.far))
}

/// A line for each cable.
pub(super) fn wire_tooltip(fabric: &Fabric, wire: &Wire) -> String {
    first_lines(wire.links.iter().map(|&near| link_tooltip(fabric, near)))
}

/// A line for each node.
pub(super) fn card_tooltip(fabric: &Fabric, card: &Card) -> String {
    first_lines(card.guids.iter().map(|&guid| node_line(fabric, guid)))
}

fn node_line(fabric: &Fabric, guid: Guid) -> String {
    let mut line = format!("{}, {guid}", fabric.topology.name_of(guid));
    if let Some(node) = fabric.topology.node(guid)
        && let Some(port) = node.ports.first()
        && let Some(lid) = port.lid
    {
        line += &format!(", LID {lid}");
    }
    if let Some(gap) = fabric.gaps_of(guid).first() {
        line += &format!(" (not wholly read: {})", gap.error);
    }
    line
}

fn first_lines(lines: impl ExactSizeIterator<Item = String>) -> String {
    let hidden = lines.len().saturating_sub(LINES_SHOWN);
    let mut shown: Vec<String> = lines.take(LINES_SHOWN).collect();
    if hidden > 0 {
        shown.push(format!("and {hidden} more"));
    }
    shown.join("\n")
}
