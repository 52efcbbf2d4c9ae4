//! The event log, narrowed as `ibmon events` asks, for the command itself and for a daemon's client.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::past::{names_among, read_past};
use crate::{
    model::{
        LoggedEvent, RankedCable, WatchedPeriod,
        plant::{SelectError, only_fabric},
    },
    query::{AskedPeriod, event_log::Subjects, rank_cables, watched_part},
    state::{jobs::JobBook, read_events, read_known_fabrics, read_link_errors, read_tenures},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LogQuery {
    pub since: Timestamp,
    /// `None` for the present.
    pub until: Option<Timestamp>,
    /// Hosts, switches or cables. Empty for all.
    pub what: Vec<String>,
    pub wants_ranking: bool,
    /// Only the events that touched this job.
    pub job: Option<String>,
    pub fabric: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LogAnswer {
    /// The oldest is first.
    pub events: Vec<LoggedEvent>,
    pub cables: Vec<RankedCable>,
    /// That of the ranking.
    pub watched: Option<WatchedPeriod>,
}

impl LogQuery {
    /// An unknown name is a `SelectError`.
    pub fn answer(&self, directory: &Path) -> Result<LogAnswer> {
        let now = Timestamp::now();
        let mut fabrics = Vec::new();
        if self.wants_ranking || !self.what.is_empty() || self.fabric.is_some() {
            let known = read_known_fabrics(directory, self.since)?;
            fabrics = only_fabric(known, self.fabric.as_deref(), |it| &it.name)?;
        }
        let mut answer = LogAnswer::default();
        if self.wants_ranking {
            let asked = AskedPeriod {
                since: self.since,
                until: self.until,
            };
            let period = asked.up_to(now);
            let chronicle = read_past(directory, period, self.fabric.as_deref())?;
            let errors = read_link_errors(directory, period)?;
            answer.cables = rank_cables(&fabrics, &chronicle, &errors, period);
            answer.watched = Some(watched_part(&chronicle, asked, now));
        } else {
            answer.events = self.events(directory, now)?;
        }
        if !self.what.is_empty() {
            let tenures = read_tenures(directory, &self.what)?;
            let names = names_among(&self.what, &tenures);
            let subjects = Subjects::of(&names, tenures, fabrics, &answer.events)?;
            answer.events.retain(|event| subjects.are_in(event));
            let end = self.until.unwrap_or(now);
            answer
                .cables
                .retain(|cable| subjects.are_among(&cable.ends, end));
        }
        Ok(answer)
    }

    fn events(&self, directory: &Path, now: Timestamp) -> Result<Vec<LoggedEvent>> {
        let age = now
            .duration_since(self.since)
            .try_into()
            .unwrap_or_default();
        let mut events = read_events(directory, age, usize::MAX)?;
        events.retain(|event| {
            self.until.is_none_or(|until| event.time <= until)
                && self
                    .fabric
                    .as_ref()
                    .is_none_or(|name| event.fabric == *name)
        });
        if let Some(word) = &self.job {
            let runs = JobBook::open(Some(directory.to_owned())).records_of(word)?;
            if runs.is_empty() {
                return Err(SelectError::NoSuchJob { word: word.clone() }.into());
            }
            events.retain(|event| runs.iter().any(|run| event.touches(&run.job)));
        }
        Ok(events)
    }
}
