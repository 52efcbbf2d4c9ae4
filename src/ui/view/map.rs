//! The live map's two views: its shapes, which are sent once for each topology, and their paint,
//! which is sent after each sweep.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    drawing::ShapePorts,
    health::Health,
    measure::{Measure, measure_past},
    period::Past,
    query::Query,
    sweep::Sweep,
};
use crate::{
    model::Verdict,
    output::layout::{Caption, Card, Wire},
};

/// Stands for a share that is not known.
const UNKNOWN_PERCENT: i8 = -1;

/// What colours the shapes. Each list has the cards, then the chips, then the wires, and gives each
/// shape the worst value of its links.
#[derive(Debug, Serialize)]
pub(super) struct Paint {
    /// The `Wiring::id` of the shapes that it fits.
    wiring: String,
    /// A `Health` as a number.
    health: Vec<u8>,
    /// In percent.
    utilization: Vec<i8>,
    /// The share of time stalled, in percent.
    congestion: Vec<i8>,
}

pub(super) fn shapes(sweep: &Sweep, query: &Query) -> Value {
    let drawing = sweep.drawing(query);
    let scene = &drawing.scene;
    json!({
        "frames": scene.frames,
        "cards": scene.cards,
        "chips": chips_json(&scene.cards),
        "wires": scene.wires.iter().map(wire_json).collect::<Value>(),
        "captions": scene.captions.iter().map(caption_json).collect::<Value>(),
    })
}

/// There is a chip for each host, so each is an array, which is far shorter than an object.
/// `PackedChip` in `web/page/api.js` names its items.
fn chips_json(cards: &[Card]) -> Value {
    let mut chips = Vec::new();
    for (card_index, card) in cards.iter().enumerate() {
        for chip in &card.chips {
            let switch_index = card.guids.iter().position(|&guid| guid == chip.port.guid);
            let rect = card.place_of(chip);
            chips.push(json!([
                card_index,
                switch_index,
                chip.port.port,
                rect.x,
                rect.y,
                rect.width,
                rect.height,
                chip.label,
                chip.port_label
            ]));
        }
    }
    Value::Array(chips)
}

fn wire_json(wire: &Wire) -> Value {
    // A click on the wire leads here.
    let first_link = wire.links[0];
    json!({
        "curve": wire.curve,
        "cables": wire.cables,
        "thickness": wire.thickness,
        "guid": first_link.guid,
        "port": first_link.port,
        "ends": wire.ends,
    })
}

fn caption_json(caption: &Caption) -> Value {
    json!({
        "rect": caption.rect,
        "text": caption.text,
        "size": caption.size,
        "is_tag": caption.is_tag,
    })
}

pub(super) fn paint(sweep: &Sweep, past: Option<&Past>, query: &Query) -> Paint {
    let drawing = sweep.drawing(query);
    let verdict = past.map_or(&*sweep.verdict, |past| &past.verdict);
    let port_measures = match past {
        Some(_) => measure_past(&sweep.fabric, verdict),
        None => sweep.measures(),
    };
    let mut shapes: Vec<Measure> = drawing
        .shapes
        .iter()
        .map(|shape| worst_of(shape, &port_measures))
        .collect();
    let cards = &drawing.scene.cards;
    mark_faulty_nodes(&mut shapes[..cards.len()], cards, verdict);
    Paint {
        wiring: sweep.wiring.id.clone(),
        health: shapes.iter().map(|shape| shape.health as u8).collect(),
        utilization: shapes
            .iter()
            .map(|shape| percent(shape.utilization))
            .collect(),
        congestion: shapes.iter().map(|shape| percent(shape.stalled)).collect(),
    }
}

fn worst_of(shape: &ShapePorts, port_measures: &[Measure]) -> Measure {
    let mut worst = Measure::default();
    if shape.is_lost {
        worst.health = Health::Unread;
    }
    for &port in &shape.ports {
        worst = worst.worse(port_measures[port as usize]);
    }
    worst
}

/// A finding about a whole node is in no port's measure, so it colours that node's card directly.
fn mark_faulty_nodes(card_measures: &mut [Measure], cards: &[Card], verdict: &Verdict) {
    for finding in &verdict.findings {
        let health = Health::from(finding.severity);
        if health == Health::Ok {
            continue;
        }
        let whole_nodes = finding.ends.iter().filter(|end| end.port.is_none());
        for guid in whole_nodes.filter_map(|end| end.guid) {
            if let Some(index) = cards.iter().position(|card| card.guids.contains(&guid)) {
                card_measures[index].health.worsen_to(health);
            }
        }
    }
}

fn percent(share: Option<f32>) -> i8 {
    match share {
        Some(share) => (100.0 * share).min(100.0) as i8,
        None => UNKNOWN_PERCENT,
    }
}
