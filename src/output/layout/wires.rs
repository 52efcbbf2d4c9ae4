//! Cables as bundles, and the counts on them.

use std::collections::BTreeMap;

use super::{Anchor, Cable, Caption, Ink, Inks, Point, Rect, SMALL_SIZE, Scene, Wire};
use crate::model::link_rate;

/// More labels than this could not be read anyway.
const MOST_LABELS: usize = 400;

fn rect_of(scene: &Scene, anchor: Anchor) -> Rect {
    match anchor {
        Anchor::Card(index) => scene.cards[index].rect,
        Anchor::Frame(index) => scene.frames[index].rect,
    }
}

/// An odd cable is drawn between its own two switches, so that it can be found.
fn bundle(scene: &Scene, cables: &[Cable], anchor: impl Fn(usize) -> Anchor) -> Vec<Wire> {
    let mut bundles = BTreeMap::<_, Vec<_>>::new();
    for cable in cables {
        let mut ends = cable.cards.map(&anchor);
        if cable.ink == Ink::Odd || ends[0] == ends[1] {
            ends = cable.cards.map(Anchor::Card);
        }
        ends.sort_by_key(|&end| (rect_of(scene, end).y, rect_of(scene, end).x));
        bundles
            .entry((cable.ink, ends))
            .or_default()
            .push(cable.link[0].0.port_id(cable.link[0].1));
    }
    let wire = |((ink, ends), links): ((Ink, [Anchor; 2]), Vec<_>)| {
        let thickness = if ink == Ink::Odd {
            3.0
        } else {
            (1.3 * (links.len() as f32).sqrt()).min(44.0)
        };
        Wire {
            curve: Default::default(),
            ends,
            cables: links.len(),
            thickness,
            ink,
            links,
        }
    };
    bundles.into_iter().map(wire).collect()
}

pub(super) fn draw_straight(scene: &mut Scene, cables: &[Cable]) {
    scene.wires = bundle(scene, cables, Anchor::Card);
    for index in 0..scene.wires.len() {
        let [a, b] = scene.wires[index]
            .ends
            .map(|end| rect_of(scene, end).centre());
        // A slight bow keeps a line from hiding behind the cards of its own row.
        let bend = if scene.wires[index].ink == Ink::Odd {
            -8
        } else {
            8
        };
        let bow = |thirds: i32| {
            (
                a.0 + (b.0 - a.0) * thirds / 3 + (b.1 - a.1) / bend,
                a.1 + (b.1 - a.1) * thirds / 3 - (b.0 - a.0) / bend,
            )
        };
        scene.wires[index].curve = [a, bow(1), bow(2), b];
    }
}

/// A wire runs from the bottom of one thing to the top of another, or arches between two in a row.
pub(super) fn draw_tiered(scene: &mut Scene, cables: &[Cable], anchors: &[Anchor]) {
    let mut wires = bundle(scene, cables, |card| anchors[card]);
    let is_level = |[a, b]: [Rect; 2]| b.y < a.bottom();
    // The wires on each edge are spread along it in the order of their far ends, so that they do not cross there.
    let mut edges = BTreeMap::<_, Vec<_>>::new();
    for (index, wire) in wires.iter().enumerate() {
        let rects = wire.ends.map(|end| rect_of(scene, end));
        for side in 0..2 {
            edges
                .entry((wire.ends[side], side == 0 && !is_level(rects)))
                .or_default()
                .push((rects[1 - side].centre().0, index, side));
        }
    }
    for ((anchor, is_bottom), mut ends) in edges {
        let (rect, count) = (rect_of(scene, anchor), ends.len() as i32);
        ends.sort_unstable();
        let is_over_all = count > 1
            && ends
                .iter()
                .all(|end| (rect.x..rect.right()).contains(&end.0))
            && ends.is_sorted_by(|a, b| a.0 < b.0);
        for (place, (far, index, side)) in (0..).zip(ends) {
            let x = if is_over_all {
                far
            } else {
                rect.x + rect.width * (2 * place + 1) / (2 * count)
            };
            wires[index].curve[3 * side] = (x, if is_bottom { rect.bottom() } else { rect.y });
        }
    }
    for wire in &mut wires {
        let ([a, _, _, b], is_level) = (
            wire.curve,
            is_level(wire.ends.map(|end| rect_of(scene, end))),
        );
        let (arch, middle) = ((30 + (b.0 - a.0).abs() / 10).min(110), a.1.midpoint(b.1));
        wire.curve = if is_level {
            [a, (a.0, a.1 - arch), (b.0, b.1 - arch), b]
        } else {
            [a, (a.0, middle), (b.0, middle), b]
        };
    }
    scene.wires = wires;
}

