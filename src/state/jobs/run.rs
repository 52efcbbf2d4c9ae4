//! What has been seen of one run of one job. Its JSON is the stored format.

use std::{borrow::Borrow, cmp::Reverse, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use litemap::LiteMap;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::model::{
    CheckKind, Coverage, Exposure, Finding, HostRestarts, Job, JobCondition, JobHosts, JobPhase,
    JobRecord, JobReport, JobSighting, JobState, JobTraffic, Member, Period, PortId, Severity,
    Status, Subject, TouchedJobs, Verdict, fold_host_list, words_on_unwatched,
};

/// How many of the findings that are over a job keeps. Those on its own hosts come first.
const MAX_PAST_FINDINGS: usize = 50;
/// A job that was out of sight for longer than this has a break in its watch.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(3);
/// After a restart of the daemon this quick, the next sweep vouches for the time between.
const LONGEST_RESTART: SignedDuration = SignedDuration::from_secs(5);
/// How long after its end a job waits to learn whether a fall was its host's restart.
const LONGEST_DOUBT: SignedDuration = SignedDuration::from_mins(1);
const MAX_BREAKS: usize = 20;
/// A kept finding that names more jobs or hosts than this is narrowed to the job's own.
const MAX_NAMES: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Run {
    /// With every host that it has had.
    pub job: Arc<Job>,
    /// With the hosts that it has now. `None` once it has given them all up, or is not listed.
    #[serde(skip)]
    pub current: Option<Arc<Job>>,
    #[serde(default)]
    is_completing: bool,
    #[serde(default)]
    has_more_findings: bool,
    pub last_seen: Timestamp,
    pub has_ended: bool,
    /// When it was first listed as completing, or no longer listed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_by: Option<Timestamp>,
    /// When a sweep last saw it, and the breaks between those that did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_swept: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unwatched: Vec<Period>,
    /// A `BTreeMap` would take room for eleven in each of 50,000 jobs.
    fabrics: LiteMap<String, OnFabric>,
    /// The findings that no longer touch it, each with its `until`.
    past: Vec<Finding>,
    /// Those of them that a host's restart would excuse, by id, with the cables that have yet to show one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    awaiting_restart: BTreeMap<String, Vec<PortId>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct OnFabric {
    hosts: JobHosts,
    unmatched: JobHosts,
    shared_hosts: JobHosts,
    /// That of the last sweep that could be judged.
    coverage: Option<Coverage>,
    /// That of the last sweep that read all its ports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    whole_coverage: Option<Coverage>,
    /// Each sweep's rates times its seconds.
    amounts: JobTraffic,
    seconds: f64,
    /// The last sweep's, while the job runs and this process watches it.
    #[serde(skip)]
    now: Option<Present>,
}

#[derive(Debug, Clone)]
struct Present {
    time: Timestamp,
    condition: JobCondition,
}

impl Run {
    pub fn new(mut job: Job, now: Timestamp) -> Self {
        let is_completing = job.phase == JobPhase::Completing;
        // The start of a requeued one is the time of the question.
        if is_completing {
            job.start
                .take_if(|start| now.duration_since(*start).as_secs() < 2);
        }
        let job = Arc::new(job);
        Self {
            ended_by: is_completing.then_some(now),
            last_swept: None,
            unwatched: Vec::new(),
            current: Some(job.clone()).filter(|job| !job.hosts.is_empty()),
            is_completing: false,
            has_more_findings: false,
            job,
            last_seen: now,
            has_ended: false,
            fabrics: LiteMap::with_capacity(1),
            past: Vec::new(),
            awaiting_restart: BTreeMap::new(),
        }
    }

    /// Whether only an earlier process has seen it, and it was running then.
    fn is_inherited(&self) -> bool {
        self.current.is_none() && !self.is_completing && self.ended_by.is_none()
    }

    /// The scheduler lists it again. A job may shrink, and a completing one loses its hosts one by one.
    pub fn relist(&mut self, mut job: Job, now: Timestamp) {
        // The first sweep tells of the daemon's outage too, but may come before the scheduler's answer.
        if self.is_inherited()
            && let Some(since) = self.last_swept
            && now.duration_since(since) > LONGEST_SILENCE
        {
            self.note_break(Period { since, until: now });
        }
        if job.phase == JobPhase::Completing {
            job.start = self.job.start;
            self.ended_by.get_or_insert(now);
        } else {
            self.ended_by = None;
        }
        // What killed it may show only in the next sweep, so it keeps its hosts until then.
        if !self.awaits_last_sweep() {
            let was_seen_to_end = self.ended_by.is_some() && self.last_swept.is_some();
            self.is_completing = job.hosts.is_empty() || was_seen_to_end;
            self.current = (!self.is_completing).then(|| Arc::new(job.clone()));
        }
        if self.current.is_none() {
            self.close();
        }
        if job.hosts != self.job.hosts {
            job.hosts = self
                .job
                .hosts
                .iter()
                .chain(&job.hosts)
                .unique()
                .cloned()
                .collect();
        }
        // A list of 50,000 jobs is much the same each time, and is held only once.
        if *self.job != job {
            self.job = Arc::new(job);
        }
        if self.current.as_ref() == Some(&self.job) {
            self.current = Some(self.job.clone());
        }
        self.last_seen = self.ended_by.unwrap_or(now);
        self.has_ended = false;
    }

    /// Whether it has ended since the last sweep that saw it began, or that sweep left a fall in doubt.
    pub fn awaits_last_sweep(&self) -> bool {
        let Some((swept, end)) = self.last_swept.zip(self.ended_by) else {
            return false;
        };
        let is_in_doubt = swept.duration_since(end) < LONGEST_DOUBT
            && self.conditions().any(|it| it.has_fall_in_doubt);
        self.current.is_some() && (swept < end || is_in_doubt)
    }

    /// A job can be completing for hours after its host has failed, and nothing then is its own.
    pub fn is_over(&self) -> bool {
        self.has_ended || (self.ended_by.is_some() && self.last_swept.is_some())
    }

    /// The scheduler no longer lists it.
    pub fn end(&mut self, now: Timestamp) {
        self.has_ended = true;
        let last_known = self.last_swept.map(|time| time.max(self.last_seen));
        let is_inherited = self.is_inherited();
        let longest = if is_inherited {
            LONGEST_RESTART
        } else {
            LONGEST_SILENCE
        };
        let was_lost_from_sight = last_known.is_some_and(|time| now.duration_since(time) > longest);
        if self.ended_by.is_none() && was_lost_from_sight {
            self.ended_by = Some(now);
            return self.give_up_on_last_sweep();
        }
        if is_inherited {
            self.current = Some(self.job.clone());
        }
        self.ended_by.get_or_insert(now);
        if !self.awaits_last_sweep() {
            self.current = None;
            self.close();
        }
    }

    pub fn give_up_on_last_sweep(&mut self) {
        if let Some((since, until)) = self.last_swept.zip(self.ended_by)
            && since < until
        {
            self.note_break(Period { since, until });
        }
        self.current = None;
        self.close();
    }

    /// Returns whether its findings have changed.
    pub fn enter(&mut self, fabric: &str, sighting: JobSighting, time: Timestamp) -> bool {
        if self.fabrics.is_empty() {
            self.note_late_start(&sighting, time);
        }
        self.last_swept = Some(time);
        if let Some(period) = sighting
            .unwatched
            .filter(|_| self.fabrics.contains_key(fabric))
        {
            self.note_break(period);
        }
        let condition = sighting.condition;
        let on_fabric = self.fabrics.entry(fabric.to_owned()).or_default();
        on_fabric.hosts = union([&on_fabric.hosts, &condition.fabric_hosts]);
        on_fabric.unmatched = sighting.unmatched.clone();
        on_fabric.shared_hosts = union([&on_fabric.shared_hosts, &condition.shared_hosts]);
        if condition.error.is_none() {
            on_fabric.coverage = Some(condition.coverage);
            if condition.coverage.ports > 0
                && condition.coverage.read == condition.coverage.expected
            {
                on_fabric.whole_coverage = Some(condition.coverage);
            }
        }
        let age = self
            .job
            .start
            .map_or(f64::MAX, |start| time.duration_since(start).as_secs_f64());
        let seconds = sighting.seconds.min(age.max(0.0));
        // The traffic of a suspended job's hosts is another's.
        if self.job.phase != JobPhase::Suspended {
            on_fabric.amounts = on_fabric.amounts.plus(condition.traffic.times(seconds));
        }
        on_fabric.seconds += seconds;

        let open: FxHashSet<_> = condition
            .findings
            .iter()
            .map(|finding| identity(finding))
            .collect();
        self.past
            .retain(|finding| !open.contains(&identity(finding)));
        let mut has_changed = true;
        let mut over = None;
        if let Some(mut last) = on_fabric.now.take() {
            let count_before = last.condition.findings.len();
            last.condition
                .findings
                .retain(|finding| !open.contains(&identity(finding)));
            has_changed = count_before != open.len() || !last.condition.findings.is_empty();
            // What one sweep did not read, and the next did, is nothing against a whole run.
            last.condition.findings.retain(|it| !it.members.is_empty());
            over = Some(last);
        }
        on_fabric.now = Some(Present { time, condition });
        if let Some(over) = over {
            self.add_to_past(&over);
        }
        let count_before = self.past.len();
        self.past
            .retain(|finding| !was_restart(finding, &sighting.restarted));
        has_changed || self.past.len() < count_before
    }

    /// A host that restarts is often back only after its job has ended. Returns whether that changes anything.
    pub fn excuse(&mut self, restarts: &HostRestarts) -> bool {
        let mut has_changed = false;
        let count_before = self.past.len();
        self.past.retain(|finding| {
            let is_excused = |id: &mut PortId| {
                let fell = restarts.fell_after.get(id);
                fell.is_some_and(|&fell| finding.since >= Some(fell))
            };
            let awaited = self.awaiting_restart.get_mut(&finding.id);
            let Some(cables) = awaited.filter(|_| finding.severity == Severity::Warning) else {
                return true;
            };
            let shown = cables.extract_if(.., is_excused);
            has_changed |= shown.count() > 0;
            !cables.is_empty()
        });
        self.awaiting_restart.retain(|_, cables| !cables.is_empty());
        if self.past.len() < count_before {
            for each in self.fabrics.iter_mut().map(|(_, each)| each) {
                each.coverage = each.whole_coverage.or(each.coverage);
            }
        }
        has_changed
    }

    /// The scheduler tells of every job a little late, which is no break.
    fn note_late_start(&mut self, first: &JobSighting, time: Timestamp) {
        let measured = SignedDuration::try_from_secs_f64(first.seconds).unwrap_or_default();
        if let Some(since) = self.job.start
            && let Ok(until) = time.checked_sub(measured)
            && until.duration_since(since) > LONGEST_SILENCE
        {
            self.note_break(Period { since, until });
        }
    }

    pub fn note_break(&mut self, period: Period) {
        match self.unwatched.last_mut() {
            Some(last) if last.overlaps(period) => last.until = period.until,
            _ => self.unwatched.push(period),
        }
        self.unwatched.truncate(MAX_BREAKS);
    }

    /// Ends the watch, so that all its findings are in the past. Only such a run can be stored.
    pub fn close(&mut self) {
        let presents: Vec<_> = self
            .fabrics
            .iter_mut()
            .map(|(_, each)| each)
            .filter_map(|each| each.now.take())
            .collect();
        for present in &presents {
            self.add_to_past(present);
        }
    }

    fn add_to_past(&mut self, over: &Present) {
        let findings = over
            .condition
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Info);
        let mut findings: Vec<&Finding> = findings.map(|finding| &**finding).collect();
        self.has_more_findings |= keep_most_telling(&mut findings, &self.job);
        for finding in findings {
            match cables_in_doubt(finding) {
                Some(cables) => self.awaiting_restart.insert(finding.id.clone(), cables),
                None => self.awaiting_restart.remove(&finding.id),
            };
            let mut finding = self.narrowed(finding, &over.condition.fabric_hosts);
            finding.until = Some(over.time);
            self.past.push(finding);
        }
        self.has_more_findings |= keep_most_telling(&mut self.past, &self.job);
        self.awaiting_restart
            .retain(|id, _| self.past.iter().any(|finding| finding.id == *id));
    }

    fn narrowed(&self, finding: &Finding, own_hosts: &[String]) -> Finding {
        let mut finding = Finding {
            members: finding.members.iter().take(MAX_NAMES).cloned().collect(),
            impact: Arc::default(),
            ..finding.clone()
        };
        if let Some(jobs) = &finding.jobs
            && jobs.ids().count() > MAX_NAMES
            && let Some(exposure) = jobs.exposure_of(&self.job.id)
        {
            let mut only_this = TouchedJobs::default();
            only_this.add(&self.job.id, exposure);
            finding.jobs = Some(only_this);
        }
        if finding.hosts.len() > MAX_NAMES {
            let own_hosts: FxHashSet<&String> = own_hosts.iter().collect();
            finding.hosts = finding
                .hosts
                .iter()
                .filter(|host| own_hosts.contains(host))
                .cloned()
                .collect();
        }
        finding
    }

    fn conditions(&self) -> impl Iterator<Item = &JobCondition> + Clone {
        self.fabrics
            .values()
            .filter_map(|each| Some(&each.now.as_ref()?.condition))
    }

    fn is_watched(&self) -> bool {
        !self.is_over() && self.conditions().next().is_some()
    }

    /// The findings of its verdict: those that touch it now, or else all that have.
    fn findings(&self) -> Vec<&Finding> {
        if self.is_watched() {
            self.conditions()
                .flat_map(|it| &it.findings)
                .map(|finding| &**finding)
                .collect()
        } else {
            let last = self.conditions().flat_map(|it| &it.findings);
            let last = last
                .map(|it| &**it)
                .filter(|it| it.severity > Severity::Info);
            self.past.iter().chain(last).collect()
        }
    }

    fn coverage(&self) -> Coverage {
        let mut coverage = Coverage::default();
        if self.is_watched() {
            self.conditions().for_each(|it| coverage += it.coverage);
        } else {
            self.fabrics
                .values()
                .filter_map(|each| each.coverage)
                .for_each(|part| coverage += part);
        }
        coverage
    }

    /// The scheduler's names that no fabric has.
    fn unmatched(&self) -> JobHosts {
        let mut lists = self.fabrics.values().map(|each| &each.unmatched);
        let mut unmatched = lists.next().cloned().unwrap_or_default();
        for list in lists {
            let list: FxHashSet<&String> = list.iter().collect();
            let in_both = unmatched.iter().filter(|name| list.contains(name));
            unmatched = in_both.cloned().collect();
        }
        unmatched
    }

    /// Why it cannot be called ok. `staleness` says why the last sweep tells nothing of the present.
    fn error(&self, staleness: Option<&str>) -> Option<String> {
        let unmatched = self.unmatched();
        if !unmatched.is_empty() {
            let list = fold_host_list(unmatched.iter().map(String::as_str));
            return Some(format!("found no {list} on the fabric"));
        }
        if self.job.hosts.is_empty() {
            return Some(
                "the scheduler no longer lists its hosts; ask a daemon, which remembers them"
                    .to_owned(),
            );
        }
        if self.is_watched() {
            let mut used = self.conditions().filter(|it| !it.fabric_hosts.is_empty());
            return staleness
                .map(str::to_owned)
                .or_else(|| used.find_map(|it| it.error.clone()));
        }
        if self.fabrics.values().all(|each| each.coverage.is_none()) {
            return Some("no sweep has judged its hosts while it ran".to_owned());
        }
        if !self.unwatched.is_empty() {
            return Some(words_on_unwatched(&self.unwatched));
        }
        (!self.is_over() && !self.is_completing)
            .then(|| "it is not being watched, so this tells only of its past".to_owned())
    }

    fn status(&self, staleness: Option<&str>) -> Status {
        let worst = self
            .findings()
            .into_iter()
            .filter(|finding| finding.is_alarm())
            .map(|finding| finding.severity)
            .max();
        Status::of(worst, self.error(staleness).is_some(), self.coverage())
    }

    fn traffic(&self) -> JobTraffic {
        let parts: Vec<JobTraffic> = if self.is_watched() {
            self.conditions().map(|it| it.traffic).collect()
        } else {
            let measured = self.fabrics.values().filter(|each| each.seconds > 0.0);
            measured
                .map(|each| each.amounts.times(each.seconds.recip()))
                .collect()
        };
        parts
            .into_iter()
            .fold(JobTraffic::default(), JobTraffic::plus)
    }

    pub fn record(&self, state: JobState, staleness: Option<&str>) -> JobRecord {
        let fabrics = || self.fabrics.values();
        let fabric_hosts = if self.is_watched() {
            union(self.conditions().map(|it| &it.fabric_hosts))
        } else {
            union(fabrics().map(|it| &it.hosts))
        };
        let shared_hosts = if self.is_watched() {
            union(self.conditions().map(|it| &it.shared_hosts))
        } else {
            union(fabrics().map(|it| &it.shared_hosts))
        };
        let current = self.current.as_ref().filter(|_| !self.is_over());
        JobRecord {
            job: current.unwrap_or(&self.job).clone(),
            has_more_findings: self.has_more_findings,
            state,
            last_seen: self.last_seen,
            ended_by: self.ended_by,
            unwatched: self.unwatched.clone(),
            status: self.status(staleness),
            alarms: self
                .findings()
                .iter()
                .filter(|finding| finding.is_alarm())
                .count(),
            fabric_hosts,
            unmatched: self.unmatched(),
            shared_hosts,
            traffic: self.traffic(),
            is_watched: self.is_watched(),
            watched_seconds: fabrics().map(|each| each.seconds).fold(0.0, f64::max),
        }
    }

    /// A finding also ends when a wider one takes its faults in, and those are not over then.
    fn findings_that_are_over(&self) -> Vec<Finding> {
        let members = self.findings().into_iter().flat_map(|it| &it.members);
        let open: BTreeMap<_, _> = members.map(|it| (&it.key, it.severity)).collect();
        let goes_on = |member: &Member| open.get(&member.key) >= Some(&member.severity);
        let is_over = |it: &&Finding| it.members.is_empty() || !it.members.iter().all(goes_on);
        self.past.iter().filter(is_over).cloned().collect()
    }

    pub fn report(&self, state: JobState, staleness: Option<&str>) -> JobReport {
        let findings = self.findings().into_iter().cloned().collect();
        JobReport {
            verdict: Verdict {
                about: vec![format!("job {}", self.job.part_name())],
                ..Verdict::new(self.coverage(), findings, self.error(staleness))
            },
            job: self.record(state, staleness),
            runs: Vec::new(),
            earlier: if self.is_watched() {
                self.findings_that_are_over()
            } else {
                Vec::new()
            },
        }
    }
}

