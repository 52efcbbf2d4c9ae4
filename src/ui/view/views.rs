//! The way in: it answers a query for a view from the last sweeps.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, to_value};

use super::{
    audit,
    filter::{Filter, as_job_id},
    finding::WholeFinding,
    findings,
    findings::Findings,
    grid, host, job, link, links, lists,
    lists::HostRow,
    map, node,
    orders::Orders,
    period::Past,
    query::{Query, ViewName},
    record, repairs,
    saved_list::SavedList,
    search,
    status::{FabricStatus, JobCounts, MissingHosts, Status, VerdictView, Zone},
    sweep::Sweep,
    timeline,
    wiring::Wiring,
};
use crate::{
    model::{
        Fabric, JobReport, JobTable, Judged, Period, Verdict,
        inventory::{Answer, Rows},
    },
    output::{
        format::{csv, host_name},
        writer::{Latest, LatestReader, Published, Staleness, WriterHealth, verdict_of},
    },
    query::inventory::{self, Listing},
    state::{
        CablingCache,
        history::History,
        jobs::{JobBook, RunChoice},
    },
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
    orders: Arc<Orders>,
    pub cabling: Arc<CablingCache>,
}

impl Views {
    pub fn new(sources: Sources) -> Self {
        Self {
            sources,
            wirings: Arc::default(),
            orders: Arc::default(),
            cabling: Arc::default(),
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
            orders: self.orders.clone(),
            cabling: self.cabling.clone(),
        }
    }

    /// `None` if there is no such view, or it is of something that is not known.
    pub fn answer(&self, view: &str, query: &Query) -> Option<Value> {
        let Sources { history, jobs, .. } = &self.sources;
        let sweep = || self.sweep_of(query);
        let judged = self.judged();
        let filter = || self.filter_of(query, &judged);
        let directory = history.directory.as_deref();
        let past = || Past::asked_by(query, directory);
        let orders = &self.orders;
        let answer = match view.parse().ok()? {
            ViewName::Status => to_value(self.status()),
            ViewName::Period => to_value(past()?.view()),
            ViewName::Findings => to_value(self.findings(&judged, query)),
            ViewName::Finding => {
                let verdict = past().map_or_else(|| self.verdict(), |past| past.verdict);
                to_value(whole_finding(&verdict, query.finding.as_ref()?)?)
            }
            ViewName::Hosts => {
                let rows = self.matching_hosts(&judged, &filter(), query);
                to_value(lists::page_of(rows, query, Some(orders), Vec::new()))
            }
            ViewName::Jobs => {
                let table = self.matching_jobs(&judged, &filter(), query);
                to_value(lists::job_list(table, query, orders))
            }
            ViewName::AffectedHosts => {
                to_value(lists::affected_hosts(&judged, &past()?, &filter(), query))
            }
            ViewName::AffectedCables => to_value(lists::affected_cables(
                &sweep()?.fabric,
                &past()?,
                &filter(),
                query,
            )),
            ViewName::Repairs => to_value(repairs::repairs(
                &self.work_list(&judged),
                &filter(),
                query,
            )?),
            ViewName::Audit => to_value(audit::audit(&judged, &query.filter, self.staleness())),
            ViewName::Cable => to_value(record::record(directory, query.serial.as_ref()?)?),
            ViewName::Links => to_value(links::rows(&sweep()?, &filter(), query, orders)),
            ViewName::Bundle => to_value(links::bundle(&sweep()?, query)?),
            ViewName::Grid => to_value(grid::grid(&sweep()?)),
            ViewName::Timeline => to_value(timeline::timeline(directory, &filter(), query)),
            ViewName::Host => to_value(host::host(
                &self.sweeps(),
                history,
                self.running_jobs(),
                query.host.as_ref()?,
            )?),
            ViewName::Job => to_value(job::job(&sweep()?, history, self.job_report(query)?)),
            ViewName::Node => to_value(node::node(&sweep()?, history, query.guid?)?),
            ViewName::Link => to_value(link::link(&sweep()?, history, query)?),
            ViewName::Search => to_value(search::hits(&judged, jobs, directory, &query.filter)),
            ViewName::Map => Ok(map::shapes(&sweep()?, query)),
            ViewName::Silences => to_value(
                &*judged
                    .iter()
                    .find(|it| !it.fabric.is_unreachable())?
                    .verdict
                    .silences,
            ),
            ViewName::Paint => to_value(map::paint(&sweep()?, past().as_ref(), query)),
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
        let list = match view.parse().ok()? {
            ViewName::Hosts => SavedList::of_hosts(self.matching_hosts(&judged, &filter, query)),
            ViewName::Jobs => SavedList::of(Rows::Jobs(
                self.matching_jobs(&judged, &filter, query).records,
            )),
            ViewName::Links => SavedList::of_cables(&self.sweep_of(query)?, &filter, query)?,
            ViewName::Repairs => SavedList::of(self.work_list(&judged).body),
            _ => return None,
        };
        Some(csv::write_rows_with(&list.rows, &list.figures, out))
    }

    fn work_list(&self, judged: &[Judged]) -> Answer<Rows> {
        inventory::list(judged, Listing::Repairs, None).with_jobs(self.running_jobs())
    }

    fn findings(&self, judged: &[Judged], query: &Query) -> Findings {
        let Sources { history, jobs, .. } = &self.sources;
        let filter = self.filter_of(query, judged);
        let directory = history.directory.as_deref();
        // A job had its hosts for only a part of the period, and other hosts in other runs.
        let of_job = filter
            .job()
            .and_then(|id| Past::of_job(query, directory, &self.cabling, jobs, id));
        match of_job {
            Some(past) => findings::findings(judged, Some(&past), &Filter::default(), query),
            None => findings::findings(
                judged,
                Past::asked_by(query, directory).as_ref(),
                &filter,
                query,
            ),
        }
    }

    fn matching_hosts(&self, judged: &[Judged], filter: &Filter, query: &Query) -> Vec<HostRow> {
        lists::matching_hosts(judged, self.running_jobs(), filter, query)
    }

    fn matching_jobs(&self, judged: &[Judged], filter: &Filter, query: &Query) -> JobTable {
        let staleness = self.staleness();
        lists::matching_jobs(
            judged,
            &self.sources.jobs,
            staleness.as_deref(),
            filter,
            query,
        )
    }

    fn job_report(&self, query: &Query) -> Option<JobReport> {
        let started = query
            .started
            .and_then(|it| Timestamp::from_millisecond(it).ok());
        let choice = started.map_or(RunChoice::Last, |since| {
            let until = since.checked_add(Duration::from_millis(1)).unwrap_or(since);
            RunChoice::LastIn(Period { since, until })
        });
        let staleness = self.staleness();
        let book = &self.sources.jobs;
        book.report_on_run(query.job.as_ref()?, choice, staleness.as_deref())
            .ok()?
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

    /// A job's id may be a part of a name too, and counts over that.
    fn filter_of(&self, query: &Query, judged: &[Judged]) -> Filter {
        let typed = query.filter.trim();
        let fabrics = judged.iter().map(|each| &*each.fabric);
        if !typed.is_empty()
            && let Ok(Some(report)) = self.sources.jobs.report(as_job_id(typed), None)
        {
            return Filter::of_job(&report.job, fabrics);
        }
        Filter::new(typed, fabrics)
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
            zone: Zone::of_system(),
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

fn whole_finding(verdict: &Verdict, id: &str) -> Option<WholeFinding> {
    let mut all = verdict.all_findings();
    all.find(|finding| finding.id == id).map(WholeFinding::new)
}
