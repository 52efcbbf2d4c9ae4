//! `jobs.db`: one row for each run of a job.
//!
//! It is apart from `state.db`, so that trouble with it costs no totals, and so that a command that
//! borrows the state need not copy a month of jobs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Params, params};

use super::run::Run;

const FILE: &str = "jobs.db";
const VERSION: u32 = 1;
/// The oldest go first, whatever their age.
const MAX_RUNS: i64 = 500_000;
/// The most that one question gets: the newest.
pub(super) const MAX_LISTED: usize = 20_000;

/// Times are seconds since 1970. `start` is 0 if it is not known.
const SCHEMA: &str = "
    BEGIN;
    CREATE TABLE runs (
        id TEXT NOT NULL,
        start INTEGER NOT NULL,
        alias TEXT,
        last_seen INTEGER NOT NULL,
        has_ended INTEGER NOT NULL,
        run TEXT NOT NULL,
        UNIQUE (id, start)
    ) STRICT;
    CREATE INDEX runs_by_alias ON runs (alias) WHERE alias IS NOT NULL;
    CREATE INDEX runs_by_time ON runs (last_seen);
    CREATE INDEX unfinished_runs ON runs (has_ended) WHERE NOT has_ended;
    PRAGMA user_version = 1;
    COMMIT;";

pub(super) fn exists(directory: &Path) -> bool {
    directory.join(FILE).exists()
}

pub(super) fn save(
    directory: &Path,
    runs: impl Iterator<Item = Run>,
    oldest_kept: Timestamp,
) -> Result<()> {
    let path = directory.join(FILE);
    let write = || {
        let mut connection = Connection::open(&path)?;
        if version_of(&connection)? == 0 {
            connection.execute_batch(SCHEMA)?;
        }
        let transaction = connection.transaction()?;
        for run in runs {
            transaction
                .prepare_cached("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)")?
                .execute(params![
                    &*run.job.id,
                    run.job.start.map_or(0, Timestamp::as_second),
                    run.job.alias,
                    run.last_seen.as_second(),
                    run.has_ended,
                    serde_json::to_string(&run)?,
                ])?;
        }
        transaction.execute(
            "DELETE FROM runs WHERE last_seen < ?",
            [oldest_kept.as_second()],
        )?;
        transaction.execute(
            "DELETE FROM runs WHERE last_seen < (SELECT last_seen FROM runs ORDER BY last_seen DESC LIMIT 1 OFFSET ?)",
            [MAX_RUNS],
        )?;
        anyhow::Ok(transaction.commit()?)
    };
    write().with_context(|| format!("cannot write {}, which holds only the jobs", path.display()))
}

fn version_of(connection: &Connection) -> Result<u32> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= VERSION, "it has format {version}; upgrade ibmon");
    Ok(version)
}

/// The stored runs, for reading. There are none if the file has not been written yet.
pub(super) struct Stored {
    connection: Option<Connection>,
}

impl Stored {
    pub fn open(directory: Option<&Path>) -> Result<Self> {
        let Some(path) = directory
            .map(|directory| directory.join(FILE))
            .filter(|path| path.exists())
        else {
            return Ok(Self { connection: None });
        };
        let open = || {
            let connection = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            anyhow::Ok((version_of(&connection)? > 0).then_some(connection))
        };
        let connection = open().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { connection })
    }

    pub fn unfinished(&self) -> Result<Vec<Run>> {
        self.select("WHERE NOT has_ended ORDER BY last_seen", [])
    }

    /// The newest is first. A scheduler uses an ID again, and a requeued job keeps its own.
    /// The two ranges are the names that go on with `+` or `_`, as those of its parts do.
    pub fn named(&self, word: &str) -> Result<Vec<Run>> {
        self.select(
            "WHERE id = ?1 OR alias = ?1
             OR (alias > ?1 || '+' AND alias < ?1 || ',') OR (alias > ?1 || '_' AND alias < ?1 || '`')
             ORDER BY last_seen DESC",
            [word],
        )
    }

    /// The newest few with that text in their id, name or user, among the newest that are listed.
    pub fn holding(&self, text: &str) -> Result<Vec<Run>> {
        const MOST_FOUND: usize = 100;
        self.select(
            "WHERE last_seen >= coalesce(
                 (SELECT last_seen FROM runs ORDER BY last_seen DESC LIMIT 1 OFFSET ?2), 0)
             AND instr(lower(run), lower(?1))
             AND instr(lower(id || ' ' || (run ->> '$.job.name') || ' ' || (run ->> '$.job.user')), lower(?1))
             ORDER BY last_seen DESC LIMIT ?3",
            params![text, MAX_LISTED as i64, MOST_FOUND as i64],
        )
    }

    pub fn seen_since(&self, time: Timestamp) -> Result<Vec<Run>> {
        self.select(
            "WHERE last_seen >= ? ORDER BY last_seen DESC LIMIT ?",
            [time.as_second(), MAX_LISTED as i64],
        )
    }

    fn select(&self, clauses: &str, parameters: impl Params) -> Result<Vec<Run>> {
        let Some(connection) = &self.connection else {
            return Ok(Vec::new());
        };
        let read = || {
            let mut statement =
                connection.prepare_cached(&format!("SELECT run FROM runs {clauses}"))?;
            let mut rows = statement.query(parameters)?;
            let mut runs = Vec::new();
            while let Some(row) = rows.next()? {
                runs.push(serde_json::from_str(row.get_ref(0)?.as_str()?)?);
            }
            anyhow::Ok(runs)
        };
        read().with_context(|| format!("cannot read {FILE}; move it away to start the jobs afresh"))
    }
}