/// Each name once, in the order of its first mention. Equal lists are shared, and not copied.
pub(super) fn union<'a>(lists: impl IntoIterator<Item = &'a JobHosts>) -> JobHosts {
    let lists: Vec<&JobHosts> = lists.into_iter().filter(|it| !it.is_empty()).collect();
    match lists.last() {
        Some(&last) if lists.iter().all_equal() => last.clone(),
        _ => {
            let names = lists.iter().flat_map(|list| list.iter());
            names.unique().cloned().collect()
        }
    }
}

/// `None` unless it is only about falls of hosts' links that a restart may yet explain.
fn cables_in_doubt(finding: &Finding) -> Option<Vec<PortId>> {
    let is_of_falls = matches!(finding.check, CheckKind::LinkLost | CheckKind::LinkBounced);
    if !is_of_falls || finding.members.is_empty() {
        return None;
    }
    let cable_of = |member: &Member| match member.key.subject {
        Subject::Cable(id) if member.severity == Severity::Info => Some(id),
        _ => None,
    };
    finding.members.iter().map(cable_of).collect()
}

fn was_restart(finding: &Finding, restarted: &[PortId]) -> bool {
    cables_in_doubt(finding).is_some_and(|all| all.iter().all(|id| restarted.contains(id)))
}

/// Cuts them to `MAX_PAST_FINDINGS`, and returns whether that dropped any.
fn keep_most_telling(findings: &mut Vec<impl Borrow<Finding>>, job: &Job) -> bool {
    let is_on_own_hosts = |finding: &Finding| {
        finding
            .jobs
            .as_ref()
            .is_some_and(|jobs| jobs.at_least(Exposure::Own).contains(&job.id))
    };
    findings.sort_by_cached_key(|finding| {
        let finding: &Finding = finding.borrow();
        let is_wider_than_a_cable = !finding.is_on_cable();
        Reverse((
            finding.is_alarm(),
            is_on_own_hosts(finding),
            is_wider_than_a_cable,
            finding.severity,
            finding.until,
        ))
    });
    if findings.len() <= MAX_PAST_FINDINGS {
        return false;
    }
    // The worst must stay, wherever it is, or the job's status would change.
    let is_critical =
        |finding: &Finding| finding.is_alarm() && finding.severity == Severity::Critical;
    if let Some(worst) = findings
        .iter()
        .position(|finding| is_critical(finding.borrow()))
    {
        findings.swap(worst, worst.min(MAX_PAST_FINDINGS - 1));
    }
    findings.truncate(MAX_PAST_FINDINGS);
    true
}

/// A finding that was critical for a while stays so in the past, beside the warning that follows.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    id: &'a str,
    severity: Severity,
}

fn identity(finding: &Finding) -> Identity<'_> {
    Identity {
        id: &finding.id,
        severity: finding.severity,
    }
}
