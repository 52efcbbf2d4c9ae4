//! Whom a finding or an event touches. It is worked out once, and every question goes by it.

use std::collections::BTreeSet;

use crate::model::{
    End, Exposure, Guid, PortId,
    plant::{Passage, Plant},
};

#[derive(Debug, Clone, Default, PartialEq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Impact {
    /// It bears on every host, as a missing subnet manager does.
    pub is_everywhere: bool,
    /// Both ends of the cables at fault, and the ports at fault that have none.
    pub ports: BTreeSet<PortId>,
    /// The switches and adapters that are at fault as a whole.
    pub nodes: BTreeSet<Guid>,
    /// The hosts that have the fault on a cable, an adapter or a leaf of their own.
    pub hosts: BTreeSet<String>,
    /// What other hosts' traffic may cross.
    pub passages: BTreeSet<Passage>,
    /// Of congestion: the hosts that it starts at, and the trunks that it stalls.
    pub sources: BTreeSet<String>,
    pub held_up: BTreeSet<Passage>,
    /// Of falls alone: when the last was seen. They do not touch a job that has started since.
    pub last_fall: Option<jiff::Timestamp>,
}

impl Impact {
    /// Of trouble at those ports and nodes.
    pub fn at(plant: &Plant, ends: &[End]) -> Self {
        let mut impact = Self::default();
        for place in ends.iter().filter_map(End::place) {
            impact.add(plant, place);
        }
        impact
    }

    /// A finding names the hosts whose own it is, or else those on the switches of its trunks.
    pub fn exposure_of_named_hosts(&self) -> Option<Exposure> {
        if self.hosts.is_empty() {
            (!self.passages.is_empty()).then_some(Exposure::MayCross)
        } else {
            Some(Exposure::Own)
        }
    }

    /// Port 0 stands for its whole node.
    pub fn add(&mut self, plant: &Plant, place: PortId) {
        self.add_host(plant.host_of(place.guid));
        if place.port == 0 {
            return self.add_node(plant, place.guid);
        }
        for lane in plant.lanes_at(place) {
            self.ports.insert(lane);
            if let Some(peer) = plant.peer_of(lane) {
                self.ports.insert(peer);
                self.add_host(plant.host_of(peer.guid));
            }
            self.passages.extend(plant.trunk_at(lane));
        }
    }

    fn add_node(&mut self, plant: &Plant, guid: Guid) {
        if self.nodes.insert(guid) && plant.is_switch(guid) {
            self.passages.insert(Passage::Switch(guid));
            self.hosts.extend(plant.hosts_on(guid).map(str::to_owned));
        }
    }

    fn add_host(&mut self, host: Option<&str>) {
        if let Some(host) = host.filter(|&host| !self.hosts.contains(host)) {
            self.hosts.insert(host.to_owned());
        }
    }
}
