//! What each kind of check hands back to be written.

use crate::{
    app::cli::judging::PendingResets,
    model::{BurnInCable, Verdict},
};

pub(super) const ROLE: &str = "ibmon check";

pub(super) struct Report {
    pub verdict: Verdict,
    /// The cables that have not passed, if this is a burn-in.
    pub cables: Option<Vec<BurnInCable>>,
    pub resets: Option<PendingResets>,
}

impl Report {
    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            cables: None,
            resets: None,
        }
    }
}
