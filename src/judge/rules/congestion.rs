//! Where back-pressure starts, and where packets are dropped.
//!
//! A port may send only while its peer gives it credit, so one full link stalls the ports that feed
//! it, and they stall others. Only the root of such a congestion tree gets a finding.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde_json::json;

use super::discards::dropping_ports;
use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Fault, Onset, Owner},
        periods::Period,
    },
    model::{
        BackPressure, Cause, CongestedPort, Counter, Discards, End, Guid, LinkRef, Node, PortId,
        PortRef, Rate, ReadPort, Severity, count_of,
    },
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let loads = high_loads(evidence);
    let congestion = Congestion {
        evidence,
        roots: roots_of_back_pressure(evidence, &loads),
        dropping: dropping_ports(evidence),
        loads,
    };
    let ports = congestion.roots.keys().chain(congestion.dropping.keys());
    let mut faults = Vec::new();
    for link in evidence.links_of(ports.copied()) {
        faults.push(congestion.on_link(link));
    }
    faults.extend(congestion.on_busy_ports());
    faults
}

/// The shares of the time for which a port waited for credit, and for which it sent.
#[derive(Clone, Copy)]
struct Load {
    stalled: f64,
    sending: f64,
}

impl Load {
    /// `None` for a port that has been read only once.
    fn of(entry: ReadPort) -> Option<Self> {
        let rates = entry.reading.rates.as_ref()?;
        let sending = match (rates.get(Rate::TransmitBytes), entry.port.data_rate_bps()) {
            (Some(bytes_per_second), Some(bps)) => 8.0 * bytes_per_second / bps as f64,
            _ => 0.0,
        };
        // An adapter also waits whenever its own host sends faster than another one takes it.
        let stalled = rates.get(Rate::Stalled).filter(|_| entry.node.is_switch());
        Some(Self {
            stalled: stalled.unwrap_or(0.0),
            sending,
        })
    }

    /// The share of the time for which it had something to send.
    fn demand(self) -> f64 {
        self.stalled + self.sending
    }
}

type Loads = BTreeMap<PortId, Load>;

/// The loads of the ports that are stalled or busy.
fn high_loads(evidence: &Evidence) -> Loads {
    let settings = evidence.settings;
    let mut loads = Loads::new();
    for entry in evidence.fabric.ports_read() {
        if let Some(load) = Load::of(entry)
            && (load.stalled >= settings.stalled || load.sending >= settings.utilization)
        {
            loads.insert(entry.id(), load);
        }
    }
    loads
}

/// Each port at which back-pressure starts, with the other ports that it holds up.
fn roots_of_back_pressure(evidence: &Evidence, loads: &Loads) -> BTreeMap<PortId, Vec<PortId>> {
    let mut roots = BTreeMap::<PortId, Vec<PortId>>::new();
    for (&id, load) in loads {
        if load.stalled >= evidence.settings.stalled
            && let Some(root) = follow_to_root(evidence, loads, id)
        {
            let held_up = roots.entry(root).or_default();
            if root != id {
                held_up.push(id);
            }
        }
    }
    roots
}

/// A stalled port waits for the switch beyond it, so the cause is that switch's fullest exit, if it
/// has a full one. `None` if a switch on the way was not read.
fn follow_to_root(evidence: &Evidence, loads: &Loads, start: PortId) -> Option<PortId> {
    let topology = &evidence.fabric.topology;
    let mut current = start;
    let mut passed = vec![start.guid];
    while loads[&current].stalled >= evidence.settings.stalled {
        let Some(entrance) = topology.find_port(current)?.port.remote else {
            break;
        };
        if !topology.node(entrance.guid).is_some_and(Node::is_switch) {
            break;
        }
        evidence.fabric.reading(entrance)?;
        passed.push(entrance.guid);
        match fullest_exit(evidence, loads, entrance.guid, &passed) {
            Some(exit) => current = exit,
            None => break,
        }
    }
    Some(current)
}

/// Of that switch's stalled or busy ports, leaving out those that lead back to a node `passed`.
fn fullest_exit(
    evidence: &Evidence,
    loads: &Loads,
    switch: Guid,
    passed: &[Guid],
) -> Option<PortId> {
    let leads_on = |id: PortId| {
        let exit = evidence.fabric.topology.find_port(id);
        let next = exit.and_then(|exit| exit.port.remote);
        next.is_some_and(|next| !passed.contains(&next.guid))
    };
    loads
        .range(every_port_of(switch))
        .filter(|&(&id, _)| leads_on(id))
        .max_by(|(_, a), (_, b)| a.demand().total_cmp(&b.demand()))
        .map(|(&id, _)| id)
}

