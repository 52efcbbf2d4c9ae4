//! The live map: its shapes, which are sent once, and their colours, which are sent after each sweep.

use std::sync::Arc;

use serde_json::{Value, json};

use super::wiring::{Health, Measure, Wiring, health_of};
use crate::{
    analysis::Structure,
    model::{Fabric, PortId, Topology},
    output::layout::{MapOptions, Scene, lay_out},
};

pub(super) struct Drawing {
    scene: Scene,
    /// The port indexes of each card, then of each chip, then of each wire.
    members: Vec<Vec<u32>>,
    /// In the same order.
    is_gone: Vec<bool>,
}

impl Drawing {
    pub fn new(fabric: &Fabric, drawn: &Arc<Topology>, toggle: &str) -> Self {
        let toggled = toggle
            .split('.')
            .filter_map(|word| word.parse().ok())
            .collect();
        // A fabric that is one director would be one box.
        let is_collapsed = Structure::new(drawn).chassis.len() > 1;
        let options = MapOptions {
            is_collapsed,
            toggled,
            ..MapOptions::default()
        };
        let mut scene = lay_out(&Fabric::new(fabric.name.clone(), drawn.clone()), &options);

        let topology = &fabric.topology;
        let index = |id: PortId| Some(topology.port_index(id)? as u32);
        let both_ends = |id: PortId| {
            [id].into_iter()
                .chain(drawn.port(id).and_then(|(_, port)| port.remote))
        };
        let is_ghost = |guid| topology.node(guid).is_none();
        let mut members = Vec::<Vec<u32>>::new();
        for card in &mut scene.cards {
            let nodes = card.guids.iter().filter_map(|&guid| drawn.node(guid));
            let ports = nodes.flat_map(|node| {
                node.ports
                    .iter()
                    .map(move |port| (node.port_id(port), port))
            });
            // The links to a switch that is gone colour it, and not its healthy neighbours.
            let ports = ports.filter_map(|(id, port)| {
                match port.remote.and_then(|far| drawn.node(far.guid)) {
                    _ if is_ghost(id.guid) => port.remote,
                    Some(peer) if peer.is_switch() && is_ghost(peer.guid) => None,
                    _ => Some(id),
                }
            });
            members.push(ports.filter_map(index).collect());
            if card.guids.iter().all(|&guid| is_ghost(guid)) {
                card.detail = "not in sight".to_owned();
            }
        }
        let chips = scene.cards.iter().flat_map(|card| &card.chips);
        members.extend(chips.clone().map(|chip| Vec::from_iter(index(chip.port))));
        let wires = scene
            .wires
            .iter()
            .map(|wire| wire.links.iter().flat_map(|&id| both_ends(id)));
        members.extend(wires.map(|ends| ends.filter_map(index).collect()));

        let is_linked = |id: &PortId| topology.link(*id).is_some();
        let is_gone = (scene
            .cards
            .iter()
            .map(|card| card.guids.iter().all(|&guid| is_ghost(guid))))
        .chain(chips.map(|chip| !is_linked(&chip.port)))
        .chain(
            scene
                .wires
                .iter()
                .map(|wire| !wire.links.iter().any(is_linked)),
        )
        .collect();
        Self {
            scene,
            members,
            is_gone,
        }
    }
}

pub(super) fn shapes(Drawing { scene, .. }: &Drawing) -> Value {
    let chips = scene.cards.iter().enumerate().flat_map(|(index, card)| {
        card.chips.iter().map(move |chip| {
            let (rect, node) = (
                card.place_of(chip),
                card.guids.iter().position(|&guid| guid == chip.port.guid),
            );
            json!([
                index,
                node,
                chip.port.port,
                rect.x,
                rect.y,
                rect.width,
                rect.height,
                chip.label
            ])
        })
    });
    let wires = scene.wires.iter().map(|wire| json!({"curve": wire.curve, "cables": wire.cables, "thickness": wire.thickness, "guid": wire.links[0].guid, "port": wire.links[0].port, "ends": wire.ends}));
    let captions = scene.captions.iter().map(|caption| json!({"rect": caption.rect, "text": caption.text, "size": caption.size, "is_tag": caption.is_tag}));
    json!({"frames": scene.frames, "cards": scene.cards, "chips": chips.collect::<Value>(), "wires": wires.collect::<Value>(), "captions": captions.collect::<Value>()})
}

/// For each shape, the worst of its links: a health from 0 to 3, and percentages or -1.
pub(super) fn paint(fabric: &Fabric, wiring: &Wiring, drawing: &Drawing) -> Value {
    let measures = wiring.measure(fabric);
    let mut worst: Vec<_> = drawing
        .members
        .iter()
        .zip(&drawing.is_gone)
        .map(|(ports, &is_gone)| {
            let least = Measure {
                health: if is_gone { Health::Unread } else { Health::Ok },
                ..Measure::default()
            };
            ports
                .iter()
                .map(|&port| measures[port as usize])
                .fold(least, Measure::worse)
        })
        .collect();
    let verdict = fabric.verdict();
    for (finding, end) in verdict.findings.iter().flat_map(|finding| {
        finding
            .ends
            .iter()
            .filter(|end| end.port.is_none())
            .map(move |end| (finding, end))
    }) {
        if let Some(card) = drawing.scene.cards.iter().position(|card| {
            health_of(finding.severity) > Health::Ok
                && card.guids.iter().any(|&guid| Some(guid) == end.guid)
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
