//! Where each job runs on one fabric, and so which jobs a finding or an event touches.

use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::host_names::{HostNames, RenameRule};
use crate::{
    model::{
        EventKind, Fabric, Finding, Group, Host, Impact, Job, LoggedEvent, Severity, TouchedJobs,
    },
    query::scope::{Scope, severity_for_own_host},
};

/// A job is an index into `jobs`.
pub(crate) struct Placement<'a> {
    pub(super) fabric: &'a Fabric,
    pub jobs: Vec<PlacedJob<'a>>,
    jobs_on: FxHashMap<&'a str, Vec<usize>>,
}

pub(crate) struct PlacedJob<'a> {
    pub job: Arc<Job>,
    /// Under the fabric's names.
    pub(super) hosts: Vec<&'a str>,
    pub(super) unmatched: Vec<String>,
    pub(super) scope: Scope<'a>,
}

impl PlacedJob<'_> {
    pub(super) fn was_there_for(&self, impact: &Impact) -> bool {
        impact
            .last_fall
            .is_none_or(|time| self.job.start <= Some(time))
    }
}

impl<'a> Placement<'a> {
    pub fn new(fabric: &'a Fabric, jobs: &[Arc<Job>], rules: &[RenameRule]) -> Self {
        let plant = fabric.plant();
        let names = HostNames::new(plant.hosts().all().iter().map(|it| it.name.as_str()), rules);
        let mut placement = Self {
            fabric,
            jobs: Vec::with_capacity(jobs.len()),
            jobs_on: FxHashMap::default(),
        };
        for (index, job) in jobs.iter().enumerate() {
            let mut matched = Vec::new();
            let mut unmatched = Vec::new();
            for name in &job.hosts {
                match names.find(name) {
                    found if found.is_empty() => unmatched.push(name.clone()),
                    found => matched.extend(found),
                }
            }
            let hosts = matched.into_iter().unique();
            let hosts: Vec<_> = hosts.filter_map(|name| plant.host_named(name)).collect();
            for host in &hosts {
                placement.jobs_on.entry(&host.name).or_default().push(index);
            }
            placement.jobs.push(PlacedJob {
                job: job.clone(),
                hosts: hosts.iter().map(|host| host.name.as_str()).collect(),
                unmatched,
                scope: Scope::of_hosts(plant, hosts),
            });
        }
        placement.join_heterogeneous_parts();
        placement
    }

    fn join_heterogeneous_parts(&mut self) {
        let plant = self.fabric.plant();
        let mut hosts_of = FxHashMap::<String, Vec<&Host>>::default();
        for placed in &self.jobs {
            if let Some(parent) = placed.job.heterogeneous_parent() {
                let hosts = placed
                    .hosts
                    .iter()
                    .filter_map(|name| plant.host_named(name));
                hosts_of.entry(parent.to_owned()).or_default().extend(hosts);
            }
        }
        let with_partners = |placed: PlacedJob<'a>| match placed.job.heterogeneous_parent() {
            Some(parent) => PlacedJob {
                scope: placed.scope.with_partners(&hosts_of[parent]),
                ..placed
            },
            None => placed,
        };
        self.jobs = std::mem::take(&mut self.jobs)
            .into_iter()
            .map(with_partners)
            .collect();
    }

    /// The hosts that run a job, each with the start of its oldest.
    pub fn busy_since(&self) -> FxHashMap<String, Timestamp> {
        let start_of = |&index: &usize| self.jobs[index].job.start.unwrap_or_default();
        let entry_of = |(host, jobs): (&&str, &Vec<usize>)| {
            Some(((*host).to_owned(), jobs.iter().map(start_of).min()?))
        };
        self.jobs_on.iter().filter_map(entry_of).collect()
    }

    pub fn jobs_on(&self, host: &str) -> &[usize] {
        self.jobs_on.get(host).map_or(&[], Vec::as_slice)
    }

    pub fn touched_by(&self, finding: &Finding) -> TouchedJobs {
        // Such as the list of adapters with factory names.
        let is_mere_note = severity_for_own_host(finding) == Severity::Info
            && !matches!(finding.group, Group::Cable(_));
        if is_mere_note {
            return TouchedJobs::default();
        }
        // One that was stored has only its ends to tell.
        if finding.members.is_empty() && *finding.impact == Impact::default() {
            return self.touched_at(&Impact::at(self.fabric.plant(), &finding.ends));
        }
        self.touched_at(&finding.impact)
    }

    pub fn touched_by_event(&self, event: &LoggedEvent) -> TouchedJobs {
        // These name the host that they happened on, and do nothing to its jobs.
        if matches!(event.kind, EventKind::SmFailover | EventKind::CounterReset) {
            return TouchedJobs::default();
        }
        let mut impact = Impact::at(self.fabric.plant(), &event.ends);
        impact.hosts.extend(event.hosts.iter().cloned());
        self.touched_at(&impact)
    }

    fn touched_at(&self, impact: &Impact) -> TouchedJobs {
        let candidates: Vec<usize> = if impact.passages.is_empty() && impact.held_up.is_empty() {
            let on_its_hosts = impact.hosts.iter().flat_map(|host| self.jobs_on(host));
            on_its_hosts.copied().sorted_unstable().dedup().collect()
        } else {
            (0..self.jobs.len()).collect()
        };
        let mut touched = TouchedJobs::default();
        for placed in candidates.into_iter().map(|index| &self.jobs[index]) {
            if placed.was_there_for(impact)
                && let Some(exposure) = placed.scope.exposure(impact)
            {
                touched.add(&placed.job.id, exposure);
            }
        }
        touched
    }
}
