//! Drawing a scene: its colours and tooltips, which SVG and DOT share.

mod dot;
mod svg;
mod tier_plot;

pub(crate) use dot::write_dot;
pub(crate) use svg::write_svg;
pub(crate) use tier_plot::write_tier_plot;

use crate::{
    model::{End, Fabric, PortId},
    output::layout::{Card, FrameKind, Ink, Scene, Wire},
};

pub(crate) type Picture<'a> = (&'a Fabric, Scene);

const FONT: &str = "DejaVu Sans Mono";

/// After the first, these are Okabe and Ito's, which colour-blind readers can tell apart.
fn colour(ink: Ink) -> &'static str {
    const RATES: [&str; 6] = [
        "#5b7fa6", "#009e73", "#cc79a7", "#56b4e9", "#8a6d00", "#6f4bb8",
    ];
    match ink {
        Ink::Rate(index) => RATES[usize::from(index).min(RATES.len() - 1)],
        Ink::Odd => "#d52b00",
        Ink::Gap => "#c47f00",
        Ink::Text => "#16202c",
        Ink::Quiet => "#5d6b7b",
    }
}

/// Its fill and its outline.
fn frame_colours(kind: FrameKind) -> (&'static str, &'static str) {
    match kind {
        FrameKind::Chassis => ("#f3f0fa", "#6f62a8"),
        FrameKind::Pod => ("#f6f8fb", "#c3ccd8"),
        FrameKind::Block => ("#e2e8f0", "#e2e8f0"),
    }
}

/// Its fill and its outline.
fn card_colours(card: &Card) -> (&'static str, &'static str) {
    let fills = ["#ffffff", "#ffffff", "#dcebfb", "#c9dcf5"];
    (
        fills[usize::from(card.tier).min(3)],
        card.alert.map_or("#8d9cb0", colour),
    )
}

/// Outer frames first.
fn frames(scene: &Scene) -> impl Iterator<Item = (usize, crate::output::layout::Rect, FrameKind)> {
    let of_kind = |is_block| {
        scene
            .frames
            .iter()
            .enumerate()
            .filter(move |(_, frame)| (frame.kind == FrameKind::Block) == is_block)
    };
    of_kind(false)
        .chain(of_kind(true))
        .map(|(index, frame)| (index, frame.rect, frame.kind))
}

fn link_tooltip(fabric: &Fabric, id: PortId) -> String {
    fabric
        .topology
        .link(id)
        .map_or(String::new(), |[near, far]| {
            format!(
                "{} to {}, {}",
                End::port(near),
                End::port(far),
                near.1.link_label().unwrap_or_else(|| "rate unknown".into())
            )
        })
}

fn capped(lines: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let more = lines.len().saturating_sub(SHOWN);
    lines
        .take(SHOWN)
        .chain((more > 0).then(|| format!("and {more} more")))
        .collect::<Vec<_>>()
        .join("\n")
}

fn wire_tooltip(fabric: &Fabric, wire: &Wire) -> String {
    capped(wire.links.iter().map(|&id| link_tooltip(fabric, id)))
}

fn card_tooltip(fabric: &Fabric, card: &Card) -> String {
    capped(card.guids.iter().map(|&guid| {
        let lid = fabric
            .topology
            .node(guid)
            .and_then(|node| node.ports.first()?.lid)
            .map(|lid| format!(", LID {lid}"));
        let gap = fabric
            .gaps_of(guid)
            .first()
            .map(|gap| format!(" (not wholly read: {})", gap.error));
        format!(
            "{}, {guid}{}{}",
            fabric.topology.name_of(guid),
            lid.unwrap_or_default(),
            gap.unwrap_or_default()
        )
    }))
}
