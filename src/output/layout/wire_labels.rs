//! The labels on wires, which give the number of cables, and the rate of slow ones.
//!
//! Placement is greedy: each label takes the first of a few points along its wire where it covers
//! nothing, and is left out if there is none.

use std::collections::BTreeMap;

use super::{
    geometry::{Curve, Point, Rect},
    link_colours::LinkColours,
    scene::{Caption, ColourRole, Scene, Wire},
    text::SMALL_SIZE,
};
use crate::model::LinkRate;

/// More labels than this could not be read anyway.
const MAX_LABELS: usize = 400;

/// Up to this many wires of one size are labelled one by one.
const MAX_ALIKE_BETWEEN_CARDS: usize = 12;
const MAX_ALIKE_BETWEEN_BLOCKS: usize = 48;

const FONT_SIZE_BETWEEN_CARDS: i32 = SMALL_SIZE + 1;
/// A picture of blocks is large, and is seen from further away.
const FONT_SIZE_BETWEEN_BLOCKS: i32 = SMALL_SIZE + 4;

/// How much wider a label is than its text.
const PADDING: i32 = 8;
/// The least room between a label and anything else.
const CLEARANCE: i32 = 1;

// Places on a wire, from 0 at its start to 1 at its end.
const MIDDLE: f32 = 0.5;
const NEAR_THE_END: f32 = 0.9;
const FALLBACK_PLACES: [f32; 8] = [0.8, 0.1, 0.2, 0.7, 0.3, 0.5, 0.6, 0.4];

fn are_between_blocks(wires: &[Wire]) -> bool {
    wires.iter().any(Wire::starts_at_frame)
}

/// The number of cables in a wire that has no label. Where most of many wires are of one size, it
/// is that size, and the legend says so. Otherwise it is 1.
pub(super) fn unlabelled_size(wires: &[Wire]) -> usize {
    let most_alike = if are_between_blocks(wires) {
        MAX_ALIKE_BETWEEN_BLOCKS
    } else {
        MAX_ALIKE_BETWEEN_CARDS
    };
    let mut wires_by_size = BTreeMap::<usize, usize>::new();
    for wire in wires {
        *wires_by_size.entry(wire.cables).or_default() += 1;
    }
    for (size, count) in wires_by_size {
        let is_majority = 2 * count > wires.len();
        if is_majority && count > most_alike {
            return size;
        }
    }
    1
}

/// Labels the wires that are slow, or not of the unlabelled size.
pub(super) fn add(scene: &mut Scene, colours: &LinkColours, unlabelled_size: usize) {
    let font_size = if are_between_blocks(&scene.wires) {
        FONT_SIZE_BETWEEN_BLOCKS
    } else {
        FONT_SIZE_BETWEEN_CARDS
    };
    let mut taken: Vec<Rect> = scene.cards.iter().map(|card| card.rect).collect();
    taken.extend(scene.captions.iter().map(|caption| caption.rect));

    // Slow wires are the last, and should have the first pick of places.
    let wires = scene.wires.iter().rev();
    let needs_label =
        |wire: &&Wire| wire.cables != unlabelled_size || wire.colour == ColourRole::Slow;
    for wire in wires.filter(needs_label).take(MAX_LABELS) {
        let mut label = label_of(wire, colours, font_size);
        if let Some(rect) = free_place(wire, label.rect, &taken) {
            label.rect = rect;
            taken.push(rect);
            scene.captions.push(label);
        }
    }
}

/// It has its size, but no place yet.
fn label_of(wire: &Wire, colours: &LinkColours, font_size: i32) -> Caption {
    let slow_rate = slow_rate(wire, colours);
    let text = match slow_rate {
        Some(rate) if wire.cables == 1 => rate.to_string(),
        Some(rate) => format!("{} at {rate}", wire.cables),
        None => format!("×{}", wire.cables),
    };
    let colour = match slow_rate {
        Some(_) => ColourRole::Slow,
        None => ColourRole::Text,
    };
    let mut label = Caption::at(Point::default(), text, font_size, colour);
    label.rect.width += PADDING;
    label.is_tag = true;
    label
}

/// The rate of the wire's first cable, if that is slow.
fn slow_rate(wire: &Wire, colours: &LinkColours) -> Option<LinkRate> {
    let slow = colours.slow.get(wire.links.first()?)?;
    slow.link.rate()
}

fn free_place(wire: &Wire, label: Rect, taken: &[Rect]) -> Option<Rect> {
    // Most wires cross others in the middle, where a label could be any one's.
    let first_choice = if wire.starts_at_frame() && is_short_and_vertical(wire.curve) {
        MIDDLE
    } else {
        NEAR_THE_END
    };
    for place in std::iter::once(first_choice).chain(FALLBACK_PLACES) {
        let rect = Rect::centred(wire.curve.point_at(place), label.width, label.height);
        let with_clearance = rect.grown(CLEARANCE);
        if !taken.iter().any(|other| other.overlaps(with_clearance)) {
            return Some(rect);
        }
    }
    None
}

fn is_short_and_vertical(curve: Curve) -> bool {
    const WIDTH_LIMIT: i32 = 10;
    const HEIGHT_LIMIT: i32 = 200;
    let width = (curve.start.x - curve.end.x).abs();
    let height = curve.end.y - curve.start.y;
    width < WIDTH_LIMIT && height < HEIGHT_LIMIT
}
