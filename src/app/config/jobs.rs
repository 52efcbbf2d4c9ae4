//! The `[jobs]` section: where jobs come from, and how their hosts are named.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::{
    input::{
        jobs::{JobAsker, JobSource},
        values::Interval,
    },
    query::jobs::RenameRule,
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobsConfig {
    pub source: Option<JobSource>,
    pub squeue: PathBuf,
    pub interval: Interval,
    pub timeout: Interval,
    pub rename: Vec<RenameRule>,
}

impl Default for JobsConfig {
    fn default() -> Self {
        Self {
            source: None,
            squeue: "squeue".into(),
            interval: Interval(Duration::from_secs(30)),
            timeout: Interval(Duration::from_secs(10)),
            rename: Vec::new(),
        }
    }
}

impl JobsConfig {
    pub fn asker(&self, source: &JobSource) -> JobAsker {
        JobAsker::new(source.clone(), &self.squeue, self.timeout.get())
    }

    /// After this, an answer is overdue. `squeue` has been killed by then, which gives a better reason.
    pub fn patience(&self) -> Duration {
        self.timeout.get() + Duration::from_millis(500)
    }
}
