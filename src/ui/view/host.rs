//! One host: its rails side by side, its findings, its jobs and its past.

use std::{path::Path, slice};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    events::{self, EventView},
    finding::FindingList,
    health::Health,
    job::JobLine,
    row::Row,
    sweep::Sweep,
};
use crate::{
    model::{
        Guid, Hardware, JobTable, Judged, Status, Symptom, host_as_argument,
        inventory::{Availability, CableEnd, Details, HostLink, HostRecord},
        plant::{Chosen, Selection},
    },
    query::inventory,
    state::{history::History, read_alterations},
};

#[derive(Debug, Serialize)]
pub(super) struct HostView {
    name: String,
    /// What a command takes for it.
    argument: String,
    state: Availability,
    down_since: Option<Timestamp>,
    status: Option<Status>,
    health: Health,
    /// Why it should get no job.
    unfit: Option<String>,
    /// ibmon keeps jobs off it.
    is_drained: bool,
    unit: Option<usize>,
    rails: Vec<RailView>,
    findings: FindingList,
    /// `None` unless the jobs are known.
    jobs: Option<Vec<JobLine>>,
    /// `None` where no log is kept.
    events: Option<Vec<EventView>>,
}

/// One of its links.
#[derive(Debug, Serialize)]
struct RailView {
    fabric: String,
    adapter: Option<String>,
    lid: Option<u16>,
    rail: Option<usize>,
    /// As the adapter sees it.
    row: Row,
    /// The adapter's end first. It is empty for an adapter that has never had a cable.
    ends: Vec<CableEnd>,
    /// For each of those, the limit that a finding says its effective error rate is over.
    ber_limits: Vec<Option<f64>>,
    /// The same for its module's temperature.
    heat_limits: Vec<Option<f64>>,
    hardware: Option<Hardware>,
}

pub(super) fn host(
    sweeps: &[Sweep],
    history: &History,
    jobs: Option<JobTable>,
    name: &str,
) -> Option<HostView> {
    let judged: Vec<Judged> = sweeps.iter().map(Sweep::judged).collect();
    let chosen_on = |sweep: &Sweep| Chosen::of_hosts(sweep.fabric.plant(), &[name.to_owned()]);
    let selection = Selection {
        of_fabric: sweeps.iter().map(chosen_on).collect(),
        unknown: Vec::new(),
    };
    let details = inventory::show(&judged, &selection, None)
        .with_jobs(jobs)
        .body;
    let record = details.hosts.first()?;

    let evidence = Vec::from_iter(details.findings.iter().map(|it| it.cause.evidence()));
    let mut rails = Vec::new();
    for sweep in sweeps {
        let measures = sweep.measures();
        for link in record
            .links
            .iter()
            .filter(|link| link.fabric == sweep.fabric.name)
        {
            let id = link.port_id();
            rails.extend(
                Row::at(id, &sweep.fabric, &measures)
                    .map(|row| RailView::new(link, row, &details, &evidence)),
            );
        }
    }
    Some(HostView {
        name: record.name.clone(),
        argument: host_as_argument(&record.name).to_owned(),
        state: record.state,
        down_since: record.down_since,
        status: record.status,
        health: Health::of_host(record),
        unfit: record.unfit_in_words(),
        is_drained: sweeps.iter().any(|it| it.fabric.drain.is_holding(name)),
        unit: record.unit,
        rails,
        findings: FindingList::of(&details.findings),
        jobs: details
            .jobs
            .as_ref()
            .map(|jobs| jobs.iter().map(JobLine::new).collect()),
        events: history
            .directory
            .as_deref()
            .and_then(|it| events_of(record, it)),
    })
}

fn events_of(host: &HostRecord, directory: &Path) -> Option<Vec<EventView>> {
    let alterations = read_alterations(directory).ok()?;
    let adapters: Vec<Guid> = host.links.iter().map(|link| link.guid).collect();
    let mut mentions = alterations.mentions_of(slice::from_ref(&host.name));
    mentions.extend(adapters.iter().map(Guid::to_string));
    events::newest(Some(directory), &mentions, |event| {
        let mut nodes = event.ends.iter().filter_map(|end| end.guid);
        nodes.any(|guid| adapters.contains(&guid))
            || alterations.hosts_of(event).contains(&host.name)
    })
}

impl RailView {
    /// `evidence` is that of each of the host's findings.
    fn new(
        link: &HostLink,
        row: Row,
        details: &Details,
        evidence: &[serde_json::Map<String, serde_json::Value>],
    ) -> Self {
        let is_own = |end: &CableEnd| end.guid == link.guid && end.port == link.port;
        let cable = details
            .cables
            .iter()
            .find(|cable| cable.ends.iter().any(is_own));
        let mut ends = cable.map(|cable| cable.ends.to_vec()).unwrap_or_default();
        ends.sort_by_key(|end| !is_own(end));
        let limits_of = |figure: &str| {
            let limit_at = |end: &CableEnd| {
                let mut all = evidence.iter();
                all.find_map(|it| Symptom::limit_in(it, figure, end.port_id()))
            };
            ends.iter().map(limit_at).collect()
        };
        Self {
            fabric: link.fabric.clone(),
            adapter: link.adapter.clone(),
            lid: link.lid,
            rail: link.link.rail,
            row,
            ber_limits: limits_of("effective_ber"),
            heat_limits: limits_of("temperature_c"),
            ends,
            hardware: link.hardware.clone(),
        }
    }
}
