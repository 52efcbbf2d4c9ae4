//! The way in: it answers a query for a view from the last sweeps.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, to_value};

use super::{
    filter::Filter,
    finding::WholeFinding,
    findings, grid, host, job, link, links, lists, map, node,
    query::{Query, ViewName},
    search,
    status::{FabricStatus, JobCounts, MissingHosts, Status, VerdictView},
    sweep::Sweep,
    timeline,
    wiring::Wiring,
};
use crate::{
    model::{
        Fabric, JobTable, Judged, PortId, Verdict,
        inventory::{CableRecord, Rows},
    },
    output::{
        format::{csv, host_name},
        writer::{Latest, LatestReader, Published, Staleness, WriterHealth, verdict_of},
    },
    query::inventory::{self, Listing},
    state::{history::History, jobs::JobBook},
};

/// What the views are made from.
#[derive(Clone)]
pub(crate) struct Sources {
    pub latest: LatestReader,
    pub history: Arc<History>,
    pub jobs: Arc<JobBook>,
    pub writers: Vec<Arc<WriterHealth>>,
    /// Between sweeps.
    pub interval: Duration,
}

pub(crate) struct Views {
    sources: Sources,
    /// By the fabric's name. Each lasts until its topology changes.
    wirings: Arc<Mutex<BTreeMap<String, Arc<Wiring>>>>,
}

impl Views {
    pub fn new(sources: Sources) -> Self {
        Self {
            sources,
            wirings: Arc::default(),
        }
    }

    /// The same views of other sweeps, such as those of one fabric alone.
    pub fn of(&self, latest: Latest) -> Self {
        Self {
            sources: Sources {
                latest: tokio::sync::watch::channel(latest).1,
                ..self.sources.clone()
            },
            wirings: self.wirings.clone(),
        }
    }

    /// `None` if there is no such view, or it is of something that is not known.
    pub fn answer(&self, view: &str, query: &Query) -> Option<Value> {
        let Sources { history, jobs, .. } = &self.sources;
        let sweep = || self.sweep_of(query);
        let judged = self.judged();
        let filter = || self.filter_of(query, &judged);
        let staleness = self.staleness();
        let answer = match view.parse().ok()? {
            ViewName::Status => to_value(self.status()),
            ViewName::Findings => to_value(findings::findings(&judged, &filter(), query)),
            ViewName::Finding => to_value(self.whole_finding(query.finding.as_ref()?)?),
            ViewName::Hosts => to_value(lists::host_list(
                &judged,
                self.running_jobs(),
                &filter(),
                query,
            )),
            ViewName::Jobs => to_value(lists::job_list(
                &judged,
                jobs,
                staleness.as_deref(),
                &filter(),
                query,
            )),
            ViewName::Links => to_value(links::rows(&sweep()?, &filter(), query)),
            ViewName::Bundle => to_value(links::bundle(&sweep()?, query)?),
            ViewName::Grid => to_value(grid::grid(&sweep()?)),
            ViewName::Timeline => to_value(timeline::timeline(
                history.directory.as_deref(),
                &filter(),
                query,
            )),
            ViewName::Host => to_value(host::host(
                &self.sweeps(),
                history,
                self.running_jobs(),
                query.host.as_ref()?,
            )?),
            ViewName::Job => {
                let report = jobs
                    .report(query.job.as_ref()?, staleness.as_deref())
                    .ok()??;
                to_value(job::job(&sweep()?, history, report))
            }
            ViewName::Node => to_value(node::node(&sweep()?, history, query.guid?)?),
            ViewName::Link => to_value(link::link(&sweep()?, history, query.port_id()?)?),
            ViewName::Search => to_value(search::hits(&judged, jobs, &query.filter)),
            ViewName::Map => Ok(map::shapes(&sweep()?, query)),
            ViewName::Silences => to_value(
                &*judged
                    .iter()
                    .find(|it| !it.fabric.is_unreachable())?
                    .verdict
                    .silences,
            ),
            ViewName::Paint => to_value(map::paint(&sweep()?, query)),
        };
        answer.ok()
    }

    /// Writes every row of a list, as it is filtered and sorted, with the columns of `ibmon list`.
    /// `None` if that view is no list.
    pub fn write_csv(
        &self,
        view: &str,
        query: &Query,
        out: &mut dyn Write,
    ) -> Option<io::Result<()>> {
        let judged = self.judged();
        let filter = self.filter_of(query, &judged);
        let rows = match view.parse().ok()? {
            ViewName::Hosts => {
                let rows = lists::matching_hosts(&judged, self.running_jobs(), &filter, query);
                Rows::Hosts(rows.into_iter().map(|row| row.record).collect())
            }
            ViewName::Jobs => Rows::Jobs(
                lists::matching_jobs(
                    &judged,
                    &self.sources.jobs,
                    self.staleness().as_deref(),
                    &filter,
                    query,
                )
                .records,
            ),
            ViewName::Links => cable_records(&self.sweep_of(query)?, &filter, query),
            _ => return None,
        };
        Some(csv::write_rows(&rows, out))
    }

