//! The search: hosts, switches, cables and jobs, on all fabrics.

use std::{collections::BTreeMap, path::Path, slice};

use itertools::Itertools;
use serde::Serialize;

use super::{
    filter::{Filter, as_job_id, as_what, is_number},
    node::describe_node,
    record::{RecordView, record},
    target::Target,
};
use crate::{
    model::{
        Fabric, Guid, JobRecord, Judged, PortId, adapter_name, compare_names, count_of, local_time,
        plant::Directory,
    },
    state::jobs::{JobBook, JobQuery},
};

const MAX_HITS: usize = 12;
/// Fewer letters would be found in most serials.
const SHORTEST_SERIAL_PART: usize = 4;

#[derive(Debug, Default, Serialize)]
pub(super) struct Hits {
    hits: Vec<Hit>,
    /// How many more there are, by the tab that lists them.
    more: BTreeMap<Tab, usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    Hosts,
    Links,
    Jobs,
}

#[derive(Debug, Serialize)]
struct Hit {
    title: String,
    facts: String,
    target: Target,
}

/// What the text names exactly is first, then what holds it, and then what has it for a LID.
pub(super) fn hits(
    judged: &[Judged],
    book: &JobBook,
    directory: Option<&Path>,
    typed: &str,
) -> Hits {
    let word = as_job_id(typed.trim()).to_owned();
    if word.is_empty() {
        return Hits::default();
    }
    let fabrics: Vec<&Fabric> = judged.iter().map(|each| &*each.fabric).collect();
    let part = Filter::of_text(&word);
    let query = JobQuery {
        words: slice::from_ref(&word),
        ..JobQuery::default()
    };
    let mut jobs = book.table(&query).unwrap_or_default().records;
    jobs.extend(book.ended_holding(&word).unwrap_or_default());

    let answering = jobs.iter().filter(|record| record.job.answers_to(&word));
    let mut exact: Vec<Hit> = answering.map(Hit::job).collect();
    let mut by_lid = Vec::new();
    for hit in named(&fabrics, &as_what(&word)) {
        if is_number(&word) && !part.is_part_of(&hit.title) {
            let title = format!("LID {}: {}", word.trim_start_matches('0'), hit.title);
            by_lid.push(Hit { title, ..hit });
        } else {
            exact.push(hit);
        }
    }
    exact.extend(record(directory, &word).map(Hit::record));

    let mut holding = Vec::new();
    for fabric in &fabrics {
        holding.extend(nodes_holding(fabric, &part));
        if word.len() >= SHORTEST_SERIAL_PART {
            holding.extend(serials_holding(fabric, &part));
        }
    }
    let is_in_job = |record: &&JobRecord| part.is_in_job(&record.job);
    holding.extend(jobs.iter().filter(is_in_job).map(Hit::job));
    let start = word.to_lowercase();
    holding.sort_by_cached_key(|hit| {
        (
            !hit.title.to_lowercase().starts_with(&start),
            hit.title.len(),
            hit.title.clone(),
        )
    });

    let all = exact.into_iter().chain(holding);
    let mut all = all.unique_by(|hit| hit.target.clone());
    let room = MAX_HITS.saturating_sub(by_lid.len());
    let hits = all.by_ref().take(room).chain(by_lid).collect();
    let mut more = BTreeMap::new();
    for hit in all {
        *more.entry(hit.tab()).or_default() += 1;
    }
    Hits { hits, more }
}

/// What a command would take it to mean.
fn named(fabrics: &[&Fabric], word: &String) -> Vec<Hit> {
    let Ok(selection) = Directory::of(fabrics.iter().copied()).select(slice::from_ref(word)) else {
        return Vec::new();
    };
    let mut hits = Vec::new();
    for (fabric, chosen) in fabrics.iter().zip(&selection.of_fabric) {
        let nodes = chosen.whole_nodes.iter();
        hits.extend(nodes.filter_map(|&guid| Hit::node(fabric, guid)));
        let by_number = chosen
            .ports
            .iter()
            .filter(|id| !chosen.whole_nodes.contains(&id.guid));
        hits.extend(by_number.filter_map(|&id| Hit::port(fabric, id, describe_node(fabric, id))));
    }
    hits.sort_by(|a, b| compare_names(&a.title, &b.title));
    hits
}

