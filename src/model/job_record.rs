//! What ibmon has seen of a job: in one sweep, and as a row and a verdict for the user.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Coverage, Fabric, Finding, Job, JobId, Status, Verdict};
use crate::model::{Period, PortId, words_on_unwatched};

/// It is shared, since the tasks of an array may run on the same hosts by the thousand.
pub(crate) type JobHosts = Arc<[String]>;

/// What one sweep of one fabric shows of one job.
#[derive(Debug, Clone)]
pub(crate) struct JobSighting {
    pub id: JobId,
    /// It tells the run that has just ended from the next.
    pub start: Option<Timestamp>,
    /// The scheduler's names that mean no host of this fabric.
    pub unmatched: JobHosts,
    /// The time that its traffic covers.
    pub seconds: f64,
    /// The ports of its cables whose last fall has turned out to be a restart.
    pub restarted: Vec<PortId>,
    /// The time before this sweep that nobody watched, if there is any.
    pub unwatched: Option<Period>,
    pub condition: JobCondition,
}

/// The part of a sighting that is kept until the next.
#[derive(Debug, Clone)]
pub(crate) struct JobCondition {
    /// Its hosts on this fabric, under the fabric's names.
    pub fabric_hosts: JobHosts,
    /// Those of its hosts that run another job too.
    pub shared_hosts: JobHosts,
    /// Of both ends of its hosts' cables.
    pub coverage: Coverage,
    /// Why the fabric could not be judged.
    pub error: Option<String>,
    pub traffic: JobTraffic,
    pub findings: Vec<Arc<Finding>>,
    /// One of its links is back, and it is not yet known whether its host restarted.
    pub has_fall_in_doubt: bool,
}

/// The traffic of a job's hosts. It is not the job's alone where they are shared.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobTraffic {
    pub transmit_bytes_per_second: Option<f64>,
    pub receive_bytes_per_second: Option<f64>,
    /// The largest share of the time for which a switch waited to send to one of its hosts.
    pub stalled: Option<f64>,
    /// The sum of its adapters' PortXmitWait, whose unit adapters do not tell.
    pub wait_ticks_per_second: Option<f64>,
}

impl JobTraffic {
    /// The traffic of both together.
    pub fn plus(self, other: Self) -> Self {
        let sum = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(|a, b| a + b);
        Self {
            transmit_bytes_per_second: sum(
                self.transmit_bytes_per_second,
                other.transmit_bytes_per_second,
            ),
            receive_bytes_per_second: sum(
                self.receive_bytes_per_second,
                other.receive_bytes_per_second,
            ),
            stalled: self
                .stalled
                .into_iter()
                .chain(other.stalled)
                .reduce(f64::max),
            wait_ticks_per_second: sum(self.wait_ticks_per_second, other.wait_ticks_per_second),
        }
    }

