//! `/api/v1/events`, which takes all that `ibmon events` does.

use std::{
    cell::RefCell,
    io::{self, BufWriter, Write},
    iter,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use serde::{
    Serialize, Serializer,
    ser::{self, SerializeSeq},
};

use super::query_string::{BadParameter, QueryString};
use crate::{
    input::Moment,
    model::{EventKind, LoggedEvent},
    query::AskedPeriod,
    ui::view::{EventList, LogQuery, Ranking},
};

const DEFAULT_AGE: Duration = Duration::from_hours(24);
const BUFFER_SIZE: usize = 64 << 10;

type Events = Box<dyn Iterator<Item = Result<LoggedEvent>> + Send>;

pub(super) enum Answer {
    Events(Events),
    Ranking(Ranking),
}

/// There are no events where no state is kept.
pub(super) fn answer(directory: Option<&Path>, parameters: &QueryString) -> Result<Answer> {
    let query = query_in(parameters)?;
    if parameters.parsed("summary")? == Some(true) {
        return Ok(Answer::Ranking(
            query.ranking(directory.context("no state is kept")?)?,
        ));
    }
    Ok(Answer::Events(match directory {
        Some(directory) => Box::new(query.events(directory)?),
        None => Box::new(iter::empty()),
    }))
}

fn query_in(parameters: &QueryString) -> Result<LogQuery> {
    let job = parameters.value("job").map(str::to_owned);
    // A job's events count however long ago it ran.
    let default_since = job.is_none().then_some(Moment::Ago(DEFAULT_AGE));
    let since = parameters.parsed("since")?.or(default_since);
    let kinds = parameters.values("kind").flat_map(|list| list.split(','));
    let kinds: Result<_, _> = kinds.map(EventKind::asked_for).collect();
    Ok(LogQuery {
        period: AskedPeriod::between(
            since,
            parameters.parsed("until")?,
            &jiff::ZonedDateTime::now(),
        )?,
        what: parameters.words(),
        kinds: kinds.map_err(|advice| BadParameter {
            key: "kind",
            advice: advice.to_owned(),
        })?,
        job,
        fabric: parameters.value("fabric").map(str::to_owned),
        limit: parameters.parsed("limit")?,
    })
}

pub(super) fn write_events(events: Events, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    let events = Streamed(RefCell::new(events));
    serde_json::to_writer(&mut out, &EventList { schema: 1, events })?;
    out.flush()
}

/// A list that is read as it is written.
struct Streamed(RefCell<Events>);

impl Serialize for Streamed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for event in &mut *self.0.borrow_mut() {
            list.serialize_element(&event.map_err(ser::Error::custom)?)?;
        }
        list.end()
    }
}
