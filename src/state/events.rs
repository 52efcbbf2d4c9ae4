//! The log of events in the database.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Transaction};

use super::{database::MIGRATIONS, state::DATABASE_FILE};
use crate::model::LoggedEvent;

/// Whatever the retention, a flapping fabric must not fill the disk.
pub(super) const MOST_EVENTS: usize = 100_000;

pub(super) fn save(
    transaction: &Transaction,
    events: &[LoggedEvent],
    keep: Duration,
) -> Result<()> {
    for event in events {
        let mut insert =
            transaction.prepare_cached("INSERT INTO events (time, event) VALUES (?, ?)")?;
        insert.execute((event.time.as_millisecond(), serde_json::to_string(event)?))?;
    }
    let cutoff = Timestamp::now()
        .as_millisecond()
        .saturating_sub(keep.as_millis().try_into().unwrap_or(i64::MAX));
    let mut prune = transaction.prepare_cached(
        "DELETE FROM events WHERE time < ? OR id <= (SELECT max(id) FROM events) - ?",
    )?;
    Ok(prune.execute((cutoff, MOST_EVENTS as i64)).map(drop)?)
}

/// Takes no lock, and changes nothing.
pub(super) fn open_to_read(directory: &Path) -> Result<Connection> {
    let path = directory.join(DATABASE_FILE);
    let open = || {
        let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(
            version as usize <= MIGRATIONS.len(),
            "it has format {version}; upgrade ibmon"
        );
        Ok(connection)
    };
    open().with_context(|| format!("cannot read {}", path.display()))
}

/// The newest `limit` of that age or less, oldest first.
pub(crate) fn read_events(
    directory: &Path,
    age: Duration,
    limit: usize,
) -> Result<Vec<LoggedEvent>> {
    let (connection, since) = (
        open_to_read(directory)?,
        Timestamp::now()
            .as_millisecond()
            .saturating_sub(age.as_millis() as i64),
    );
    let mut query =
        connection.prepare("SELECT event FROM events WHERE time >= ? ORDER BY id DESC LIMIT ?")?;
    let rows = query.query_map((since, limit.min(MOST_EVENTS) as i64), |row| {
        row.get::<_, String>(0)
    })?;
    let mut events = rows
        .map(|row| {
            let mut event: LoggedEvent = serde_json::from_str(&row?)?;
            event.severity = event.finding.as_ref().map(|_| {
                if event.summary.starts_with("critical ") {
                    crate::model::Severity::Critical
                } else {
                    crate::model::Severity::Warning
                }
            });
            Ok(event)
        })
        .collect::<Result<Vec<_>>>()?;
    events.reverse();
    Ok(events)
}
