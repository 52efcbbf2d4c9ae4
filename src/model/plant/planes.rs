//! XDR switches: four chips that are one switch, with a lane of every cable on each.
//!
//! Such a switch goes by its *lead* chip, which has the lowest GUID, and a cable by its lane there.
//! Both ends of a cable have one lane on each *plane*. An adapter shows a port for each.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{
    Guid, Node, Panel, Port, PortId, PortRef, Topology, XDR_DATA_PORTS, switch_name_in,
};

const PLANES: u8 = 4;

#[derive(Clone, Default)]
pub(crate) struct Planes {
    /// For each chip, all those of its switch, by GUID.
    chips_with: FxHashMap<Guid, Arc<[Guid]>>,
}

/// What the chips of one switch have in common. A listing has no system GUIDs.
#[derive(PartialEq, Eq, Hash)]
enum Enclosure<'a> {
    System(Guid),
    Name(&'a str),
}

impl Planes {
    pub fn of(topology: &Topology) -> Self {
        let chips = topology.nodes().iter();
        let chips = chips.filter(|node| node.is_switch() && node.panel() == Some(Panel::Xdr));
        let by_enclosure = chips.filter_map(|chip| Some((enclosure_of(chip)?, chip.guid)));
        let mut chips_with = FxHashMap::default();
        for chips in by_enclosure.into_group_map().into_values() {
            if (2..=PLANES.into()).contains(&chips.len()) {
                let chips: Arc<[Guid]> = chips.into();
                chips_with.extend(chips.iter().map(|&guid| (guid, chips.clone())));
            }
        }
        Self { chips_with }
    }

    pub fn is_empty(&self) -> bool {
        self.chips_with.is_empty()
    }

    /// The GUID that the switch of this chip goes by. Any other node goes by its own.
    pub fn switch_of(&self, guid: Guid) -> Guid {
        self.chips_with.get(&guid).map_or(guid, |chips| chips[0])
    }

    pub fn is_further_chip(&self, guid: Guid) -> bool {
        self.switch_of(guid) != guid
    }

    /// All the chips of that switch, or else the node alone.
    pub fn chips_of(&self, guid: Guid) -> Vec<Guid> {
        self.chips_with
            .get(&guid)
            .map_or(vec![guid], |it| it.to_vec())
    }

    /// Whether these are two chips of one switch, whose link is no cable.
    pub fn are_one_switch(&self, first: Guid, second: Guid) -> bool {
        first != second && self.switch_of(first) == self.switch_of(second)
    }

    /// The ports that this end of a cable should have a lane in, the lead first. It is the port
    /// alone unless it has planes.
    pub fn lanes_at(&self, topology: &Topology, id: PortId) -> Vec<PortId> {
        if self.is_empty() || id.port > XDR_DATA_PORTS {
            return vec![id];
        }
        if let Some(chips) = self.chips_with.get(&id.guid) {
            return chips.iter().map(|&guid| PortId { guid, ..id }).collect();
        }
        let Some(adapter) = topology.node(id.guid).filter(|_| id.port > 0) else {
            return vec![id];
        };
        let first = id.port - (id.port - 1) % PLANES;
        let last = adapter
            .port_count
            .unwrap_or(u8::MAX)
            .min(first + PLANES - 1);
        let lanes = (first..=last).map(|port| PortId { port, ..id });
        let peers = lanes.clone().filter_map(|it| adapter.port(it.port)?.remote);
        let on_chips = peers.filter(|peer| self.chips_with.contains_key(&peer.guid));
        let cables = on_chips.map(|peer| (self.switch_of(peer.guid), peer.port));
        if !adapter.is_switch() && cables.dedup().count() == 1 && id.port <= last {
            lanes.collect()
        } else {
            vec![id]
        }
    }

    /// The port that this end of a cable goes by. Port 0 stands for its whole node.
    pub fn lead_of(&self, topology: &Topology, id: PortId) -> PortId {
        if self.is_empty() {
            return id;
        }
        self.lanes_at(topology, id)[0]
    }

    /// The topology as its users see it, with each cable once, between lead ports. The further
    /// chips keep their places, so that the nodes' indexes hold, but have no ports.
    pub fn fold(&self, topology: &Arc<Topology>) -> Arc<Topology> {
        if self.is_empty() {
            return topology.clone();
        }
        let mut ports = FxHashMap::<Guid, BTreeMap<u8, Port>>::default();
        for lane in topology.all_ports() {
            if let Some((lead, port)) = self.as_lead(topology, lane) {
                let of_node = ports.entry(lead.guid).or_default();
                let known = of_node.get(&lead.port);
                if known.is_none_or(|known| rank(&port) < rank(known)) {
                    of_node.insert(lead.port, port);
                }
            }
        }
        let folded = |node: &Node| Node {
            ports: Vec::from_iter(ports.remove(&node.guid).unwrap_or_default().into_values()),
            ..node.clone()
        };
        Arc::new(Topology::new(topology.nodes().iter().map(folded).collect()))
    }

    /// `None` for the service ports of a further chip, which the lead has no room for.
    fn as_lead(&self, topology: &Topology, lane: PortRef) -> Option<(PortId, Port)> {
        let lead = self.lead_of(topology, lane.id());
        let remote = lane.port.remote.map(|id| self.lead_of(topology, id));
        let is_folded_away = |id: &PortId| {
            self.is_further_chip(id.guid) || self.are_one_switch(id.guid, lane.node.guid)
        };
        let port = match remote.filter(is_folded_away) {
            Some(_) => Port::default(),
            None => Port {
                remote,
                ..lane.port.clone()
            },
        };
        let number = lead.port;
        (!self.is_further_chip(lead.guid)).then_some((lead, Port { number, ..port }))
    }
}

/// The lowest stands for its cable: one that is linked, and of those the slowest.
fn rank(lane: &Port) -> impl Ord {
    (
        lane.remote.is_none(),
        lane.is_restored(),
        lane.data_rate_bps(),
    )
}

fn enclosure_of(chip: &Node) -> Option<Enclosure<'_>> {
    match chip.system_guid.filter(|guid| guid.get() != 0) {
        Some(guid) => Some(Enclosure::System(guid)),
        None => switch_name_in(chip.description.as_deref()?).map(Enclosure::Name),
    }
}
