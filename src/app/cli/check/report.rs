//! What each kind of check hands back to be written.

use crate::{
    app::cli::judging::PendingResets,
    model::{BurnInCable, JobReport, Verdict},
};

pub(super) const ROLE: &str = "ibmon check";

pub(super) struct Report {
    pub verdict: Verdict,
    /// The cables that have not passed, if this is a burn-in.
    pub cables: Option<Vec<BurnInCable>>,
    pub resets: Option<PendingResets>,
    /// What `--job` adds to the verdict.
    pub job: Option<JobReport>,
}

impl Report {
    pub fn on_job(report: JobReport) -> Self {
        Self {
            job: Some(report.clone()),
            ..Self::of(report.verdict)
        }
    }

    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            cables: None,
            resets: None,
            job: None,
        }
    }
}
