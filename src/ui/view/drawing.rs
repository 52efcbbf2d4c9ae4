//! The live map's layout, and which ports give each of its shapes its colour.
//!
//! The shapes are those of `output::layout`: a card is a switch or a closed chassis, a chip is a
//! host inside the card of its switch, and a wire is a bundle of cables.

use std::sync::Arc;

use super::query::Query;
use crate::{
    model::{
        Fabric, Guid, PortId, PortRef, Topology,
        plant::{Plant, Structure},
    },
    output::layout::{Card, MapOptions, Scene, Wire, lay_out},
};

pub(super) struct Drawing {
    pub scene: Scene,
    /// One for each card, then for each chip, then for each wire.
    pub shapes: Vec<ShapePorts>,
}

/// What a shape stands for on the fabric as it is now.
pub(super) struct ShapePorts {
    /// The ports that colour it, by `Topology::port_index`.
    pub ports: Vec<u32>,
    /// Whether it is drawn only because it was there before.
    pub is_lost: bool,
}

/// What a viewer's map depends on, besides the topology.
#[derive(Clone, PartialEq)]
pub(super) struct Arrangement {
    toggle: String,
    aspect: Option<f32>,
}

impl Arrangement {
    pub fn of(query: &Query) -> Self {
        const NARROWEST: f32 = 0.75;
        const WIDEST: f32 = 3.0;

        let aspect = query.aspect.filter(|aspect| aspect.is_finite());
        Self {
            toggle: query.toggle.clone(),
            aspect: aspect.map(|aspect| aspect.clamp(NARROWEST, WIDEST)),
        }
    }
}

impl Drawing {
    /// `drawn` is the fabric's topology with its lost parts. `toggle` is `Query::toggle`.
    pub fn new(fabric: &Fabric, drawn: &Arc<Topology>, arrangement: &Arrangement) -> Self {
        let drawn_fabric = Fabric::new(fabric.name.clone(), drawn.clone());
        if Arc::ptr_eq(drawn, &fabric.topology) {
            drawn_fabric.plant.get_or_init(|| fabric.plant().clone());
        }
        let mut scene = lay_out(
            &drawn_fabric,
            &map_options(drawn_fabric.plant().structure(), arrangement),
        );

        let topologies = Topologies {
            current: &fabric.topology,
            drawn,
        };
        let mut shapes = Vec::new();
        for card in &mut scene.cards {
            let shape = topologies.ports_of_card(card);
            if shape.is_lost {
                card.detail = "unseen".to_owned();
            }
            shapes.push(shape);
        }
        for chip in scene.cards.iter().flat_map(|card| &card.chips) {
            shapes.push(topologies.ports_of_chip(chip.port));
        }
        for wire in &scene.wires {
            shapes.push(topologies.ports_of_wire(wire));
        }
        Self { scene, shapes }
    }
}

impl Drawing {
    /// The line that stands for the cable at that port. Two switches may have several.
    pub fn wire_with(&self, id: PortId, plant: &Plant) -> Option<&Wire> {
        let ends = [Some(id), plant.peer_of(id)];
        let has_cable = |wire: &&Wire| wire.links.iter().any(|&it| ends.contains(&Some(it)));
        self.scene.wires.iter().find(has_cable)
    }
}

fn map_options(structure: &Structure, arrangement: &Arrangement) -> MapOptions {
    let toggled = arrangement
        .toggle
        .split('.')
        .filter_map(|number| number.parse().ok());
    MapOptions {
        // Collapsed, a fabric that is one director would be one box.
        is_collapsed: structure.chassis.len() > 1,
        toggled: toggled.collect(),
        aspect: arrangement.aspect,
        ..MapOptions::default()
    }
}

/// The shapes come from the drawn topology, but the readings are those of the current one.
struct Topologies<'a> {
    current: &'a Topology,
    drawn: &'a Topology,
}

impl Topologies<'_> {
    fn ports_of_card(&self, card: &Card) -> ShapePorts {
        let nodes = card.guids.iter().filter_map(|&guid| self.drawn.node(guid));
        let ports = nodes
            .flat_map(|node| node.port_refs())
            .filter_map(|end| self.port_that_colours_card(end));
        ShapePorts {
            ports: self.indexes_of(ports),
            is_lost: card.guids.iter().all(|&guid| self.is_lost(guid)),
        }
    }

    /// The links to a lost switch colour that switch, and not its healthy neighbours.
    fn port_that_colours_card(&self, end: PortRef) -> Option<PortId> {
        if self.is_lost(end.node.guid) {
            return end.port.remote;
        }
        let peer = end.port.remote.and_then(|far| self.drawn.node(far.guid));
        if peer.is_some_and(|peer| peer.is_switch() && self.is_lost(peer.guid)) {
            return None;
        }
        Some(end.id())
    }

    fn ports_of_chip(&self, switch_port: PortId) -> ShapePorts {
        ShapePorts {
            ports: self.indexes_of([switch_port]),
            is_lost: !self.is_linked(switch_port),
        }
    }

    fn ports_of_wire(&self, wire: &Wire) -> ShapePorts {
        let near_ends = wire.links.iter().copied();
        let far_ends = wire
            .links
            .iter()
            .filter_map(|&near| self.drawn.find_port(near)?.port.remote);
        ShapePorts {
            ports: self.indexes_of(near_ends.chain(far_ends)),
            is_lost: !wire.links.iter().any(|&near| self.is_linked(near)),
        }
    }

    /// Leaves out the ports that are lost.
    fn indexes_of(&self, ports: impl IntoIterator<Item = PortId>) -> Vec<u32> {
        ports
            .into_iter()
            .filter_map(|id| self.current.port_index(id))
            .map(|index| index as u32)
            .collect()
    }

    fn is_lost(&self, guid: Guid) -> bool {
        self.current.node(guid).is_none()
    }

    fn is_linked(&self, id: PortId) -> bool {
        self.current.link_at(id).is_some()
    }
}