fn nodes_holding(fabric: &Fabric, part: &Filter) -> Vec<Hit> {
    let present = fabric
        .topology
        .nodes()
        .iter()
        .filter(|node| !node.is_sharp());
    let present = present.map(|node| (node.guid, node.label()));
    let missing = fabric
        .missing_nodes()
        .iter()
        .map(|node| (node.guid, node.name.as_str()));
    let holding = present
        .chain(missing)
        .filter(|&(guid, name)| part.is_part_of(name) || part.is_part_of_guid(guid));
    holding
        .filter_map(|(guid, _)| Hit::node(fabric, guid))
        .collect()
}

fn serials_holding(fabric: &Fabric, part: &Filter) -> Vec<Hit> {
    let measurements = &fabric.measurements;
    let mut hits = Vec::new();
    for node in fabric.topology.nodes() {
        let serial = measurements
            .hardware(node.guid)
            .and_then(|hardware| hardware.serial.as_deref());
        if let Some(serial) = serial.filter(|serial| part.is_part_of(serial)) {
            hits.extend(Hit::node(fabric, node.guid).map(|hit| Hit {
                facts: format!("serial {serial}"),
                ..hit
            }));
        }
        for id in node.port_refs().map(|end| end.id()) {
            let serial = measurements
                .module(id)
                .and_then(|module| module.serial.as_deref());
            if let Some(serial) = serial.filter(|serial| part.is_part_of(serial)) {
                hits.extend(Hit::port(fabric, id, format!("cable {serial}")));
            }
        }
    }
    hits
}

impl Hit {
    fn tab(&self) -> Tab {
        match self.target {
            Target { host: Some(_), .. } => Tab::Hosts,
            Target { job: Some(_), .. } => Tab::Jobs,
            _ => Tab::Links,
        }
    }

    fn record(record: RecordView) -> Self {
        Self {
            title: format!("the record of {}", record.serial),
            facts: record.title,
            target: Target {
                serial: Some(record.serial),
                ..Target::default()
            },
        }
    }

    /// An adapter leads to its host.
    fn node(fabric: &Fabric, guid: Guid) -> Option<Self> {
        let guid = fabric.plant().planes().switch_of(guid);
        let first_port = *fabric.plant().ports_of(guid).first()?;
        let end = fabric.plant().end_at(PortId::whole_node(guid));
        let facts = format!("{} on {}", describe_node(fabric, first_port), fabric.name);
        Some(match fabric.plant().host_of(guid) {
            Some(host) => Self {
                target: Target {
                    fabric: Some(fabric.name.clone()),
                    ..Target::host(host)
                },
                title: host.to_owned(),
                facts: match adapter_name(&end.name) {
                    "" => facts,
                    adapter => format!("{adapter}: {facts}"),
                },
            },
            None => Self {
                target: Target::at(&fabric.name, &end)?,
                title: end.name,
                facts,
            },
        })
    }

    fn port(fabric: &Fabric, id: PortId, facts: String) -> Option<Self> {
        let end = fabric.plant().end_at(fabric.plant().lead_of(id));
        Some(Self {
            title: end.to_string(),
            facts,
            target: Target::at(&fabric.name, &end)?,
        })
    }

    fn job(record: &JobRecord) -> Self {
        let job = &record.job;
        let start = job.start.map(|it| format!(", from {}", local_time(it)));
        Self {
            title: format!("job {} {}", job.id, job.name),
            facts: format!(
                "{}, {}, {}{}",
                job.user,
                record.state,
                count_of(job.hosts.len(), "host"),
                start.unwrap_or_default()
            ),
            target: Target::run(record),
        }
    }
}
