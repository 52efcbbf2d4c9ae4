//! The limits that the checks go by.

use std::time::Duration;

use crate::{
    analysis::Baseline,
    model::{Counts, Finding, Silence, now},
};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SilenceRule {
    /// A finding's id, or the start of ids and a `*`.
    pub id: String,
    pub silence: Silence,
}

pub(crate) struct Settings {
    /// As opposed to a file, which may well hold a single reading.
    pub is_live: bool,
    pub error_window: Duration,
    pub bit_error_rate: f64,
    pub flaps_per_hour: u32,
    pub discards: u32,
    pub stalled: f64,
    pub utilization: f64,
    pub host_grace: Duration,
    pub sm_stalled_after: Duration,
    /// From an `ibqueryerrors` threshold file.
    pub thresholds: Counts,
    pub expected: Option<Baseline>,
    pub silences: Vec<SilenceRule>,
}

impl Settings {
    pub(super) fn silence_of(&self, finding: &Finding) -> Option<Silence> {
        let names = |rule: &&SilenceRule| {
            rule.id
                .strip_suffix('*')
                .map_or(rule.id == finding.id, |start| finding.id.starts_with(start))
        };
        self.silences
            .iter()
            .filter(names)
            .find(|rule| rule.silence.until > now())
            .map(|rule| rule.silence.clone())
    }
}
