//! Bundles cables into wires, and gives each wire its curve.
//!
//! The cables that share both ends and a colour are one wire, which is thicker the more they are.

use std::collections::BTreeMap;

use super::{
    cable::Cable,
    geometry::{Curve, Point, Rect},
    scene::{Anchor, ColourRole, Scene, Wire},
};
use crate::model::PortId;

const SINGLE_CABLE_THICKNESS: f32 = 1.3;
const MAX_THICKNESS: f32 = 44.0;
const SLOW_THICKNESS: f32 = 3.0;

/// In a mesh, a wire's control points lie to one side by its length over this.
const BOW_DIVISOR: i32 = 8;

/// An arch rises by the least height plus its width over the divisor, up to the most height.
const LEAST_ARCH_HEIGHT: i32 = 30;
const ARCH_WIDTH_DIVISOR: i32 = 10;
const MAX_ARCH_HEIGHT: i32 = 110;

/// What the cables of one wire share. Wires are drawn in this order, so slow ones lie on top.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BundleKey {
    colour: ColourRole,
    ends: [Anchor; 2],
}

/// The wires, without curves yet. `anchor_of` gives what a card's cables are drawn from.
fn bundle(scene: &Scene, cables: &[Cable], anchor_of: impl Fn(usize) -> Anchor) -> Vec<Wire> {
    let mut bundles = BTreeMap::<BundleKey, Vec<PortId>>::new();
    for cable in cables {
        let near = anchor_of(cable.near_card);
        let far = anchor_of(cable.far_card);
        // A slow cable is drawn between its own two cards, so that it can be found.
        let mut ends = if cable.colour == ColourRole::Slow || near == far {
            [Anchor::Card(cable.near_card), Anchor::Card(cable.far_card)]
        } else {
            [near, far]
        };
        ends.sort_by_key(|&end| {
            let rect = scene.rect_of(end);
            (rect.y, rect.x)
        });
        let key = BundleKey {
            colour: cable.colour,
            ends,
        };
        bundles.entry(key).or_default().push(cable.near_port);
    }

    let mut wires = Vec::with_capacity(bundles.len());
    for (key, links) in bundles {
        wires.push(Wire {
            curve: Curve::default(),
            ends: key.ends,
            cables: links.len(),
            thickness: thickness(key.colour, links.len()),
            colour: key.colour,
            links,
        });
    }
    wires
}

fn thickness(colour: ColourRole, cables: usize) -> f32 {
    if colour == ColourRole::Slow {
        return SLOW_THICKNESS;
    }
    (SINGLE_CABLE_THICKNESS * (cables as f32).sqrt()).min(MAX_THICKNESS)
}

/// Wires from the centre of one card to that of another. A slight bow keeps them from hiding behind
/// the cards of their own row.
pub(super) fn across_mesh(scene: &Scene, cables: &[Cable]) -> Vec<Wire> {
    let mut wires = bundle(scene, cables, Anchor::Card);
    for wire in &mut wires {
        let [start, end] = wire.ends.map(|anchor| scene.rect_of(anchor).centre());
        // A slow wire bows the other way, and so clears a sound one between the same cards.
        let divisor = if wire.colour == ColourRole::Slow {
            -BOW_DIVISOR
        } else {
            BOW_DIVISOR
        };
        wire.curve = bow(start, end, divisor);
    }
    wires
}

/// The control points are one and two thirds of the way along, and off to one side.
fn bow(start: Point, end: Point, divisor: i32) -> Curve {
    let dx = end.x - start.x;
    let dy = end.y - start.y;
    let control = |thirds: i32| Point {
        x: start.x + dx * thirds / 3 + dy / divisor,
        y: start.y + dy * thirds / 3 - dx / divisor,
    };
    Curve {
        start,
        start_control: control(1),
        end_control: control(2),
        end,
    }
}