fn every_port_of(guid: Guid) -> RangeInclusive<PortId> {
    let last = PortId {
        guid,
        port: u8::MAX,
    };
    PortId::whole_node(guid)..=last
}

/// What has been worked out about the ports, from which the findings are made.
struct Congestion<'a> {
    evidence: &'a Evidence<'a>,
    loads: Loads,
    roots: BTreeMap<PortId, Vec<PortId>>,
    dropping: BTreeMap<PortId, Period>,
}

impl Congestion<'_> {
    fn on_link(&self, link: LinkRef) -> Fault {
        let ends = link.ends();
        let held_up: usize = ends
            .iter()
            .filter_map(|end| self.roots.get(&end.id()))
            .map(Vec::len)
            .sum();
        let cause = Cause::Congested {
            ports: ends.iter().filter_map(|&end| self.at(end)).collect(),
            leads_to_switch: link.far.node.is_switch(),
        };
        let fault = Fault::on_link(link, Severity::Warning, cause).with_weight(held_up as f64);
        let bases = ends.iter().flat_map(|end| self.bases_of(end.id()));
        fault.resting_on(bases).with_onset(Onset::OnSecondSweep)
    }

    /// Back-pressure shows best in the port that it stalls most, which may be the root itself.
    fn bases_of(&self, id: PortId) -> impl Iterator<Item = Basis> {
        let stalled = |port: &PortId| self.loads[port].stalled;
        let most_stalled = self.roots.get(&id).and_then(|held_up| {
            let ports = held_up.iter().copied().chain([id]);
            ports.max_by(|a, b| stalled(a).total_cmp(&stalled(b)))
        });
        let of_waiting = most_stalled.map(|port| Basis::Traffic {
            port,
            rising: Counter::XmitWait,
        });
        let is_dropping = self.dropping.contains_key(&id);
        let of_dropping = is_dropping.then_some(Basis::Traffic {
            port: id,
            rising: Counter::XmitDiscards,
        });
        of_waiting.into_iter().chain(of_dropping)
    }

    /// `None` if that port is neither a root nor dropping.
    fn at(&self, end: PortRef) -> Option<CongestedPort> {
        let back_pressure = self.back_pressure_at(end.id());
        let discards = self.discards_at(end.id());
        if back_pressure.is_none() && discards.is_none() {
            return None;
        }
        Some(CongestedPort {
            end: End::at(end),
            back_pressure,
            held_up: self
                .roots
                .get(&end.id())
                .cloned()
                .unwrap_or_default()
                .into(),
            discards,
        })
    }

    fn back_pressure_at(&self, id: PortId) -> Option<BackPressure> {
        let ports_held_up = self.roots.get(&id)?.len();
        let load = self.loads[&id];
        Some(BackPressure {
            sending: load.sending,
            stalled: load.stalled,
            ports_held_up,
        })
    }

    fn discards_at(&self, id: PortId) -> Option<Discards> {
        let period = self.dropping.get(&id)?;
        let details = self.evidence.fabric.measurements.error_details(id);
        let about_discards = details.iter().filter(|detail| detail.kind.is_discard());
        Some(Discards {
            packets: period.rise(Counter::XmitDiscards),
            seconds: period.seconds,
            details: about_discards.copied().collect(),
        })
    }

    /// One note for all the ports that are full and hold nothing up.
    fn on_busy_ports(&self) -> Option<Fault> {
        let utilization = self.evidence.settings.utilization;
        let mut busy = Vec::new();
        for (&id, load) in &self.loads {
            if load.sending >= utilization && !self.roots.contains_key(&id) {
                busy.extend(self.evidence.fabric.topology.find_port(id));
            }
        }
        // Each shard reads other ports, so each has a note of its own.
        let owner = busy.first()?.id();
        let ports = count_of(busy.len(), "port");
        let cause = Cause::with_evidence(
            format!(
                "{ports} at over {:.0}% of the data rate",
                100.0 * utilization
            ),
            "nothing; a full link is no fault",
            json!({"port_count": busy.len(), "utilization": utilization}),
        );
        let ends = busy.into_iter().map(End::at);
        let fault = Fault::on_fabric(self.evidence.topic("busy"), ends, Severity::Info, cause);
        Some(fault.with_owner(Owner::Reader(owner)))
    }
}
