//! SVG that needs no script, style sheet or outside file.

use std::{
    fmt,
    io::{self, Write},
};

use html_escape::encode_text;

use super::{
    FONT, Picture, card_colours, card_tooltip, colour, frame_colours, frames, link_tooltip,
    wire_tooltip,
};
use crate::{
    model::Fabric,
    output::layout::{Caption, Card, Ink, LABEL_SIZE, Rect, SMALL_SIZE, Scene, Wire},
};

struct Place(Rect);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            r#"x="{}" y="{}" width="{}" height="{}""#,
            self.0.x, self.0.y, self.0.width, self.0.height
        )
    }
}

/// Several fabrics are drawn one below the other.
pub(crate) fn write_svg(pictures: &[Picture], out: &mut dyn Write) -> io::Result<()> {
    let bounds = || pictures.iter().map(|(_, scene)| scene.bounds);
    let (width, height) = (
        bounds().map(|rect| rect.width).max().unwrap_or(1),
        bounds().map(|rect| rect.height).sum::<i32>(),
    );
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="{FONT}, Menlo, Consolas, monospace" xml:space="preserve">"#
    )?;
    writeln!(
        out,
        r#"<rect width="{width}" height="{height}" fill="white"/>"#
    )?;
    let mut top = 0;
    for (fabric, scene) in pictures {
        writeln!(
            out,
            r#"<g transform="translate({} {})">"#,
            -scene.bounds.x,
            top - scene.bounds.y
        )?;
        write_scene(fabric, scene, out)?;
        writeln!(out, "</g>")?;
        top += scene.bounds.height;
    }
    writeln!(out, "</svg>")
}

fn write_scene(fabric: &Fabric, scene: &Scene, out: &mut dyn Write) -> io::Result<()> {
    for (_, rect, kind) in frames(scene) {
        let (fill, stroke) = frame_colours(kind);
        writeln!(
            out,
            r#"<rect {} rx="10" fill="{fill}" stroke="{stroke}" stroke-width="1.5"/>"#,
            Place(rect)
        )?;
    }
    scene
        .wires
        .iter()
        .try_for_each(|wire| write_wire(fabric, wire, out))?;
    scene
        .cards
        .iter()
        .try_for_each(|card| write_card(fabric, card, out))?;
    for Caption {
        rect,
        text,
        size,
        ink,
        is_tag,
    } in scene.captions.iter().chain(&scene.notes)
    {
        if *is_tag {
            writeln!(
                out,
                r#"<rect {} rx="7" fill="white" stroke="{}" stroke-width="0.5"/>"#,
                Place(*rect),
                colour(*ink)
            )?;
        }
        let (x, y) = rect.centre();
        writeln!(
            out,
            r#"<text x="{x}" y="{}" font-size="{size}" text-anchor="middle" fill="{}">{}</text>"#,
            y + size * 7 / 20,
            colour(*ink),
            encode_text(text)
        )?;
    }
    Ok(())
}

fn write_wire(fabric: &Fabric, wire: &Wire, out: &mut dyn Write) -> io::Result<()> {
    let [a, b, c, d] = wire.curve.map(|(x, y)| format!("{x},{y}"));
    let (opacity, tooltip) = (
        if wire.ink == Ink::Odd { 1.0 } else { 0.55 },
        wire_tooltip(fabric, wire),
    );
    let pen = format!(
        r#"stroke="{}" stroke-width="{:.1}" stroke-opacity="{opacity}""#,
        colour(wire.ink),
        wire.thickness
    );
    writeln!(
        out,
        r#"<path d="M{a}C{b} {c} {d}" fill="none" {pen}><title>{}</title></path>"#,
        encode_text(&tooltip)
    )
}

fn write_card(fabric: &Fabric, card: &Card, out: &mut dyn Write) -> io::Result<()> {
    let ((fill, stroke), (x, y)) = (card_colours(card), (card.rect.centre().0, card.rect.y));
    writeln!(
        out,
        r#"<g text-anchor="middle"><title>{}</title>"#,
        encode_text(&card_tooltip(fabric, card))
    )?;
    let weight = if card.alert.is_some() { 3 } else { 1 };
    writeln!(
        out,
        r#"<rect {} rx="5" fill="{fill}" stroke="{stroke}" stroke-width="{weight}"/>"#,
        Place(card.rect)
    )?;
    let (label, detail) = (encode_text(&card.label), &card.detail);
    writeln!(
        out,
        r#"<text x="{x}" y="{}" font-size="{LABEL_SIZE}" font-weight="bold" fill="{}">{label}</text>"#,
        y + 16,
        colour(Ink::Text)
    )?;
    writeln!(
        out,
        r#"<text x="{x}" y="{}" font-size="{SMALL_SIZE}" fill="{}">{detail}</text></g>"#,
        y + 29,
        colour(Ink::Quiet)
    )?;
    for chip in &card.chips {
        let (rect, is_solid) = (
            card.place_of(chip),
            chip.label.is_empty() || chip.ink == Ink::Odd,
        );
        write!(
            out,
            "<g><title>{}</title>",
            encode_text(&link_tooltip(fabric, chip.port))
        )?;
        write!(
            out,
            r#"<rect {} rx="2" fill="{}" opacity="{}"/>"#,
            Place(rect),
            colour(chip.ink),
            if is_solid { 1.0 } else { 0.2 }
        )?;
        if !chip.label.is_empty() {
            let (fill, label) = (
                if is_solid { "white" } else { colour(Ink::Text) },
                encode_text(&chip.label),
            );
            write!(
                out,
                r#"<text x="{}" y="{}" font-size="{SMALL_SIZE}" fill="{fill}">{label}</text>"#,
                rect.x + 4,
                rect.y + 11
            )?;
        }
        writeln!(out, "</g>")?;
    }
    Ok(())
}
