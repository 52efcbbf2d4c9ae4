//! A map in Graphviz's DOT, with everything pinned where ibmon's layout put it.
//!
//! Each frame, card, chip and caption is a node, and each wire an edge.

use std::{
    fmt::Display,
    io::{self, Write},
};

use super::{
    Picture,
    style::{
        BoxColours, FONT, card_colours, card_outline_width, frame_colours, hex_colour, is_solid,
    },
    tooltips::{card_tooltip, link_tooltip, wire_tooltip},
};
use crate::output::layout::{
    Anchor, Caption, Card, Chip, ColourRole, Frame, FrameKind, LABEL_SIZE, Point, Rect, SMALL_SIZE,
    Wire,
};

/// Positions are in points, each of which is one of the scene's pixels, but sizes are in inches.
const POINTS_PER_INCH: f64 = 72.0;

/// Both lines of a card have this one size.
const CARD_FONT_SIZE: i32 = LABEL_SIZE - 2;

// The two hex digits of opacity that can follow a colour.
const OPAQUE: &str = "";
const WIRE_ALPHA: &str = "8c";
const PALE_CHIP_ALPHA: &str = "33";

/// A string in DOT. Graphviz would expand `\N` and `&lt;` in a label, so those are escaped too.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}

/// Several fabrics are drawn one below the other.
pub(crate) fn write(pictures: &[Picture], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "graph fabric {{")?;
    writeln!(
        out,
        "// Without this line, Graphviz lays the graph out by itself."
    )?;
    writeln!(out, "layout=nop2")?;
    writeln!(out, "pad=0.3")?;
    write!(out, r#"node [shape=box style="rounded,filled" "#)?;
    writeln!(
        out,
        r#"fixedsize=true margin=0 fontname="{FONT}" label=""]"#
    )?;

    let mut top = 0;
    for (number, picture) in pictures.iter().enumerate() {
        let placed = PlacedPicture {
            picture,
            number,
            top,
        };
        placed.write(out)?;
        top += picture.scene.bounds.height;
    }

    writeln!(out, "outputorder=edgesfirst")?;
    writeln!(out, "}}")
}

/// One of the pictures in the graph.
struct PlacedPicture<'a> {
    picture: &'a Picture<'a>,
    /// Starts the IDs of its nodes, since a host can be on several fabrics.
    number: usize,
    /// The height of the pictures above it.
    top: i32,
}

