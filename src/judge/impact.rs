//! Whom some faults touch, and which hosts their finding names.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    evidence::Evidence,
    fault::{Extent, Fault},
};
use crate::model::{
    Cause, End, Guid, Impact, PortId, Severity, Subject, compare_names,
    plant::{Passage, Plant},
};

pub(super) fn impact_of<'a>(
    evidence: &Evidence,
    faults: impl Iterator<Item = &'a Fault>,
) -> Impact {
    let plant = evidence.plant;
    let mut impact = Impact::default();
    let mut are_all_falls = true;
    for fault in faults {
        match fault.cause {
            Cause::Bounced { period, .. } => {
                impact.last_fall = impact.last_fall.max(Some(period.until))
            }
            _ => are_all_falls = false,
        }
        match &fault.extent {
            Extent::Ends | Extent::Examples => add_places(plant, fault, &mut impact),
            Extent::Everywhere => impact.is_everywhere |= fault.severity > Severity::Info,
            Extent::Nowhere => {}
            Extent::Trunks => add_trunks(plant, fault, &mut impact),
            Extent::Outage => add_outage(evidence, fault, &mut impact),
            Extent::Absent(hosts) => {
                add_places(plant, fault, &mut impact);
                impact.hosts.extend(hosts.iter().cloned());
            }
        }
        for root in fault.cause.congested_ports() {
            let beyond = root.end.port_id().and_then(|port| plant.peer_of(port));
            let source = beyond.filter(|_| root.back_pressure.is_some());
            let source = source.and_then(|port| plant.host_of(port.guid));
            impact.sources.extend(source.map(str::to_owned));
            let stalled = root.held_up.iter().filter_map(|&port| plant.trunk_at(port));
            impact.held_up.extend(stalled);
        }
    }
    impact.last_fall.take_if(|_| !are_all_falls);
    impact
}

/// A fault of some cables may name their switch too, whose other hosts it spares.
fn add_places(plant: &Plant, fault: &Fault, impact: &mut Impact) {
    let is_of_cables = matches!(fault.subject, Subject::Cable(_));
    for place in fault.places() {
        if !(is_of_cables && place.port == 0 && plant.is_switch(place.guid)) {
            impact.add(plant, place);
        }
    }
}

fn add_trunks(plant: &Plant, fault: &Fault, impact: &mut Impact) {
    let switches = fault.places().map(|place| place.guid);
    match fault.subject {
        // It lacks cables to each of the others.
        Subject::Node(near) if fault.ends.len() > 1 => {
            let trunks = switches.skip(1).map(|far| Passage::trunk(near, far));
            impact.passages.extend(trunks);
        }
        _ => {
            let switches = switches.filter(|&guid| plant.is_switch(guid));
            impact.passages.extend(switches.map(Passage::Switch));
            impact
                .ports
                .extend(fault.ends.iter().filter_map(End::port_id));
        }
    }
}

fn add_outage(evidence: &Evidence, fault: &Fault, impact: &mut Impact) {
    let Subject::Node(switch) = fault.subject else {
        return;
    };
    if impact.nodes.contains(&switch) {
        return;
    }
    let switches = match evidence.outage_at(switch) {
        Some(outage) => outage.switches.iter().map(|node| node.guid).collect(),
        None => vec![switch],
    };
    for guid in switches {
        impact.add(evidence.plant, PortId::whole_node(guid));
        for cable in evidence.plant.cables_of(guid) {
            impact.add(evidence.plant, cable.ends[0]);
        }
    }
}

/// The hosts that a finding lists: those whose own cables, adapters or leaves are at fault. If there
/// are none, they are the hosts on the switches at its ends, which lose bandwidth. One about the
/// whole fabric lists only the hosts among its examples.
pub(super) fn named_hosts<'a>(
    evidence: &Evidence,
    faults: impl Iterator<Item = &'a Fault> + Clone,
    impact: &Impact,
) -> Box<[String]> {
    let plant = evidence.plant;
    let nodes = || {
        faults
            .clone()
            .flat_map(Fault::places)
            .map(|place| place.guid)
    };
    let is_of_fabric = faults.clone().all(|fault| {
        matches!(
            fault.extent,
            Extent::Examples | Extent::Everywhere | Extent::Nowhere
        )
    });
    let hosts: BTreeSet<&str> = if is_of_fabric {
        nodes().filter_map(|guid| plant.host_of(guid)).collect()
    } else if impact.hosts.is_empty() && !impact.passages.is_empty() {
        let switches: BTreeSet<Guid> = nodes().collect();
        let hosts = switches.into_iter().flat_map(|guid| plant.hosts_on(guid));
        hosts.collect()
    } else {
        impact.hosts.iter().map(String::as_str).collect()
    };
    let in_order = hosts.into_iter().sorted_by(|a, b| compare_names(a, b));
    in_order.map(str::to_owned).collect()
}
