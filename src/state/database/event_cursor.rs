//! Going through the events of a period in the order in which they were logged.

use std::{collections::VecDeque, path::Path};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::{
    columns::read_json,
    events::event_mentioning,
    format::{DATABASE_FILE, open_to_read},
};
use crate::model::{End, LoggedEvent};

/// Between two batches it holds no lock, so a slow reader keeps no log from being folded in.
const BATCH: i64 = 256;

pub(crate) struct EventCursor {
    connection: Connection,
    /// In milliseconds since 1970.
    since: i64,
    until: i64,
    /// The ids that are left.
    first: i64,
    last: i64,
    batch: VecDeque<LoggedEvent>,
    /// As in `EventScan`.
    pub mentioning: Vec<String>,
}

impl EventCursor {
    pub fn open(directory: &Path, since: Timestamp, until: Timestamp) -> Result<Self> {
        let path = directory.join(DATABASE_FILE);
        let connection =
            open_to_read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (since, until) = (since.as_millisecond(), until.as_millisecond());
        let (first, last) = connection.query_row(
            "SELECT ifnull(min(id), 1), ifnull(max(id), 0) FROM events INDEXED BY events_by_time
             WHERE time BETWEEN ? AND ?",
            [since, until],
            |row| row.try_into(),
        )?;
        Ok(Self {
            connection,
            since,
            until,
            first,
            last,
            batch: VecDeque::new(),
            mentioning: Vec::new(),
        })
    }

    /// Skips all that come before the last `count` that are wanted.
    pub fn keep_newest(
        &mut self,
        count: usize,
        is_wanted: impl Fn(&LoggedEvent) -> bool,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(
            "SELECT event, id FROM events WHERE id BETWEEN ? AND ? AND +time BETWEEN ? AND ? ORDER BY id DESC",
        )?;
        let mut rows = statement.query([self.first, self.last, self.since, self.until])?;
        self.first = self.last + 1;
        let mut found = 0;
        while found < count
            && let Some(row) = rows.next()?
        {
            self.first = row.get(1)?;
            let event = event_mentioning(row, &self.mentioning)?;
            found += usize::from(event.is_some_and(|it| is_wanted(&it)));
        }
        Ok(())
    }

    /// The ends of all its events, or of those on one fabric, with each place once.
    pub fn ends(&self, fabric: Option<&str>) -> Result<Vec<End>> {
        #[derive(Deserialize)]
        struct Places {
            fabric: String,
            #[serde(default)]
            ends: Vec<End>,
        }
        let mut statement = self.connection.prepare(
            "SELECT event FROM events WHERE id BETWEEN ? AND ? AND +time BETWEEN ? AND ?",
        )?;
        let mut rows = statement.query([self.first, self.last, self.since, self.until])?;
        let mut seen = FxHashSet::default();
        let mut ends = Vec::new();
        while let Some(row) = rows.next()? {
            let event: Places = read_json(row, 0)?;
            if fabric.is_none_or(|name| event.fabric == name) {
                ends.extend(event.ends.into_iter().filter(|it| seen.insert(it.place())));
            }
        }
        Ok(ends)
    }

    fn read_batch(&mut self) -> Result<()> {
        // After an error, nothing is left.
        let first = std::mem::replace(&mut self.first, self.last + 1);
        let mut statement = self.connection.prepare_cached(
            "SELECT event, id FROM events WHERE id BETWEEN ? AND ? AND +time BETWEEN ? AND ? ORDER BY id LIMIT ?",
        )?;
        let mut rows = statement.query(params![first, self.last, self.since, self.until, BATCH])?;
        let mut last_read = self.last;
        while let Some(row) = rows.next()? {
            self.batch.extend(event_mentioning(row, &self.mentioning)?);
            last_read = row.get(1)?;
        }
        self.first = last_read + 1;
        Ok(())
    }
}

impl Iterator for EventCursor {
    type Item = Result<LoggedEvent>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.batch.is_empty() && self.first <= self.last {
            if let Err(error) = self.read_batch() {
                return Some(Err(error));
            }
        }
        self.batch.pop_front().map(Ok)
    }
}
