//! Switches that went missing for one reason, as the rest of the fabric sees them.

use std::{collections::BTreeSet, time::Duration};

use itertools::Itertools;

use super::fault::{Extent, Fault, Owner};
use crate::model::{
    Cause, End, Fabric, Guid, Hidden, MissingNode, Past, Port, PortRef, Severity, Time, outages,
    plant::{Plant, Presence},
};

pub(super) struct Outage<'a> {
    pub switches: Vec<&'a MissingNode>,
    /// The ports in reach that led to them. There is at least one.
    pub entrances: Vec<Entrance<'a>>,
    /// The adapters that were cabled to them.
    adapters: Vec<&'a MissingNode>,
    pub hidden: Hidden,
    /// That of the entrances, with the lanes of an XDR cable as one.
    pub cable_count: usize,
    is_of_one_switch: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Entrance<'a> {
    pub near: PortRef<'a>,
    pub switch: &'a MissingNode,
}

impl<'a> Outage<'a> {
    pub fn all(fabric: &'a Fabric, past: &'a Past) -> Vec<Self> {
        let all = outages(&past.missing)
            .into_iter()
            .map(|switches| Self::new(fabric, past, switches));
        all.filter(|outage| !outage.entrances.is_empty()).collect()
    }

    fn new(fabric: &'a Fabric, past: &'a Past, switches: Vec<&'a MissingNode>) -> Self {
        let mut entrances = Vec::new();
        let mut adapters = Vec::new();
        for &switch in &switches {
            for link in &switch.links {
                match fabric.topology.find_port(link.peer()) {
                    Some(near) => entrances.push(Entrance { near, switch }),
                    None => adapters.extend(
                        past.missing_node(link.peer_guid)
                            .filter(|node| !node.is_switch),
                    ),
                }
            }
        }
        entrances.sort_by_key(|entrance| entrance.near.id());
        let plant = fabric.plant();
        let cables = entrances.iter().map(|it| plant.lead_of(it.near.id()));
        let mut entered = entrances
            .iter()
            .map(|it| plant.planes().switch_of(it.switch.guid));
        Self {
            cable_count: cables.unique().count(),
            is_of_one_switch: entered.all_equal(),
            hidden: count_hidden(plant, &switches),
            switches,
            entrances,
            adapters,
        }
    }

    /// Whether a link to it is up, so that it may be running and only not answer.
    pub fn is_silent(&self) -> bool {
        let mut ports = self.entrances.iter().map(|entrance| entrance.near.port);
        ports.clone().any(Port::is_up) || !ports.any(Port::is_down)
    }

    /// The one missing switch that all the entrances lead to, if they do.
    pub fn only_switch(&self) -> Option<&'a MissingNode> {
        self.is_of_one_switch.then_some(self.entrances[0].switch)
    }

    pub fn hides(&self, guid: Guid) -> bool {
        self.switches
            .iter()
            .chain(&self.adapters)
            .any(|node| node.guid == guid)
    }

    /// Since the last of its links went down.
    pub fn down_for(&self, past: &Past) -> Duration {
        let down = self
            .entrances
            .iter()
            .filter(|entrance| entrance.near.port.is_down());
        let times = down.map(|entrance| down_for(entrance.near, past));
        times.min().unwrap_or_default()
    }

    /// One for each switch that a port in reach led to. Of the others, nothing is known.
    pub fn faults(&self, severity: Severity, cause: Cause) -> Vec<Fault> {
        // The switch may be in no shard any more, so the shard of a neighbour reports it.
        let owner = Owner::AnyOfGroup(self.entrances[0].near.id());
        let switches = self.entrances.iter().map(|entrance| entrance.switch);
        let fault_of = |switch: &MissingNode| {
            let entrances = self
                .entrances
                .iter()
                .filter(|it| it.switch.guid == switch.guid);
            let near_ends = entrances.map(|entrance| End::at(entrance.near));
            let ends = [switch.end()].into_iter().chain(near_ends).collect();
            Fault::on_ends(ends, severity, cause.clone())
                .with_extent(Extent::Outage)
                .with_owner(owner)
                .with_weight(self.hidden.hosts as f64)
        };
        switches
            .unique_by(|switch| switch.guid)
            .map(fault_of)
            .collect()
    }

    pub fn has_entrance_to(&self, switch: Guid) -> bool {
        self.entrances.iter().any(|it| it.switch.guid == switch)
    }
}

fn count_hidden(plant: &Plant, switches: &[&MissingNode]) -> Hidden {
    let hosts = switches
        .iter()
        .flat_map(|switch| plant.hosts_on(switch.guid));
    let hosts: BTreeSet<&str> = hosts.collect();
    let in_reach = hosts
        .iter()
        .filter_map(|name| plant.host_named(name))
        .filter(|host| {
            let mut cables = plant.cables_of_host(host);
            cables.any(|cable| cable.presence == Presence::Linked)
        });
    Hidden {
        switches: switches
            .iter()
            .unique_by(|it| plant.planes().switch_of(it.guid))
            .count(),
        hosts: hosts.len(),
        hosts_in_reach: in_reach.count(),
    }
}

/// Zero if the loss of that port's link is new, or its time is unknown.
pub(super) fn down_for(near: PortRef, past: &Past) -> Duration {
    let since = near.port.lost_peer().and_then(|peer| peer.since);
    since
        .map(|since| past.time.since(Time::new(since)))
        .unwrap_or_default()
}
