//! The `events` table: the log of what has happened, with each event as JSON.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::format::{DATABASE_FILE, open_to_read};
use crate::model::{LoggedEvent, Severity};

/// Whatever the retention, a flapping fabric must not fill the disk.
pub(in crate::state) const MAX_EVENTS: usize = 100_000;

/// The JSON in a row: the event's public form, and what that leaves out.
#[derive(Serialize, Deserialize)]
struct StoredEvent<E> {
    #[serde(flatten)]
    event: E,
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
}

pub(super) fn save(
    connection: &Connection,
    events: &[LoggedEvent],
    oldest_kept: Timestamp,
) -> Result<()> {
    for event in events {
        let severity = event.severity;
        let json = serde_json::to_string(&StoredEvent { event, severity })?;
        let mut insert =
            connection.prepare_cached("INSERT INTO events (time, event) VALUES (?, ?)")?;
        insert.execute(params![event.time.as_millisecond(), json])?;
    }
    let mut prune = connection.prepare_cached(
        "DELETE FROM events WHERE time < ? OR id <= (SELECT max(id) FROM events) - ?",
    )?;
    prune.execute(params![oldest_kept.as_millisecond(), MAX_EVENTS as i64])?;
    Ok(())
}

/// The newest `limit` events of that age or less, oldest first. It takes no lock, and changes
/// nothing, so it works while a daemon is using the directory.
pub(crate) fn read_events(
    directory: &Path,
    age: Duration,
    limit: usize,
) -> Result<Vec<LoggedEvent>> {
    let path = directory.join(DATABASE_FILE);
    let connection =
        open_to_read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut statement =
        connection.prepare("SELECT event FROM events WHERE time >= ? ORDER BY id DESC LIMIT ?")?;
    let mut rows = statement.query(params![millisecond_ago(age), limit.min(MAX_EVENTS) as i64])?;
    let mut events = Vec::new();
    while let Some(row) = rows.next()? {
        events.push(event_in(row)?);
    }
    events.reverse();
    Ok(events)
}

/// Which events to go through.
pub(crate) struct EventScan<'a> {
    pub since: Timestamp,
    pub until: Timestamp,
    /// Unless it is empty, only those whose JSON holds one of these. That spares parsing the rest.
    pub mentioning: &'a [String],
}

/// Hands over the events, newest first, until `visit` has had enough.
pub(crate) fn scan_events(
    directory: &Path,
    scan: &EventScan,
    mut visit: impl FnMut(LoggedEvent) -> std::ops::ControlFlow<()>,
) -> Result<()> {
    let path = directory.join(DATABASE_FILE);
    let connection =
        open_to_read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut statement = connection.prepare(
        "SELECT event FROM events WHERE time BETWEEN ? AND ? ORDER BY time DESC, id DESC",
    )?;
    let mut rows = statement.query([scan.since.as_millisecond(), scan.until.as_millisecond()])?;
    while let Some(row) = rows.next()? {
        let json = row.get_ref(0)?.as_str()?;
        let is_wanted =
            scan.mentioning.is_empty() || scan.mentioning.iter().any(|text| json.contains(text));
        if is_wanted && visit(event_in(row)?).is_break() {
            break;
        }
    }
    Ok(())
}

fn event_in(row: &rusqlite::Row) -> Result<LoggedEvent> {
    let StoredEvent { event, severity } = serde_json::from_str(row.get_ref(0)?.as_str()?)?;
    Ok(LoggedEvent { severity, ..event })
}

/// The time that long ago, in milliseconds since 1970.
fn millisecond_ago(age: Duration) -> i64 {
    let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
    Timestamp::now().as_millisecond().saturating_sub(age)
}
