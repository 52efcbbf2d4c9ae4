//! Turning the answer to a probe into a link, unless two devices claim one GUID.

use super::notes::Notes;
use crate::{
    mad::{NodeInfo, Route, engine::Order},
    model::{Failure, GapCause, Guid, PortId},
};

/// A probe that has completed.
pub(super) struct Probe {
    /// The port that it left by.
    pub near: PortId,
    pub arrival: Result<Arrival, Failure>,
}

/// Who answered a NodeInfo, and over which route.
pub(super) struct Arrival {
    pub info: NodeInfo,
    pub route: Route,
}

pub(super) fn on_probe(notes: &mut Notes, probe: Probe, orders: &mut Vec<Order>) {
    let has_timed_out = matches!(probe.arrival, Err(Failure::TimedOut));
    let linked = match probe.arrival {
        // The far end has found the link already.
        Err(Failure::Withdrawn) => Ok(()),
        Err(failure) => Err(failure.into()),
        // No cable leads to port 0.
        Ok(arrival) if arrival.info.arrival_port == 0 => Err(Failure::Malformed.into()),
        Ok(arrival) => link(notes, probe.near, arrival, orders),
    };
    if let Err(cause) = linked {
        notes.unlinked.insert(probe.near, cause);
    }
    if !has_timed_out {
        for held in notes.probe_limit.on_answered(probe.near) {
            notes.probe(held.visit, held.port, orders);
        }
    }
}

fn link(
    notes: &mut Notes,
    near: PortId,
    arrival: Arrival,
    orders: &mut Vec<Order>,
) -> Result<(), GapCause> {
    let Arrival { info, route } = arrival;
    let far = PortId {
        guid: info.guid,
        port: info.arrival_port,
    };
    match notes.remote(near) {
        None => {}
        Some(known) if known == far => return Ok(()),
        Some(_) => {
            // Some port's probe named this one as its far end, but had reached another device.
            mark_duplicate(notes, near.guid, orders);
            if notes.remote(near).is_some() {
                return Err(GapCause::DuplicateGuid(near.guid));
            }
        }
    }

    match notes.node_index(info.guid) {
        None if notes.is_full() => return Err(GapCause::TooManyNodes),
        None => notes.add_node(info, route, orders),
        Some(index) => {
            let known = &notes.nodes[index];
            let is_far_port_taken = far == near || notes.remote(far).is_some();
            if known.has_duplicate_guid || !is_same_model(&known.info, &info) || is_far_port_taken {
                mark_duplicate(notes, info.guid, orders);
                return Err(GapCause::DuplicateGuid(info.guid));
            }
            if notes.port(far).is_none() {
                notes.add_visit(index, info, route, orders);
            }
        }
    }
    notes.set_remote(near, Some(far));
    notes.set_remote(far, Some(near));
    Ok(())
}

fn is_same_model(a: &NodeInfo, b: &NodeInfo) -> bool {
    a.kind == b.kind && a.port_count == b.port_count && a.device_id == b.device_id
}

/// A probe that arrives at this GUID may have reached either device. So a switch keeps only the
/// link that it was found by, and finds the others itself.
fn mark_duplicate(notes: &mut Notes, guid: Guid, orders: &mut Vec<Order>) {
    let Some(index) = notes.node_index(guid) else {
        return;
    };
    let found = &mut notes.nodes[index];
    if found.has_duplicate_guid {
        return;
    }
    found.has_duplicate_guid = true;
    if !found.node.is_switch() {
        return;
    }

    let first_visit = found.first_visit;
    let mut former_peers = Vec::new();
    for port in &mut found.node.ports {
        if port.number != found.info.arrival_port {
            former_peers.extend(port.remote.take());
        }
    }
    for peer in former_peers {
        notes.set_remote(peer, None);
        notes.unlinked.insert(peer, GapCause::DuplicateGuid(guid));
    }
    notes.probe_unlinked_ports(first_visit, orders);
}
