//! The past of a fabric that comes without one, as far as its last rates and lost peers tell it.
//!
//! Other tools' files are like that, and so is a snapshot that was taken with no state.

use std::{collections::BTreeMap, sync::Arc};

use crate::model::{
    Counter, Fabric, Fall, GapKind, ManagerPast, Past, PortId, PortPast, ReadPort, Tally, Time,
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
        time,
        // A port that missed a sweep goes further back than the fabric was watched.
        watched_since: readings
            .filter_map(|reading| reading.compared_with())
            .max()
            .unwrap_or(time),
        is_first_look: true,
        ports: port_pasts(fabric),
        missing: fabric.plant().missing().clone(),
        managers: silent
            .map(|gap| ManagerPast {
                silent_since: Some(time),
                ..ManagerPast::new(gap.guid)
            })
            .collect(),
        ..Past::default()
    }
}

fn port_pasts(fabric: &Fabric) -> BTreeMap<PortId, Arc<PortPast>> {
    let mut ports = BTreeMap::new();
    for entry in fabric.ports_read() {
        let past = PortPast {
            errors: Vec::from_iter(Tally::of(entry.reading)),
            falls: Vec::from_iter(fall_at(fabric, entry)),
            ..PortPast::default()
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
    let with_restart = rates.any(|rates| rates.was_cleared);
    Some(Fall {
        returned: Some(until),
        with_restart,
        // No switch starts within a window.
        with_host_restart: with_restart,
        ..Fall::new(
            entry.reading.compared_with()?,
            until,
            u32::try_from(count).unwrap_or(u32::MAX),
        )
    })
}
