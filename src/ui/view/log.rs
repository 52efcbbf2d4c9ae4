//! The event log, narrowed as `ibmon events` and `/api/v1/events` ask. The log may hold a gigabyte, so
//! the events are never all in memory.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::past::{names_among, read_past};
use crate::{
    model::{
        EventKind, Job, KnownFabric, LoggedEvent, RankedCable, WatchedPeriod,
        plant::{SelectError, only_fabric},
    },
    query::{AskedPeriod, event_log::Subjects, rank_cables, watched_part},
    state::{
        EventCursor, jobs::JobBook, read_alterations, read_known_fabrics, read_link_errors,
        read_tenures,
    },
};

#[derive(Debug, Clone)]
pub(crate) struct LogQuery {
    pub period: AskedPeriod,
    /// Hosts, switches or cables. Empty for all.
    pub what: Vec<String>,
    /// Empty for all.
    pub kinds: Vec<EventKind>,
    /// Only the events that touched this job.
    pub job: Option<String>,
    pub fabric: Option<String>,
    /// Only so many of the newest.
    pub limit: Option<usize>,
}

/// The JSON of `ibmon events`.
#[derive(Serialize, Deserialize)]
pub(crate) struct EventList<Events> {
    pub schema: u32,
    /// The oldest is first.
    pub events: Events,
}

/// That of `ibmon events --summary`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ranking {
    pub schema: u32,
    #[serde(flatten)]
    pub watched: WatchedPeriod,
    pub cables: Vec<RankedCable>,
}

struct Filter {
    query: LogQuery,
    subjects: Option<Subjects>,
    runs: Option<Vec<Arc<Job>>>,
}

impl Filter {
    fn passes(&self, event: &LoggedEvent) -> bool {
        let LogQuery { kinds, fabric, .. } = &self.query;
        let touches_any = |runs: &Vec<Arc<Job>>| runs.iter().any(|run| event.touches(run));
        (kinds.is_empty() || kinds.contains(&event.kind))
            && fabric.as_ref().is_none_or(|name| event.fabric == *name)
            && self.subjects.as_ref().is_none_or(|it| it.are_in(event))
            && self.runs.as_ref().is_none_or(touches_any)
    }
}

/// An unknown name is a `SelectError`.
impl LogQuery {
    /// The oldest is first.
    pub fn events(
        &self,
        directory: &Path,
    ) -> Result<impl Iterator<Item = Result<LoggedEvent>> + Send + use<>> {
        let mut cursor = self.cursor(directory)?;
        let filter = Filter {
            query: self.clone(),
            subjects: self.subjects_in_log(directory)?,
            runs: self
                .job
                .as_ref()
                .map(|word| runs_of(directory, word))
                .transpose()?,
        };
        if let Some(subjects) = &filter.subjects {
            cursor.mentioning = subjects.mentions();
        }
        if let Some(limit) = self.limit {
            cursor.keep_newest(limit, |event| filter.passes(event))?;
        }
        Ok(cursor.filter_ok(move |event| filter.passes(event)))
    }

    pub fn ranking(&self, directory: &Path) -> Result<Ranking> {
        let now = Timestamp::now();
        let fabrics = self.fabrics(directory)?;
        let period = self.period.up_to(now);
        let chronicle = read_past(directory, period, self.fabric.as_deref())?;
        let errors = read_link_errors(directory, period)?;
        let mut cables = rank_cables(&fabrics, &chronicle, &errors, period);
        if !self.what.is_empty() {
            let subjects = self.subjects(directory, KnownFabric::merged(fabrics))?;
            let end = self.period.until.unwrap_or(now);
            cables.retain(|cable| subjects.are_among(&cable.ends, end));
        }
        Ok(Ranking {
            schema: 1,
            watched: watched_part(&chronicle, self.period, now),
            cables,
        })
    }

    fn cursor(&self, directory: &Path) -> Result<EventCursor> {
        EventCursor::open(
            directory,
            self.period.since,
            self.period.until.unwrap_or(Timestamp::MAX),
        )
    }

    fn fabrics(&self, directory: &Path) -> Result<Vec<KnownFabric>> {
        let known = read_known_fabrics(directory, self.period.since)?;
        Ok(only_fabric(known, self.fabric.as_deref(), |it| &it.name)?)
    }

    fn subjects(&self, directory: &Path, known: KnownFabric) -> Result<Subjects> {
        let tenures = read_tenures(directory, &self.what)?;
        let names = names_among(&self.what, &tenures);
        Ok(Subjects::of(
            &names,
            tenures,
            known,
            read_alterations(directory)?,
            self.period.since,
        )?)
    }

    /// The events name nodes that the state has long forgotten. `None` if it asks about all.
    fn subjects_in_log(&self, directory: &Path) -> Result<Option<Subjects>> {
        if self.what.is_empty() && self.fabric.is_none() {
            return Ok(None);
        }
        // This also refuses a fabric that is not known.
        let known = KnownFabric::merged(self.fabrics(directory)?);
        if self.what.is_empty() {
            return Ok(None);
        }
        let ends = self.cursor(directory)?.ends(self.fabric.as_deref())?;
        self.subjects(directory, known.with_ends(&ends)).map(Some)
    }
}

fn runs_of(directory: &Path, word: &str) -> Result<Vec<Arc<Job>>> {
    let records = JobBook::open(Some(directory.to_owned())).records_of(word)?;
    if records.is_empty() {
        return Err(SelectError::NoSuchJob {
            word: word.to_owned(),
        }
        .into());
    }
    Ok(records.into_iter().map(|it| it.job).collect())
}
