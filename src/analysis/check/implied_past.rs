//! The past of a fabric that comes without one, as far as its last rates and lost peers tell it.
//!
//! Snapshots of the first release are like that, and so are other tools' files.

use std::{collections::BTreeMap, sync::Arc};

use crate::model::{
    Counter, Fabric, Fall, GapKind, Guid, ManagerPast, MissingLink, MissingNode, Past, PortId,
    PortPast, ReadPort, Tally, Time,
};

pub(super) fn implied_past(fabric: &Fabric) -> Past {
    let readings = fabric.ports_read().map(|entry| entry.reading);
    let times = readings
        .clone()
        .map(|reading| reading.time)
        .chain(fabric.time);
    let time = times.max().map(Time::new).unwrap_or_default();
    let silent = fabric
        .gaps
        .iter()
        .filter(|gap| gap.what == GapKind::SubnetManager);
    Past {
        planned_work: Default::default(),
        time,
        // A port that missed a sweep goes further back than the fabric was watched.
        watched_since: readings
            .filter_map(|reading| reading.compared_with())
            .max()
            .unwrap_or(time),
        is_first_look: true,
        ports: port_pasts(fabric),
        missing: missing_nodes(fabric).into(),
        managers: silent
            .map(|gap| ManagerPast {
                silent_since: Some(time),
                ..ManagerPast::new(gap.guid)
            })
            .collect(),
        trouble: None,
    }
}

fn port_pasts(fabric: &Fabric) -> BTreeMap<PortId, Arc<PortPast>> {
    let mut ports = BTreeMap::new();
    for entry in fabric.ports_read() {
        let past = PortPast {
            errors: Vec::from_iter(Tally::of(entry.reading)),
            falls: Vec::from_iter(fall_at(fabric, entry)),
            uncounted_falls: 0,
        };
        if !past.is_empty() {
            ports.insert(entry.id(), Arc::new(past));
        }
    }
    ports
}

/// Either end may have counted it.
fn fall_at(fabric: &Fabric, entry: ReadPort) -> Option<Fall> {
    let far = entry.port.remote.and_then(|id| fabric.reading(id));
    let readings = [Some(entry.reading), far].into_iter().flatten();
    let mut rates = readings.filter_map(|reading| reading.rates.as_deref());
    let count = rates
        .clone()
        .map(|rates| rates.rise(Counter::LinkDowned))
        .max()?;
    if count == 0 {
        return None;
    }
    let until = Time::new(entry.reading.time);
    Some(Fall {
        returned: Some(until),
        with_restart: rates.any(|rates| rates.was_cleared),
        ..Fall::new(
            entry.reading.compared_with()?,
            until,
            u32::try_from(count).unwrap_or(u32::MAX),
        )
    })
}

/// Only those next to a node that is there. What they hide is unknown.
fn missing_nodes(fabric: &Fabric) -> Vec<MissingNode> {
    let mut missing = BTreeMap::<Guid, MissingNode>::new();
    for near in fabric.topology.all_ports() {
        if let Some(peer) = &near.port.last_remote
            && fabric.topology.find_port(peer.id).is_none()
        {
            let node = missing.entry(peer.id.guid).or_insert_with(|| MissingNode {
                guid: peer.id.guid,
                name: peer.name.clone(),
                is_switch: peer.is_switch,
                links: Vec::new(),
            });
            node.links.push(MissingLink::new(peer.id.port, near.id()));
        }
    }
    missing.into_values().collect()
}
