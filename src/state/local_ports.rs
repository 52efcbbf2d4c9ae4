//! Remembering this host's own ports: which fabric each leads to, and which have been lost.

use std::{collections::BTreeMap, time::SystemTime};

use super::{
    State, log_events,
    memory::{LocalPortRecord, Memory},
};
use crate::model::{Change, End, Event, PortId, Source, Time};

/// Where a port was cabled to when it last had a link.
pub(crate) struct LastCable {
    pub peer: PortId,
    /// The name that the peer is remembered under.
    pub fabric: Option<String>,
}

/// How one of this host's ports on a fabric is doing.
pub(crate) struct PortReport<'a> {
    pub fabric: &'a str,
    pub source: &'a Source,
    pub id: PortId,
    /// Why it cannot be used, as the rest of a sentence that starts with its name.
    pub problem: Option<String>,
}

impl State {
    /// It goes by the links, which the state of every release has.
    pub fn last_cable(&self, id: PortId) -> Option<LastCable> {
        let peer = self.memory.links.get(&id)?.peer;
        let node = self.memory.nodes.get(&peer.guid);
        let fabric = node.and_then(|node| node.fabric.clone());
        Some(LastCable { peer, fabric })
    }

    /// The ports that this host has had on any fabric.
    pub fn local_ports(&self) -> BTreeMap<Source, PortId> {
        let records = self.memory.fabrics.values();
        let ports = records.flat_map(|record| &record.local_ports);
        ports.map(|port| (port.source.clone(), port.id())).collect()
    }

    /// Stores what has changed, with an event for each port that is newly lost or back.
    pub fn follow_local_ports(&mut self, reports: &[PortReport], now: SystemTime) {
        if self.directory().is_none() {
            return;
        }
        let mut has_changed = false;
        for report in reports {
            let record = LocalPortRecord {
                source: report.source.clone(),
                node_guid: report.id.guid,
                is_lost: report.problem.is_some(),
            };
            let known = self.memory.fabrics.get(report.fabric);
            if known.is_some_and(|fabric| fabric.local_ports.contains(&record)) {
                continue;
            }
            has_changed = true;
            let earlier = take_records_of(&mut self.memory, &record);
            if record.is_lost != earlier.iter().any(|earlier| earlier.is_lost) {
                let event = Event::new(Time::new(now), change_of(&self.memory, report));
                let events = [event.logged(report.fabric)];
                log_events(&events);
                self.add_events(&events);
            }
            let fabric = self.memory.fabrics.entry(report.fabric.to_owned());
            fabric.or_default().local_ports.push(record);
        }
        if has_changed {
            self.memory.unsaved.has_fabrics = true;
            // The next sweep reports a failure.
            self.save().ok();
        }
    }
}

/// A port may have been moved to another fabric, and its adapter renamed or replaced.
fn take_records_of(memory: &mut Memory, port: &LocalPortRecord) -> Vec<LocalPortRecord> {
    let is_same = |other: &mut LocalPortRecord| {
        other.source == port.source || (other.id() == port.id() && port.node_guid.get() != 0)
    };
    let fabrics = memory.fabrics.values_mut();
    fabrics
        .flat_map(|fabric| fabric.local_ports.extract_if(.., is_same))
        .collect()
}

fn change_of(memory: &Memory, report: &PortReport) -> Change {
    let source = report.source.clone();
    let ends = ends_of_link(memory, report.id).unwrap_or_default();
    match report.problem.clone() {
        Some(reason) => Change::LocalPortLost {
            source,
            ends,
            reason,
        },
        None => Change::LocalPortBack { source, ends },
    }
}

/// The far end comes first, since it is the one on a switch.
fn ends_of_link(memory: &Memory, own: PortId) -> Option<Vec<End>> {
    let end_at = |id: PortId| {
        memory
            .nodes
            .contains_key(&id.guid)
            .then(|| memory.end_at(id))
    };
    let peer = memory.links.get(&own)?.peer;
    Some(vec![end_at(peer)?, end_at(own)?])
}
