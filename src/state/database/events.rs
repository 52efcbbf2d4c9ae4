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

/// Room is made for this many at a time.
const EVENTS_BETWEEN_TRIMS: i64 = 1000;

/// When the log is full, these go before any other, as long as more than `least` of them are left.
struct Routine {
    /// As a JSON array.
    kinds: &'static str,
    least: i64,
}

/// The first go first.
const ROUTINE: [Routine; 2] = [
    Routine {
        kinds: r#"["counter_reset"]"#,
        least: 10_000,
    },
    Routine {
        kinds: r#"["link_up", "link_down", "node_lost", "node_back"]"#,
        least: 50_000,
    },
];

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
    let mut prune = connection.prepare_cached("DELETE FROM events WHERE time < ?")?;
    prune.execute([oldest_kept.as_millisecond()])?;
    let added = events.len() as i64;
    if added > 0 && connection.last_insert_rowid() % EVENTS_BETWEEN_TRIMS < added {
        trim(connection, MAX_EVENTS as i64 - EVENTS_BETWEEN_TRIMS)?;
    }
    Ok(())
}

fn trim(connection: &Connection, most: i64) -> Result<()> {
    let count: i64 = connection.query_row("SELECT count(*) FROM events", [], |row| row.get(0))?;
    let mut excess = count - most;
    for Routine { kinds, least } in ROUTINE {
        if excess <= 0 {
            return Ok(());
        }
        excess -= connection.execute(
            "DELETE FROM events WHERE id IN (SELECT id FROM (
                 SELECT id FROM events WHERE event ->> 'kind' IN (SELECT value FROM json_each(?))
                 ORDER BY id DESC LIMIT -1 OFFSET ?
             ) ORDER BY id LIMIT ?)",
            params![kinds, least, excess],
        )? as i64;
    }
    connection.execute(
        "DELETE FROM events WHERE id IN (SELECT id FROM events ORDER BY id LIMIT ?)",
        [excess.max(0)],
    )?;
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
        let event = event_mentioning(row, scan.mentioning)?;
        if event.is_some_and(|it| visit(it).is_break()) {
            break;
        }
    }
    Ok(())
}

/// `None` if there are texts, and its JSON holds none of them.
pub(super) fn event_mentioning(
    row: &rusqlite::Row,
    texts: &[String],
) -> Result<Option<LoggedEvent>> {
    let json = row.get_ref(0)?.as_str()?;
    let is_wanted = texts.is_empty() || texts.iter().any(|text| json.contains(text));
    is_wanted.then(|| event_in(row)).transpose()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resets_and_then_falls_make_room_before_any_finding_does() {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(include_str!("v1.sql")).unwrap();
        for (kind, count) in [
            ("finding_opened", 500),
            ("link_down", 51_000),
            ("counter_reset", 11_000),
        ] {
            connection
                .execute(
                    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
                 INSERT INTO events (time, event) SELECT 0, json_object('kind', ?) FROM n",
                    params![count, kind],
                )
                .unwrap();
        }
        let left_at = |most| {
            trim(&connection, most).unwrap();
            ["finding_opened", "link_down", "counter_reset"].map(|kind| {
                let query = "SELECT count(*) FROM events WHERE event ->> 'kind' = ?";
                connection
                    .query_row(query, [kind], |row| row.get::<_, i64>(0))
                    .unwrap()
            })
        };
        assert_eq!(left_at(62_000), [500, 51_000, 10_500]);
        assert_eq!(left_at(61_000), [500, 50_500, 10_000]);
        assert_eq!(left_at(60_400), [400, 50_000, 10_000]);
    }
}
