//! One job: its verdict, its past, and where it is on the map.

use serde::Serialize;

use super::{
    events::{self, EventView},
    finding::FindingList,
    health::Health,
    sweep::Sweep,
};
use crate::{
    model::{Guid, JobId, JobRecord, JobReport, LoggedEvent, Status, fold_host_list},
    query::Scope,
    state::history::History,
};

#[derive(Debug, Serialize)]
pub(super) struct JobView {
    record: JobRecord,
    health: Health,
    /// Why it cannot be called ok.
    error: Option<String>,
    host_list: String,
    /// Its id means the last run alone, which may have had other hosts.
    is_last_run: bool,
    findings: FindingList,
    earlier: FindingList,
    /// `None` where no log is kept.
    events: Option<Vec<EventView>>,
    /// The switch ports of its hosts, on the fabric that is shown.
    places: Vec<SwitchPort>,
}

#[derive(Debug, Serialize)]
struct SwitchPort {
    guid: Guid,
    port: u8,
}

/// A job in a host's panel.
#[derive(Debug, Serialize)]
pub(super) struct JobLine {
    id: JobId,
    user: String,
    name: String,
    status: Status,
    health: Health,
    host_count: usize,
}

impl JobLine {
    pub fn new(record: &JobRecord) -> Self {
        Self {
            id: record.job.id.clone(),
            user: record.job.user.clone(),
            name: record.job.name.clone(),
            status: record.status,
            health: Health::of_status(Some(record.status)),
            host_count: record.job.hosts.len(),
        }
    }
}

pub(super) fn job(sweep: &Sweep, history: &History, report: JobReport) -> JobView {
    let JobReport {
        verdict,
        job: record,
        earlier,
        runs,
    } = report;
    let plant = sweep.fabric.plant();
    let hosts = record
        .fabric_hosts
        .iter()
        .filter_map(|name| plant.host_named(name));
    let scope = Scope::of_hosts(plant, hosts);
    let places = scope.cables().iter().map(|cable| SwitchPort {
        guid: cable.ends[1].guid,
        port: cable.ends[1].port,
    });
    let mentions = [LoggedEvent::mention_of(&record.job.id)];
    JobView {
        health: Health::of_status(Some(record.status)),
        host_list: fold_host_list(record.job.hosts.iter().map(String::as_str)),
        is_last_run: runs
            .iter()
            .all(|run| run.run == 1 || run.start <= record.job.start),
        findings: FindingList::of(verdict.all_findings()),
        error: verdict.error,
        earlier: FindingList::of(&earlier),
        events: events::newest(history.directory.as_deref(), &mentions, |event| {
            event.touches(&record.job)
        }),
        places: places.collect(),
        record,
    }
}
