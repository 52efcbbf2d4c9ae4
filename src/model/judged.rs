//! The last form of a sweep's result: the fabric, with the verdict on it.

use std::sync::Arc;

use super::{Fabric, Verdict};

/// A fabric and what the checks made of it. This is what the daemon publishes.
#[derive(Debug, Clone)]
pub(crate) struct Judged {
    pub fabric: Arc<Fabric>,
    pub verdict: Arc<Verdict>,
}

impl Judged {
    /// For a fabric that no check has looked at, such as an unreachable one.
    pub fn unchecked(fabric: Arc<Fabric>) -> Self {
        let verdict = Arc::new(Verdict::unchecked(&fabric));
        Self { fabric, verdict }
    }
}

impl Verdict {
    /// The verdict on a fabric that no check has looked at: unknown, because of its first gap.
    pub fn unchecked(fabric: &Fabric) -> Self {
        let reason = match fabric.gap_groups().first() {
            Some(gap) => format!("could not read {}: {}", gap.subject, gap.error),
            None => format!("{} has not been checked", fabric.name),
        };
        Self::unknown(reason)
    }
}
