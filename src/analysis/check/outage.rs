//! Switches that went missing for one reason, as the rest of the fabric sees them.

use std::{collections::BTreeSet, time::Duration};

use itertools::Itertools;

use super::draft::{Draft, Subject};
use crate::model::{
    Cause, End, Guid, Hidden, MissingNode, Past, Port, PortId, PortRef, Severity, Time, Topology,
    outages,
};

pub(super) struct Outage<'a> {
    pub switches: Vec<&'a MissingNode>,
    /// The ports in reach that led to them. There is at least one.
    pub entrances: Vec<Entrance<'a>>,
    /// The adapters that were cabled to them.
    adapters: Vec<&'a MissingNode>,
}

#[derive(Clone, Copy)]
pub(super) struct Entrance<'a> {
    pub near: PortRef<'a>,
    pub switch: &'a MissingNode,
}

impl<'a> Outage<'a> {
    pub fn all(topology: &'a Topology, past: &'a Past) -> Vec<Self> {
        let all = outages(&past.missing)
            .into_iter()
            .map(|switches| Self::new(topology, past, switches));
        all.filter(|outage| !outage.entrances.is_empty()).collect()
    }

    fn new(topology: &'a Topology, past: &'a Past, switches: Vec<&'a MissingNode>) -> Self {
        let mut entrances = Vec::new();
        let mut adapters = Vec::new();
        for &switch in &switches {
            for link in &switch.links {
                match topology.find_port(link.peer()) {
                    Some(near) => entrances.push(Entrance { near, switch }),
                    None => adapters.extend(
                        past.missing_node(link.peer_guid)
                            .filter(|node| !node.is_switch),
                    ),
                }
            }
        }
        entrances.sort_by_key(|entrance| entrance.near.id());
        Self {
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
        let is_one = self
            .entrances
            .iter()
            .map(|entrance| entrance.switch.guid)
            .all_equal();
        is_one.then_some(self.entrances[0].switch)
    }

    pub fn hides(&self, guid: Guid) -> bool {
        self.switches
            .iter()
            .chain(&self.adapters)
            .any(|node| node.guid == guid)
    }

    pub fn hidden(&self) -> Hidden {
        let hosts: BTreeSet<String> = self
            .adapters
            .iter()
            .filter_map(|adapter| adapter.host())
            .collect();
        Hidden {
            switches: self.switches.len(),
            hosts: hosts.len(),
        }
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

    /// It is about the switch, or where there are several, about the first switch before them.
    pub fn draft(&self, severity: Severity, cause: Cause) -> Draft {
        let first = self.entrances[0].near.id();
        let near_ends = self.entrances.iter().map(|entrance| End::at(entrance.near));
        let mut draft = match self.only_switch() {
            Some(switch) => Draft::on_ends(
                [switch.end()].into_iter().chain(near_ends).collect(),
                severity,
                cause,
            ),
            None => Draft {
                subject: Subject::Beyond(first.guid),
                ..Draft::on_ends(near_ends.collect(), severity, cause)
            },
        };
        draft
            .nodes
            .extend(self.adapters.iter().map(|adapter| adapter.guid));
        draft.absent_ports = self.ports();
        // The switch may be in no shard any more, so the shard of a neighbour reports it.
        draft.with_owner(Some(first))
    }

    /// Both ends of each of its links.
    fn ports(&self) -> Vec<PortId> {
        let mut ports = Vec::new();
        for switch in &self.switches {
            for &link in &switch.links {
                ports.extend([switch.port_id(link), link.peer()]);
            }
        }
        ports
    }
}

/// Zero if the loss of that port's link is new, or its time is unknown.
pub(super) fn down_for(near: PortRef, past: &Past) -> Duration {
    let since = near.port.lost_peer().and_then(|peer| peer.since);
    since
        .map(|since| past.time.since(Time::new(since)))
        .unwrap_or_default()
}