    fn judged(&self) -> Vec<Judged> {
        let latest = self.sources.latest.borrow();
        latest.values().map(Published::judged).collect()
    }

    fn verdict(&self) -> Verdict {
        let latest = self.sources.latest.borrow().clone();
        verdict_of(&latest, self.sources.interval)
    }

    fn staleness(&self) -> Option<String> {
        Staleness::of(&self.sources.latest.borrow(), self.sources.interval)
            .map(|reason| reason.to_string())
    }

    fn running_jobs(&self) -> Option<JobTable> {
        self.sources
            .jobs
            .table_of_running(self.staleness().as_deref())
    }

    /// A job's id may be a LID or a part of a name too, and counts over those.
    fn filter_of(&self, query: &Query, judged: &[Judged]) -> Filter {
        let typed = query.filter.trim();
        let fabrics = judged.iter().map(|each| &*each.fabric);
        if !typed.is_empty()
            && let Ok(Some(report)) = self.sources.jobs.report(typed, None)
        {
            return Filter::of_job(&report.job, fabrics);
        }
        Filter::new(typed, fabrics)
    }

    fn whole_finding(&self, id: &str) -> Option<WholeFinding> {
        let verdict = self.verdict();
        let mut all = verdict.findings.iter().chain(&verdict.silenced);
        all.find(|finding| finding.id == id).map(WholeFinding::new)
    }

    fn sweeps(&self) -> Vec<Sweep> {
        self.judged()
            .into_iter()
            .map(|judged| self.sweep(judged))
            .collect()
    }

    fn sweep_of(&self, query: &Query) -> Option<Sweep> {
        let is_asked = |each: &Judged| {
            query
                .fabric
                .as_ref()
                .is_none_or(|name| *name == each.fabric.name)
        };
        Some(self.sweep(self.judged().into_iter().find(is_asked)?))
    }

    fn sweep(&self, judged: Judged) -> Sweep {
        Sweep {
            wiring: self.wiring_of(&judged.fabric),
            fabric: judged.fabric,
            verdict: judged.verdict,
        }
    }

    fn wiring_of(&self, fabric: &Fabric) -> Arc<Wiring> {
        let mut wirings = self.wirings.lock();
        let wiring = match wirings.remove(&fabric.name) {
            Some(cached) if cached.is_of(fabric) => cached,
            previous => Arc::new(Wiring::new(fabric, previous.as_deref())),
        };
        wirings.insert(fabric.name.clone(), wiring.clone());
        wiring
    }

    fn status(&self) -> Status {
        let latest = self.sources.latest.borrow().clone();
        self.wirings
            .lock()
            .retain(|name, _| latest.contains_key(name) || latest.len() == 1);
        let status_of = |published: &Published| {
            let wiring = self.wiring_of(&published.fabric);
            FabricStatus::new(
                &published.fabric,
                &wiring,
                published.sequence,
                published.at.elapsed(),
            )
        };
        let fabrics: Vec<&Fabric> = latest
            .values()
            .map(|published| &*published.fabric)
            .collect();
        Status {
            host: host_name(),
            interval: self.sources.interval.as_secs_f64(),
            stale: self.staleness(),
            fabrics: latest.values().map(status_of).collect(),
            verdict: VerdictView::new(&verdict_of(&latest, self.sources.interval)),
            missing: MissingHosts::on(&fabrics),
            jobs: self.running_jobs().as_ref().map(JobCounts::new),
            troubles: self.troubles(&fabrics),
        }
    }

    fn troubles(&self, fabrics: &[&Fabric]) -> Vec<String> {
        let mut troubles: Vec<String> = fabrics
            .iter()
            .flat_map(|fabric| fabric.faults.clone())
            .collect();
        troubles.dedup();
        for counts in self.sources.writers.iter().map(|writer| writer.counts()) {
            if counts.is_failing {
                troubles.push(format!(
                    "the writer {} is failing; the daemon's log says why",
                    counts.name
                ));
            }
        }
        troubles.extend(self.sources.jobs.gap());
        troubles
    }
}

fn cable_records(sweep: &Sweep, filter: &Filter, query: &Query) -> Rows {
    let mut rows = inventory::list(&[sweep.judged()], Listing::Cables, None).body;
    if let Rows::Cables(records) = &mut rows {
        let positions: FxHashMap<PortId, usize> = links::all_matching(sweep, filter, query)
            .into_iter()
            .zip(0..)
            .collect();
        let position_of = |record: &CableRecord| {
            let mut ends = record.ends.iter().map(|end| PortId {
                guid: end.guid,
                port: end.port,
            });
            ends.find_map(|id| positions.get(&id).copied())
        };
        records.retain(|record| position_of(record).is_some());
        records.sort_by_cached_key(position_of);
    }
    rows
}
