//! Where each job runs on one fabric, and so which jobs a finding or an event touches.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::host_names::{HostNames, RenameRule};
use crate::{
    model::{
        EventKind, Fabric, Finding, Group, Host, Impact, Job, JobHosts, LoggedEvent, Severity,
        TouchedJobs, plant::Plant,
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
    pub(super) site: Rc<Site<'a>>,
}

/// Where a job runs. Jobs on the same hosts share one.
pub(super) struct Site<'a> {
    /// Under the fabric's names.
    pub hosts: JobHosts,
    pub unmatched: JobHosts,
    pub scope: Scope<'a>,
}

/// A scheduler's list of hosts, as one fabric has them.
struct Matched<'a> {
    hosts: Vec<&'a Host>,
    unmatched: JobHosts,
}

impl<'a> Matched<'a> {
    fn of(job: &Job, plant: &'a Plant, names: &HostNames) -> Self {
        let mut matched = Vec::new();
        let mut unmatched = Vec::new();
        for name in &job.hosts {
            match names.find(name) {
                found if found.is_empty() => unmatched.push(name.clone()),
                found => matched.extend(found),
            }
        }
        let hosts = matched.into_iter().unique();
        Self {
            hosts: hosts.filter_map(|name| plant.host_named(name)).collect(),
            unmatched: unmatched.into(),
        }
    }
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
        // The parts of a heterogeneous job talk to each other.
        let mut partners = FxHashMap::<&str, Vec<&Host>>::default();
        for job in jobs {
            if let Some(parent) = job.heterogeneous_parent() {
                let hosts = Matched::of(job, plant, &names).hosts;
                partners.entry(parent).or_default().extend(hosts);
            }
        }
        let site_of = |job: &Job| {
            let Matched { hosts, unmatched } = Matched::of(job, plant, &names);
            let scope = Scope::of_hosts(plant, hosts.iter().copied());
            Rc::new(Site {
                hosts: hosts.iter().map(|host| host.name.clone()).collect(),
                unmatched,
                scope: match job.heterogeneous_parent() {
                    Some(parent) => scope.with_partners(&partners[parent]),
                    None => scope,
                },
            })
        };

        let mut placement = Self {
            fabric,
            jobs: Vec::with_capacity(jobs.len()),
            jobs_on: FxHashMap::default(),
        };
        let mut sites = FxHashMap::<_, Rc<Site>>::default();
        for (index, job) in jobs.iter().enumerate() {
            let site = sites.entry((&job.hosts, job.heterogeneous_parent()));
            let site = site.or_insert_with(|| site_of(job)).clone();
            for host in site.hosts.iter().filter_map(|name| plant.host_named(name)) {
                placement.jobs_on.entry(&host.name).or_default().push(index);
            }
            let job = job.clone();
            placement.jobs.push(PlacedJob { job, site });
        }
        placement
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
                && let Some(exposure) = placed.site.scope.exposure(impact)
            {
                touched.add(&placed.job.id, exposure);
            }
        }
        touched
    }
}