fn along(curve: [Point; 4], t: f32) -> Point {
    let weights = [
        (1.0 - t).powi(3),
        3.0 * t * (1.0 - t).powi(2),
        3.0 * t * t * (1.0 - t),
        t.powi(3),
    ];
    let (x, y) = curve
        .into_iter()
        .zip(weights)
        .fold((0.0, 0.0), |sum, (point, weight)| {
            (
                sum.0 + point.0 as f32 * weight,
                sum.1 + point.1 as f32 * weight,
            )
        });
    (x.round() as i32, y.round() as i32)
}

/// Where most of many bundles are the same size, that size is returned for the legend, and only the others are labelled.
pub(super) fn label(scene: &mut Scene, inks: &Inks) -> usize {
    let mut sizes = BTreeMap::<_, usize>::new();
    scene
        .wires
        .iter()
        .for_each(|wire| *sizes.entry(wire.cables).or_default() += 1);
    let is_banded = scene
        .wires
        .iter()
        .any(|wire| matches!(wire.ends[0], Anchor::Frame(_)));
    let usual = sizes
        .into_iter()
        .find(|&(_, count)| {
            count > if is_banded { 48 } else { 12 } && 2 * count > scene.wires.len()
        })
        .map_or(1, |entry| entry.0);
    let mut taken: Vec<_> = scene
        .cards
        .iter()
        .map(|card| card.rect)
        .chain(scene.captions.iter().map(|caption| caption.rect))
        .collect();
    for wire in scene
        .wires
        .iter()
        .rev()
        .filter(|wire| wire.cables != usual || wire.ink == Ink::Odd)
        .take(MOST_LABELS)
    {
        let rate = wire
            .links
            .first()
            .and_then(|id| link_rate(inks.odd.get(id)?.0));
        let text = match (rate, wire.cables) {
            (Some(rate), 1) => rate.to_string(),
            (Some(rate), count) => format!("{count} at {rate}"),
            (None, count) => format!("×{count}"),
        };
        let (size, ink) = (
            SMALL_SIZE + if is_banded { 4 } else { 1 },
            if rate.is_some() { Ink::Odd } else { Ink::Text },
        );
        let caption = Caption {
            is_tag: true,
            ..Caption::at((0, 0), text, size, ink)
        };
        // Wires cross in the middle, where a label could be any one's.
        let is_alone = matches!(wire.ends[0], Anchor::Frame(_))
            && (wire.curve[0].0 - wire.curve[3].0).abs() < 10
            && wire.curve[3].1 - wire.curve[0].1 < 200;
        let order = [
            if is_alone { 0.5 } else { 0.9 },
            0.8,
            0.1,
            0.2,
            0.7,
            0.3,
            0.5,
            0.6,
            0.4,
        ];
        let mut spots = order.into_iter().map(|t| {
            Rect::centred(
                along(wire.curve, t),
                caption.rect.width + 8,
                caption.rect.height,
            )
        });
        if let Some(rect) =
            spots.find(|spot| !taken.iter().any(|other| other.overlaps(spot.grown(1))))
        {
            taken.push(rect);
            scene.captions.push(Caption { rect, ..caption });
        }
    }
    usual
}
