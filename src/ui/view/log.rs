//! The event log, narrowed as `ibmon events` asks, for the command itself and for a daemon's client.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    model::{CableLog, LoggedEvent, RankedCable, plant::SelectError},
    query::event_log::{Subjects, rank_cables},
    state::{jobs::JobBook, read_cable_log, read_events},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogQuery {
    pub since: Timestamp,
    pub until: Timestamp,
    /// Hosts, switches or cables. Empty for all.
    pub what: Vec<String>,
    pub wants_ranking: bool,
    /// Only the events that touched this job.
    pub job: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LogAnswer {
    /// The oldest is first.
    pub events: Vec<LoggedEvent>,
    pub cables: Vec<RankedCable>,
}

impl LogQuery {
    /// An unknown name is a `SelectError`.
    pub fn answer(&self, directory: &Path) -> Result<LogAnswer> {
        let age = Timestamp::now()
            .duration_since(self.since)
            .try_into()
            .unwrap_or_default();
        let mut events = read_events(directory, age, usize::MAX)?;
        events.retain(|event| event.time <= self.until);
        if let Some(word) = &self.job {
            let book = JobBook::open(Some(directory.to_owned()));
            let report = book
                .report(word, None)?
                .ok_or_else(|| SelectError::NoSuchJob { word: word.clone() })?;
            events.retain(|event| event.touches(&report.job.job));
        }
        let log = if self.wants_ranking || !self.what.is_empty() {
            read_cable_log(directory, self.since, self.until)?
        } else {
            CableLog::default()
        };
        let mut cables = Vec::new();
        if self.wants_ranking {
            cables = rank_cables(&log, &events);
        }
        if !self.what.is_empty() {
            let subjects = Subjects::of(&self.what, &log, &events)?;
            events.retain(|event| subjects.are_in(event));
            cables.retain(|cable| subjects.are_among(&cable.ends));
        }
        if self.wants_ranking {
            events.clear();
        }
        Ok(LogAnswer { events, cables })
    }
}
