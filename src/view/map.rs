//! The live map: its shapes, which are sent once, and their colours, which are sent after each sweep.

use serde_json::{Value, json};

use super::wiring::{Health, Measure, Wiring, health_of};
use crate::{
    analysis::Structure,
    layout::{MapOptions, Scene, lay_out},
    model::{Fabric, PortId},
};

pub(super) struct Drawing {
    scene: Scene,
    /// The port indexes of each card, then of each chip, then of each wire.
    members: Vec<Vec<u32>>,
}

impl Drawing {
    pub fn new(fabric: &Fabric, toggle: &str) -> Self {
        let (topology, toggled) = (
            &fabric.topology,
            toggle.split('.').filter_map(|word| word.parse().ok()).collect::<Vec<usize>>(),
        );
        // A fabric that is one director would be one box.
        let count = Structure::new(topology).chassis.len();
        let scene =
            lay_out(fabric, &MapOptions { is_collapsed: count > 1, toggled, ..MapOptions::default() });
        let indexes = |ids: &mut dyn Iterator<Item = PortId>| {
            ids.filter_map(|id| Some(topology.port_index(id)? as u32)).collect()
        };
        let cards = scene.cards.iter().map(|card| {
            let nodes = card.guids.iter().filter_map(|&guid| topology.node(guid));
            indexes(&mut nodes.flat_map(|node| node.ports.iter().map(|port| node.port_id(port))))
        });
        let chips =
            scene.cards.iter().flat_map(|card| &card.chips).map(|chip| indexes(&mut [chip.port].into_iter()));
        let members = cards
            .chain(chips)
            .chain(scene.wires.iter().map(|wire| indexes(&mut wire.links.iter().copied())))
            .collect();
        Self { scene, members }
    }
}

pub(super) fn shapes(Drawing { scene, .. }: &Drawing) -> Value {
    let chips = scene.cards.iter().enumerate().flat_map(|(index, card)| {
        card.chips.iter().map(move |chip| {
            let (rect, node) =
                (card.place_of(chip), card.guids.iter().position(|&guid| guid == chip.port.guid));
            json!([index, node, chip.port.port, rect.x, rect.y, rect.width, rect.height, chip.label])
        })
    });
    let wires = scene.wires.iter().map(|wire| json!({"curve": wire.curve, "cables": wire.cables, "thickness": wire.thickness, "guid": wire.links[0].guid, "port": wire.links[0].port}));
    let captions = scene.captions.iter().map(|caption| json!({"rect": caption.rect, "text": caption.text, "size": caption.size, "is_tag": caption.is_tag}));
    json!({"frames": scene.frames, "cards": scene.cards, "chips": chips.collect::<Value>(), "wires": wires.collect::<Value>(), "captions": captions.collect::<Value>()})
}

/// For each shape, the worst of its links: a health from 0 to 3, and percentages or -1.
pub(super) fn paint(fabric: &Fabric, wiring: &Wiring, drawing: &Drawing) -> Value {
    let measures = wiring.measure(fabric);
    let mut worst: Vec<_> = drawing
        .members
        .iter()
        .map(|ports| {
            ports.iter().map(|&port| measures[port as usize]).fold(Measure::default(), Measure::worse)
        })
        .collect();
    let verdict = fabric.verdict();
    for (finding, end) in verdict.findings.iter().flat_map(|finding| {
        finding.ends.iter().filter(|end| end.port.is_none()).map(move |end| (finding, end))
    }) {
        if let Some(card) = drawing.scene.cards.iter().position(|card| {
            health_of(finding.severity) > Health::Ok && card.guids.iter().any(|&guid| Some(guid) == end.guid)
        }) {
            worst[card].health = worst[card].health.max(health_of(finding.severity));
        }
    }
    let percents = |share: fn(&Measure) -> Option<f32>| {
        worst
            .iter()
            .map(|measure| share(measure).map_or(-1, |share| (100.0 * share).min(100.0) as i8))
            .collect::<Vec<_>>()
    };
    let health: Vec<_> = worst.iter().map(|measure| measure.health as u8).collect();
    json!({"wiring": wiring.id, "health": health, "utilization": percents(|measure| measure.utilization), "congestion": percents(|measure| measure.stalled)})
}
