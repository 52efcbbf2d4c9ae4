//! Graphviz's DOT, with everything pinned where ibmon's layout put it.

use std::io::{self, Write};

use super::{
    FONT, Picture, card_colours, card_tooltip, colour, frame_colours, frames, link_tooltip,
    wire_tooltip,
};
use crate::output::layout::{Anchor, Ink, LABEL_SIZE, Point, Rect, SMALL_SIZE};

/// Graphviz would expand `\N` and `&lt;` in a label.
pub(super) fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
            .replace('\n', "\\n")
    )
}

pub(crate) fn write_dot(pictures: &[Picture], out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "graph fabric {{\n// Without this line, Graphviz lays the graph out by itself.\nlayout=nop2"
    )?;
    writeln!(
        out,
        "pad=0.3\nnode [shape=box style=\"rounded,filled\" fixedsize=true margin=0 fontname=\"{FONT}\" label=\"\"]"
    )?;
    let mut top = 0;
    for (number, (fabric, scene)) in pictures.iter().enumerate() {
        let point = |(x, y): Point| format!("{},{}", x - scene.bounds.x, scene.bounds.y - y - top);
        let place = |rect: Rect| {
            format!(
                "pos=\"{}\" width={:.3} height={:.3}",
                point(rect.centre()),
                f64::from(rect.width) / 72.0,
                f64::from(rect.height) / 72.0
            )
        };
        let id = |anchor| match anchor {
            Anchor::Card(index) => format!("\"{number}/{}\"", scene.cards[index].guids[0]),
            Anchor::Frame(index) => format!("\"{number}/frame{index}\""),
        };
        for (index, rect, kind) in frames(scene) {
            let (fill, stroke) = frame_colours(kind);
            // Edges are drawn first, and must show through.
            let fill = if kind == crate::output::layout::FrameKind::Block {
                fill
            } else {
                "transparent"
            };
            writeln!(
                out,
                "{} [{} fillcolor=\"{fill}\" color=\"{stroke}\"]",
                id(Anchor::Frame(index)),
                place(rect)
            )?;
        }
        for (index, card) in scene.cards.iter().enumerate() {
            let ((fill, stroke), name) = (card_colours(card), id(Anchor::Card(index)));
            let (label, tooltip) = (
                quoted(&format!("{}\n{}", card.label, card.detail)),
                quoted(&card_tooltip(fabric, card)),
            );
            let style = format!(
                "fillcolor=\"{fill}\" color=\"{stroke}\" penwidth={} labelloc=t fontsize={}",
                if card.alert.is_some() { 3 } else { 1 },
                LABEL_SIZE - 2
            );
            writeln!(
                out,
                "{name} [{} {style} label={label} tooltip={tooltip}]",
                place(card.rect)
            )?;
            for chip in &card.chips {
                let (host, alpha) = (
                    format!("\"{number}/{}\"", chip.port),
                    if chip.label.is_empty() || chip.ink == Ink::Odd {
                        ""
                    } else {
                        "33"
                    },
                );
                let (label, tooltip) = (
                    quoted(chip.label.trim()),
                    quoted(&link_tooltip(fabric, chip.port)),
                );
                let style = format!(
                    "style=filled penwidth=0 fillcolor=\"{}{alpha}\" fontsize={SMALL_SIZE} fontcolor={}",
                    colour(chip.ink),
                    if alpha.is_empty() { "white" } else { "black" }
                );
                writeln!(
                    out,
                    "{host} [{} {style} label={label} tooltip={tooltip}]",
                    place(card.place_of(chip))
                )?;
                writeln!(out, "{name} -- {host} [style=invis]")?;
            }
        }
        for wire in &scene.wires {
            let (pen, alpha) = (
                format!("penwidth={:.1} weight={}", wire.thickness, wire.cables),
                if wire.ink == Ink::Odd { "" } else { "8c" },
            );
            let (curve, tooltip) = (
                wire.curve.map(point).join(" "),
                quoted(&wire_tooltip(fabric, wire)),
            );
            writeln!(
                out,
                "{} -- {} [pos=\"{curve}\" {pen} color=\"{}{alpha}\" tooltip={tooltip}]",
                id(wire.ends[0]),
                id(wire.ends[1]),
                colour(wire.ink)
            )?;
        }
        for (index, caption) in scene.captions.iter().chain(&scene.notes).enumerate() {
            let style = format!(
                "penwidth=0 fillcolor={} fontsize={}",
                if caption.is_tag {
                    "white"
                } else {
                    "transparent"
                },
                caption.size
            );
            writeln!(
                out,
                "\"{number}/text{index}\" [{} {style} fontcolor=\"{}\" label={}]",
                place(caption.rect),
                colour(caption.ink),
                quoted(&caption.text)
            )?;
        }
        top += scene.bounds.height;
    }
    writeln!(out, "outputorder=edgesfirst\n}}")
}
