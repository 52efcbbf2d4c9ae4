//! A scheduler's jobs, and the ways in which a fault can touch one.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// It is shared, since a thousand findings may each name a thousand jobs.
pub(crate) type JobId = Arc<str>;

/// A job as its scheduler lists it. All of its text comes from users.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Job {
    pub id: JobId,
    /// What Slurm also calls a task of an array or a part of a heterogeneous job, such as `4711_3`.
    pub alias: Option<String>,
    pub user: String,
    pub name: String,
    pub start: Option<Timestamp>,
    /// Under the scheduler's names.
    pub hosts: Vec<String>,
    #[serde(skip)]
    pub phase: JobPhase,
}

/// What a job that holds its hosts is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum JobPhase {
    /// It waits for its hosts to boot, and gets a new start once they have.
    Starting,
    #[default]
    Running,
    Suspended,
    /// It is giving up its hosts. If it has been requeued, its start is given as the present.
    Completing,
}

impl Job {
    /// An array or a heterogeneous job is all its parts.
    pub fn answers_to(&self, word: &str) -> bool {
        let parent = self.part_name().split(['_', '+']).next();
        &*self.id == word
            || self.part_name() == word
            || (self.alias.is_some() && parent == Some(word))
    }

    /// What all its runs have in common. An array's task can get another id when it is requeued.
    pub fn part_name(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.id)
    }

    /// The id of the heterogeneous job that it is a part of. Such parts talk to each other.
    pub fn heterogeneous_parent(&self) -> Option<&str> {
        Some(self.alias.as_ref()?.split_once('+')?.0)
    }
}

/// How a fault touches a job. The surest is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Exposure {
    /// The congestion starts at one of its hosts.
    Source,
    /// The fault is at one of its hosts: on the cable, the adapter or the switch that it hangs on.
    Own,
    /// Its traffic may cross a port that the congestion stalls.
    HeldUp,
    /// The fault is on a path between two of its hosts. Only the routes tell whether it is used.
    MayCross,
}

impl Exposure {
    /// The label of a list of such jobs.
    pub fn label(self) -> &'static str {
        match self {
            Self::Source => "jobs at the source",
            Self::Own => "jobs hit",
            Self::HeldUp => "jobs that it may hold up",
            Self::MayCross => "jobs that may cross it",
        }
    }
}

/// The jobs that a finding or an event touches, each under its surest exposure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "TouchedJobsJson", from = "TouchedJobsJson")]
pub(crate) struct TouchedJobs {
    by_exposure: BTreeMap<Exposure, Vec<JobId>>,
}

/// The two keys that it adds to the JSON of a finding or an event.
#[derive(Serialize, Deserialize)]
struct TouchedJobsJson {
    jobs: Vec<JobId>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    job_exposure: BTreeMap<Exposure, Vec<JobId>>,
}

impl From<TouchedJobs> for TouchedJobsJson {
    fn from(touched: TouchedJobs) -> Self {
        Self {
            jobs: touched.ids().cloned().collect(),
            job_exposure: touched.by_exposure,
        }
    }
}

impl From<TouchedJobsJson> for TouchedJobs {
    fn from(json: TouchedJobsJson) -> Self {
        Self {
            by_exposure: json.job_exposure,
        }
    }
}

impl TouchedJobs {
    /// Two runs of one job may be added in a row.
    pub fn add(&mut self, id: &JobId, exposure: Exposure) {
        let ids = self.by_exposure.entry(exposure).or_default();
        if ids.last() != Some(id) {
            ids.push(id.clone());
        }
    }

    pub fn by_exposure(&self) -> &BTreeMap<Exposure, Vec<JobId>> {
        &self.by_exposure
    }

    pub fn ids(&self) -> impl Iterator<Item = &JobId> {
        self.by_exposure.values().flatten()
    }

    /// Those whose exposure is as sure as that, or surer.
    pub fn at_least(&self, exposure: Exposure) -> impl Iterator<Item = &JobId> {
        self.by_exposure.range(..=exposure).flat_map(|(_, ids)| ids)
    }

    pub fn exposure_of(&self, id: &str) -> Option<Exposure> {
        let mut lists = self.by_exposure.iter();
        let (&exposure, _) = lists.find(|(_, ids)| ids.iter().any(|each| &**each == id))?;
        Some(exposure)
    }

    /// One line for each exposure, such as `jobs hit: 4711, 4712`.
    pub fn lines(&self) -> Vec<String> {
        const MAX_NAMED: usize = 12;

        let mut lines = Vec::new();
        for (exposure, ids) in &self.by_exposure {
            let mut line = format!(
                "{}: {}",
                exposure.label(),
                ids.iter().take(MAX_NAMED).join(", ")
            );
            if ids.len() > MAX_NAMED {
                line += &format!(" and {} more", ids.len() - MAX_NAMED);
            }
            lines.push(line);
        }
        lines
    }
}