impl PlacedPicture<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let scene = &self.picture.scene;
        for (index, frame) in self.picture.frames_from_the_back() {
            self.write_frame(index, frame, out)?;
        }
        for (index, card) in scene.cards.iter().enumerate() {
            let id = self.anchor_id(Anchor::Card(index));
            self.write_card(&id, card, out)?;
            for chip in &card.chips {
                self.write_chip(&id, card, chip, out)?;
            }
        }
        for wire in &scene.wires {
            self.write_wire(wire, out)?;
        }
        for (index, caption) in scene.captions.iter().chain(&scene.notes).enumerate() {
            self.write_caption(index, caption, out)?;
        }
        Ok(())
    }

    fn node_id(&self, name: impl Display) -> String {
        format!("\"{}/{name}\"", self.number)
    }

    fn anchor_id(&self, anchor: Anchor) -> String {
        match anchor {
            Anchor::Card(index) => self.node_id(self.picture.scene.cards[index].guids[0]),
            Anchor::Frame(index) => self.node_id(format_args!("frame{index}")),
        }
    }

    /// In Graphviz, `y` grows upwards.
    fn position(&self, point: Point) -> String {
        let bounds = self.picture.scene.bounds;
        let x = point.x - bounds.x;
        let y = bounds.y - point.y - self.top;
        format!("{x},{y}")
    }

    /// The attributes that give a node its place and size.
    fn rect_attributes(&self, rect: Rect) -> String {
        let centre = self.position(rect.centre());
        let width = f64::from(rect.width) / POINTS_PER_INCH;
        let height = f64::from(rect.height) / POINTS_PER_INCH;
        format!("pos=\"{centre}\" width={width:.3} height={height:.3}")
    }

    fn write_frame(&self, index: usize, frame: &Frame, out: &mut dyn Write) -> io::Result<()> {
        let id = self.anchor_id(Anchor::Frame(index));
        let place = self.rect_attributes(frame.rect);
        let colours = frame_colours(frame.kind);
        let outline = colours.outline;
        let fill = match frame.kind {
            FrameKind::Block => colours.fill,
            // Edges are drawn first, and must show through.
            FrameKind::Chassis | FrameKind::Pod => "transparent",
        };
        writeln!(
            out,
            r#"{id} [{place} fillcolor="{fill}" color="{outline}"]"#
        )
    }

    fn write_card(&self, id: &str, card: &Card, out: &mut dyn Write) -> io::Result<()> {
        let place = self.rect_attributes(card.rect);
        let BoxColours { fill, outline } = card_colours(card);
        let outline_width = card_outline_width(card);
        let label = quoted(&format!("{}\n{}", card.label, card.detail));
        let tooltip = quoted(&card_tooltip(self.picture.fabric, card));
        writeln!(
            out,
            "{id} [{place} fillcolor=\"{fill}\" color=\"{outline}\" penwidth={outline_width} \
             labelloc=t fontsize={CARD_FONT_SIZE} label={label} tooltip={tooltip}]"
        )
    }

    fn write_chip(
        &self,
        card_id: &str,
        card: &Card,
        chip: &Chip,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let id = self.node_id(chip.port);
        let place = self.rect_attributes(card.place_of(chip));
        let fill = hex_colour(chip.colour);
        let alpha = if is_solid(chip) {
            OPAQUE
        } else {
            PALE_CHIP_ALPHA
        };
        let font_colour = if is_solid(chip) { "white" } else { "black" };
        let label = quoted(chip.label.trim());
        let tooltip = quoted(&link_tooltip(self.picture.fabric, chip.port));
        writeln!(
            out,
            "{id} [{place} style=filled penwidth=0 fillcolor=\"{fill}{alpha}\" \
             fontsize={SMALL_SIZE} fontcolor={font_colour} label={label} tooltip={tooltip}]"
        )?;
        // This keeps a host near its switch if Graphviz does the layout.
        writeln!(out, "{card_id} -- {id} [style=invis]")
    }

    fn write_wire(&self, wire: &Wire, out: &mut dyn Write) -> io::Result<()> {
        let [start, end] = wire.ends.map(|anchor| self.anchor_id(anchor));
        let positions = wire.curve.points().map(|point| self.position(point));
        let curve = positions.join(" ");
        let thickness = wire.thickness;
        let cables = wire.cables;
        let colour = hex_colour(wire.colour);
        let alpha = if wire.colour == ColourRole::Slow {
            OPAQUE
        } else {
            WIRE_ALPHA
        };
        let tooltip = quoted(&wire_tooltip(self.picture.fabric, wire));
        writeln!(
            out,
            "{start} -- {end} [pos=\"{curve}\" penwidth={thickness:.1} weight={cables} \
             color=\"{colour}{alpha}\" tooltip={tooltip}]"
        )
    }

    fn write_caption(
        &self,
        index: usize,
        caption: &Caption,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let id = self.node_id(format_args!("text{index}"));
        let place = self.rect_attributes(caption.rect);
        let fill = if caption.is_tag {
            "white"
        } else {
            "transparent"
        };
        let size = caption.size;
        let colour = hex_colour(caption.colour);
        let label = quoted(&caption.text);
        writeln!(
            out,
            "{id} [{place} penwidth=0 fillcolor={fill} fontsize={size} fontcolor=\"{colour}\" \
             label={label}]"
        )
    }
}