    /// With each rate multiplied. `stalled` is a peak, and stays.
    pub fn times(self, factor: f64) -> Self {
        let scale = |rate: Option<f64>| rate.map(|rate| rate * factor);
        Self {
            transmit_bytes_per_second: scale(self.transmit_bytes_per_second),
            receive_bytes_per_second: scale(self.receive_bytes_per_second),
            stalled: self.stalled,
            wait_ticks_per_second: scale(self.wait_ticks_per_second),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum JobState {
    Running,
    Suspended,
    Ended,
    /// It was running when the scheduler last answered.
    Unknown,
}

/// A row of `ibmon list jobs`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    #[serde(flatten)]
    pub job: Arc<Job>,
    pub state: JobState,
    /// When the scheduler last listed it.
    pub last_seen: Timestamp,
    /// When it was first found to have ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_by: Option<Timestamp>,
    /// That of `check --job`.
    pub status: Status,
    /// The warnings and critical findings of that verdict.
    pub alarms: usize,
    /// Whether more findings have touched it than are kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more_findings: bool,
    pub fabric_hosts: JobHosts,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub unmatched: JobHosts,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub shared_hosts: JobHosts,
    /// Whether the sweeps see it now. If not, all is about its run as a whole.
    pub is_watched: bool,
    /// That of the last sweep while it is watched, and else the mean of its run.
    #[serde(flatten)]
    pub traffic: JobTraffic,
    /// For how much of its run ibmon has measured its hosts.
    pub watched_seconds: f64,
    /// The breaks in that watch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unwatched: Vec<Period>,
}

impl JobRecord {
    pub fn words_on_unwatched(&self) -> Option<String> {
        (!self.unwatched.is_empty()).then(|| words_on_unwatched(&self.unwatched))
    }

    /// All the time in which it may have run.
    pub fn life(&self) -> Period {
        let end_if_unrecorded = match self.state {
            JobState::Ended => self.last_seen,
            _ => Timestamp::MAX,
        };
        Period {
            since: self.job.start.unwrap_or_default(),
            until: self.ended_by.unwrap_or(end_if_unrecorded),
        }
    }
}

/// One run of a requeued job, or of one part of an array or a heterogeneous job.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunSummary {
    pub part: String,
    /// From 1, as `--run` takes it.
    pub run: usize,
    pub start: Option<Timestamp>,
    pub last_seen: Timestamp,
    pub state: JobState,
    pub status: Status,
    pub hosts: Vec<String>,
    /// Its worst, with the place.
    pub first_finding: Option<String>,
}

/// The jobs that a question is answered from.
#[derive(Debug, Clone, Default)]
pub(crate) struct JobTable {
    pub records: Vec<JobRecord>,
    /// Why the scheduler's list is missing, old or incomplete.
    pub gap: Option<String>,
}

impl JobTable {
    /// A scheduler that has never answered leaves the jobs unknown, and not none.
    pub fn is_known(&self) -> bool {
        self.gap.is_none() || !self.records.is_empty()
    }
}

/// The answer of `check --job`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct JobReport {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub job: JobRecord,
    /// What has touched a running job and is over. The verdict of an ended one includes these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Finding>,
    /// Empty unless it has several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<RunSummary>,
}

impl JobReport {
    /// The record takes its status from the verdict.
    pub fn new(job: JobRecord, verdict: Verdict) -> Self {
        Self {
            job: JobRecord {
                status: verdict.status,
                alarms: verdict.findings.iter().filter(|it| it.is_alarm()).count(),
                ..job
            },
            verdict,
            earlier: Vec::new(),
            runs: Vec::new(),
        }
    }

    pub fn with_verdict(self, verdict: Verdict) -> Self {
        Self {
            runs: self.runs,
            ..Self::new(self.job, verdict)
        }
    }

    /// The verdict on all of its run so far.
    pub fn over_whole_run(self) -> Self {
        let present = self.verdict.clone();
        let findings = [present.findings, present.silenced, self.earlier.clone()].concat();
        let error = present.error.or_else(|| self.job.words_on_unwatched());
        self.with_verdict(Verdict {
            about: present.about,
            jobs_gap: present.jobs_gap,
            ..Verdict::new(present.coverage, findings, error)
        })
    }
}

/// The hosts that one sweep shows to have restarted.
pub(crate) struct HostRestarts {
    /// For both ends of their cables, when the link was last known to be up.
    pub fell_after: BTreeMap<PortId, Timestamp>,
}

impl HostRestarts {
    /// Looking further back would hold up the sweep.
    const LONGEST: SignedDuration = SignedDuration::from_hours(1);

    pub fn in_sweep(fabric: &Fabric) -> Option<Self> {
        let past = fabric.past.as_deref()?;
        let now = past.time.timestamp();
        let mut fell_after = BTreeMap::new();
        for &id in past.ports.keys() {
            let has_been_cleared = || {
                let rates = fabric.reading(id).and_then(|it| it.rates.as_ref());
                rates.is_some_and(|rates| rates.was_cleared)
            };
            if let Some(fall) = past.falls_at(id).last()
                && fall.with_host_restart
                && now.duration_since(fall.from.timestamp()) < Self::LONGEST
                && has_been_cleared()
            {
                let peer = fabric.topology.find_port(id).and_then(|it| it.port.remote);
                for end in [Some(id), peer].into_iter().flatten() {
                    fell_after.insert(end, fall.from.timestamp());
                }
            }
        }
        (!fell_after.is_empty()).then_some(Self { fell_after })
    }

    pub fn earliest(&self) -> Timestamp {
        self.fell_after.values().copied().min().unwrap_or_default()
    }
}
