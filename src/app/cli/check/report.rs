//! What each kind of check hands back to be written.

use crate::{
    app::cli::judging::PendingResets,
    model::{BurnInCable, Finding, JobRecord, Verdict},
};

pub(super) const ROLE: &str = "ibmon check";

pub(super) struct Report {
    pub verdict: Verdict,
    /// The cables that have not passed, if this is a burn-in.
    pub cables: Option<Vec<BurnInCable>>,
    pub resets: Option<PendingResets>,
    pub job: Option<JobPart>,
}

impl Report {
    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            cables: None,
            resets: None,
            job: None,
        }
    }
}

/// What `--job` adds to a verdict.
pub(super) struct JobPart {
    pub record: JobRecord,
    pub earlier: Vec<Finding>,
}