/// Wires that run from the bottom of one shape to the top of another, or arch between two in a row.
/// `anchors` has what each card's cables are drawn from.
pub(super) fn between_rows(scene: &Scene, cables: &[Cable], anchors: &[Anchor]) -> Vec<Wire> {
    let mut wires = bundle(scene, cables, |card| anchors[card]);
    for (edge, attachments) in attachments_by_edge(scene, &wires) {
        attach(
            scene.rect_of(edge.anchor),
            edge.side,
            attachments,
            &mut wires,
        );
    }
    for wire in &mut wires {
        let Curve { start, end, .. } = wire.curve;
        wire.curve = if is_within_a_row(scene, wire) {
            arch(start, end)
        } else {
            s_curve(start, end)
        };
    }
    wires
}

fn is_within_a_row(scene: &Scene, wire: &Wire) -> bool {
    let [upper, lower] = wire.ends;
    scene.rect_of(lower).y < scene.rect_of(upper).bottom()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Top,
    Bottom,
}

/// The top or bottom edge of a card or frame.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    anchor: Anchor,
    side: Side,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WireEnd {
    Start,
    End,
}

/// One end of a wire, which needs a point on an edge.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Attachment {
    /// The centre of the shape at the wire's other end. Attachments sort by this.
    far_x: i32,
    wire: usize,
    end: WireEnd,
}

fn attachments_by_edge(scene: &Scene, wires: &[Wire]) -> BTreeMap<Edge, Vec<Attachment>> {
    let mut by_edge = BTreeMap::<Edge, Vec<Attachment>>::new();
    for (index, wire) in wires.iter().enumerate() {
        let mut add = |end: WireEnd, anchor: Anchor, side: Side, far: Anchor| {
            let attachment = Attachment {
                far_x: scene.rect_of(far).centre().x,
                wire: index,
                end,
            };
            let edge = Edge { anchor, side };
            by_edge.entry(edge).or_default().push(attachment);
        };
        let [upper, lower] = wire.ends;
        let start_side = if is_within_a_row(scene, wire) {
            Side::Top
        } else {
            Side::Bottom
        };
        add(WireEnd::Start, upper, start_side, lower);
        add(WireEnd::End, lower, Side::Top, upper);
    }
    by_edge
}

/// Spreads wires along one edge in the order of their far ends, so that they do not cross there.
fn attach(rect: Rect, side: Side, mut attachments: Vec<Attachment>, wires: &mut [Wire]) {
    attachments.sort_unstable();
    let y = match side {
        Side::Top => rect.y,
        Side::Bottom => rect.bottom(),
    };
    let count = attachments.len() as i32;
    let run_vertically = can_all_run_vertically(rect, &attachments);
    for (slot, attachment) in (0..).zip(attachments) {
        let x = if run_vertically {
            attachment.far_x
        } else {
            // The middle of one of `count` equal slots.
            rect.x + rect.width * (2 * slot + 1) / (2 * count)
        };
        let curve = &mut wires[attachment.wire].curve;
        match attachment.end {
            WireEnd::Start => curve.start = Point::new(x, y),
            WireEnd::End => curve.end = Point::new(x, y),
        }
    }
}

/// Whether there are several wires, each with its far end over or under another point of the edge.
fn can_all_run_vertically(rect: Rect, sorted: &[Attachment]) -> bool {
    let edge = rect.x..rect.right();
    sorted.len() > 1
        && sorted.iter().all(|end| edge.contains(&end.far_x))
        && sorted.is_sorted_by(|a, b| a.far_x < b.far_x)
}

fn arch(start: Point, end: Point) -> Curve {
    let width = (end.x - start.x).abs();
    let height = (LEAST_ARCH_HEIGHT + width / ARCH_WIDTH_DIVISOR).min(MAX_ARCH_HEIGHT);
    Curve {
        start,
        start_control: Point::new(start.x, start.y - height),
        end_control: Point::new(end.x, end.y - height),
        end,
    }
}

/// It is vertical at both ends.
fn s_curve(start: Point, end: Point) -> Curve {
    let middle_y = start.y.midpoint(end.y);
    Curve {
        start,
        start_control: Point::new(start.x, middle_y),
        end_control: Point::new(end.x, middle_y),
        end,
    }
}
