//! A map as SVG that needs no script, style sheet or outside file.

use std::{
    fmt,
    io::{self, Write},
};

use html_escape::encode_text;

use super::{
    Picture,
    style::{
        BoxColours, FONT, card_colours, card_outline_width, frame_colours, hex_colour, is_solid,
    },
    tooltips::{card_tooltip, link_tooltip, wire_tooltip},
};
use crate::{
    model::Fabric,
    output::layout::{Caption, Card, Chip, ColourRole, Frame, LABEL_SIZE, Rect, SMALL_SIZE, Wire},
};

// SVG places text by its baseline. These are measured from the top of the card or chip.
const CARD_LABEL_BASELINE: i32 = 16;
const CARD_DETAIL_BASELINE: i32 = 29;
const CHIP_BASELINE: i32 = 11;
const CHIP_TEXT_INDENT: i32 = 4;
/// How far below the middle of a text its baseline is, as a percentage of the font size.
const BASELINE_DROP_PERCENT: i32 = 35;

const OPAQUE: f64 = 1.0;
const WIRE_OPACITY: f64 = 0.55;
const PALE_CHIP_OPACITY: f64 = 0.2;

/// Several fabrics are drawn one below the other.
pub(crate) fn write(pictures: &[Picture], out: &mut dyn Write) -> io::Result<()> {
    let all_bounds = pictures.iter().map(|picture| picture.scene.bounds);
    let width = all_bounds.clone().map(|rect| rect.width).max().unwrap_or(1);
    let height: i32 = all_bounds.map(|rect| rect.height).sum();

    write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg""#)?;
    write!(out, r#" viewBox="0 0 {width} {height}""#)?;
    write!(out, r#" font-family="{FONT}, Menlo, Consolas, monospace""#)?;
    writeln!(out, r#" xml:space="preserve">"#)?;
    writeln!(
        out,
        r#"<rect width="{width}" height="{height}" fill="white"/>"#
    )?;

    let mut top = 0;
    for picture in pictures {
        let bounds = picture.scene.bounds;
        let shift_x = -bounds.x;
        let shift_y = top - bounds.y;
        writeln!(out, r#"<g transform="translate({shift_x} {shift_y})">"#)?;
        write_shapes(picture, out)?;
        writeln!(out, "</g>")?;
        top += bounds.height;
    }
    writeln!(out, "</svg>")
}

/// From the back to the front.
fn write_shapes(picture: &Picture, out: &mut dyn Write) -> io::Result<()> {
    let Picture { fabric, scene } = picture;
    for (_, frame) in picture.frames_from_the_back() {
        write_frame(frame, out)?;
    }
    for wire in &scene.wires {
        write_wire(fabric, wire, out)?;
    }
    for card in &scene.cards {
        write_card(fabric, card, out)?;
        for chip in &card.chips {
            write_chip(fabric, chip, card.place_of(chip), out)?;
        }
    }
    for caption in scene.captions.iter().chain(&scene.notes) {
        write_caption(caption, out)?;
    }
    Ok(())
}

/// The attributes that give a `<rect>` its place and size.
fn rect_attributes(rect: Rect) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        write!(f, r#"x="{}" y="{}" "#, rect.x, rect.y)?;
        write!(f, r#"width="{}" height="{}""#, rect.width, rect.height)
    })
}

fn write_frame(frame: &Frame, out: &mut dyn Write) -> io::Result<()> {
    let place = rect_attributes(frame.rect);
    let BoxColours { fill, outline } = frame_colours(frame.kind);
    writeln!(
        out,
        r#"<rect {place} rx="10" fill="{fill}" stroke="{outline}" stroke-width="1.5"/>"#
    )
}

fn write_wire(fabric: &Fabric, wire: &Wire, out: &mut dyn Write) -> io::Result<()> {
    let [start, start_control, end_control, end] = wire
        .curve
        .points()
        .map(|point| format!("{},{}", point.x, point.y));
    write!(
        out,
        r#"<path d="M{start}C{start_control} {end_control} {end}" fill="none""#
    )?;

    let colour = hex_colour(wire.colour);
    let thickness = wire.thickness;
    let opacity = if wire.colour == ColourRole::Slow {
        OPAQUE
    } else {
        WIRE_OPACITY
    };
    write!(
        out,
        r#" stroke="{colour}" stroke-width="{thickness:.1}" stroke-opacity="{opacity}">"#
    )?;

    let tooltip = wire_tooltip(fabric, wire);
    writeln!(out, "<title>{}</title></path>", encode_text(&tooltip))
}

fn write_card(fabric: &Fabric, card: &Card, out: &mut dyn Write) -> io::Result<()> {
    let tooltip = card_tooltip(fabric, card);
    let tooltip = encode_text(&tooltip);
    writeln!(out, r#"<g text-anchor="middle"><title>{tooltip}</title>"#)?;

    let place = rect_attributes(card.rect);
    let BoxColours { fill, outline } = card_colours(card);
    let width = card_outline_width(card);
    writeln!(
        out,
        r#"<rect {place} rx="5" fill="{fill}" stroke="{outline}" stroke-width="{width}"/>"#
    )?;

    let x = card.rect.centre().x;
    writeln!(
        out,
        r#"<text x="{x}" y="{}" font-size="{LABEL_SIZE}" font-weight="bold" fill="{}">{}</text>"#,
        card.rect.y + CARD_LABEL_BASELINE,
        hex_colour(ColourRole::Text),
        encode_text(&card.label)
    )?;
    writeln!(
        out,
        r#"<text x="{x}" y="{}" font-size="{SMALL_SIZE}" fill="{}">{}</text></g>"#,
        card.rect.y + CARD_DETAIL_BASELINE,
        hex_colour(ColourRole::Quiet),
        card.detail
    )
}

/// `rect` is the chip's place in the scene.
fn write_chip(fabric: &Fabric, chip: &Chip, rect: Rect, out: &mut dyn Write) -> io::Result<()> {
    let tooltip = link_tooltip(fabric, chip.port);
    write!(out, "<g><title>{}</title>", encode_text(&tooltip))?;

    let place = rect_attributes(rect);
    let fill = hex_colour(chip.colour);
    let opacity = if is_solid(chip) {
        OPAQUE
    } else {
        PALE_CHIP_OPACITY
    };
    write!(
        out,
        r#"<rect {place} rx="2" fill="{fill}" opacity="{opacity}"/>"#
    )?;

    if !chip.is_dot() {
        let x = rect.x + CHIP_TEXT_INDENT;
        let y = rect.y + CHIP_BASELINE;
        let colour = if is_solid(chip) {
            "white"
        } else {
            hex_colour(ColourRole::Text)
        };
        let label = encode_text(&chip.label);
        write!(
            out,
            r#"<text x="{x}" y="{y}" font-size="{SMALL_SIZE}" fill="{colour}">{label}</text>"#
        )?;
    }
    writeln!(out, "</g>")
}

fn write_caption(caption: &Caption, out: &mut dyn Write) -> io::Result<()> {
    let colour = hex_colour(caption.colour);
    if caption.is_tag {
        let place = rect_attributes(caption.rect);
        writeln!(
            out,
            r#"<rect {place} rx="7" fill="white" stroke="{colour}" stroke-width="0.5"/>"#
        )?;
    }
    let size = caption.size;
    let centre = caption.rect.centre();
    let x = centre.x;
    let y = centre.y + size * BASELINE_DROP_PERCENT / 100;
    let text = encode_text(&caption.text);
    write!(out, r#"<text x="{x}" y="{y}" font-size="{size}" "#)?;
    writeln!(out, r#"text-anchor="middle" fill="{colour}">{text}</text>"#)
}
