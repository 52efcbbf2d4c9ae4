//! Entering each fall into the chronicle, with what explains it as far as its own sweep can tell.

use std::cell::LazyCell;

use super::{
    entry::Entry,
    memory::{Memory, NewFall},
};
use crate::model::{
    CheckKind, Fabric, Fall, FallCause, Guid, LoggedFall, Period, PlannedWork, PortId,
    plant::{Cable, Chosen, Directory, Plant, Presence},
};

pub(super) fn log_new_falls(memory: &mut Memory, fabric: &Fabric, silences: &[PlannedWork]) {
    let directory = LazyCell::new(|| Directory::of([fabric]));
    let sites = LazyCell::new(|| {
        let site_of = |work: &PlannedWork| Chosen::of_work(work, fabric, &directory);
        silences.iter().map(site_of).collect::<Vec<_>>()
    });
    for NewFall { mut ends, fall } in std::mem::take(&mut memory.new_falls) {
        ends.sort_by_key(|&id| (!memory.is_switch(id.guid), id));
        let period = Period {
            since: fall.from.timestamp(),
            until: fall.until.timestamp(),
        };
        let covering = silences.iter().enumerate().find(|(index, work)| {
            let checks = [
                CheckKind::LinkBounced,
                CheckKind::LinkFlapping,
                CheckKind::LinkLost,
            ];
            checks.iter().any(|check| work.covers(check, period.since))
                && sites[*index].ports.contains(&ends[0])
        });
        let fall = Box::new(LoggedFall {
            ends: ends.map(|id| memory.end_at(id)),
            period,
            times: fall.count,
            cause: cause_of(memory, fabric.plant(), ends, &fall),
            silence: covering.map(|(_, work)| work.silence()),
            renewed: None,
        });
        let fabric = fabric.name.clone();
        memory.unsaved.entries.push(Entry::Fell { fabric, fall });
    }
}

/// A restart may show only once the device is read again, which has an entry of its own.
fn cause_of(memory: &Memory, plant: &Plant, ends: [PortId; 2], fall: &Fall) -> FallCause {
    let past = memory.pasts.get(&ends[0]);
    let mut falls = past.iter().flat_map(|past| &past.falls);
    if let Some(known) = falls.find(|it| it.until == fall.until && it.with_restart) {
        FallCause::of_restart(known.with_host_restart)
    } else if past.is_some_and(|past| past.may_predate_renewal(fall.from)) {
        FallCause::Repair
    } else if ends.iter().any(|end| has_lost_all_links(plant, end.guid)) {
        FallCause::WholeNode
    } else {
        FallCause::Unexplained
    }
}

/// With only one link, a host that is off cannot be told from a cable that has failed.
fn has_lost_all_links(plant: &Plant, guid: Guid) -> bool {
    let cables: Vec<Cable> = match plant.host_of(guid).and_then(|it| plant.host_named(it)) {
        Some(host) => plant.cables_of_host(host).collect(),
        None => plant.cables_of(guid).collect(),
    };
    cables.len() > 1 && cables.iter().all(|it| it.presence != Presence::Linked)
}
