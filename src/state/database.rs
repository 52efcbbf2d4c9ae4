//! The SQLite file: its format, migrations, loading and saving.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use rusqlite::{Connection, Row, Transaction, config::DbConfig, params, params_from_iter};

use super::{
    events,
    links::LinkRecord,
    memory::{Memory, NodeRecord},
};
use crate::{
    collect::Account,
    mad::host::uptime,
    model::{Counter, CounterSet, Guid, LinkRate, PortId, printable},
};

/// "ibmo".
const APPLICATION_ID: i32 = 0x6962_6D6F;
/// The format version is the number of these that a file has had.
pub(super) const MIGRATIONS: &[&str] = &[include_str!("v1.sql")];

/// Readings' monotonic times mean something only within one boot.
#[derive(Debug, Clone)]
pub(crate) struct Boot {
    pub id: String,
    pub uptime: fn() -> Duration,
}

impl Boot {
    pub fn current() -> Self {
        Self {
            id: fs::read_to_string("/proc/sys/kernel/random/boot_id")
                .unwrap_or_default()
                .trim()
                .to_owned(),
            uptime,
        }
    }
}

pub(super) struct Database {
    pub connection: Connection,
    path: PathBuf,
    inode: Option<u64>,
}

impl Database {
    /// Writes nothing to a file until it has been found sound and of a known format.
    pub fn open(path: &Path, boot: &Boot) -> Result<(Self, Memory)> {
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            tracing::warn!("{} is empty, so the totals start afresh", path.display());
        }
        let mut connection = Connection::open(path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let version = check(&connection)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        // With a write-ahead log, readers neither wait nor make us wait.
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "synchronous", "FULL")?;
        // In KiB. Rows are read once and written in order, so a larger cache would only hold old events.
        connection.pragma_update(None, "cache_size", -256)?;

        let transaction = connection.transaction()?;
        for (index, migration) in MIGRATIONS.iter().enumerate().skip(version) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", index as i64 + 1)?;
        }
        let is_same_boot = transaction
            .prepare("SELECT 1 FROM boot WHERE id = ? AND id != ''")?
            .exists([&boot.id])?;
        if !is_same_boot {
            transaction.execute_batch("UPDATE accounts SET uptime_ns = NULL; DELETE FROM boot")?;
            transaction.execute("INSERT INTO boot VALUES (?)", [&boot.id])?;
        }
        let memory = load(&transaction, (boot.uptime)())?;
        transaction.commit()?;
        Ok((
            Self {
                connection,
                path: path.into(),
                inode: inode(path),
            },
            memory,
        ))
    }

    /// When this returns `Ok`, everything is on disk.
    pub fn save(&mut self, memory: &mut Memory, keep_events: Duration) -> Result<()> {
        ensure!(
            inode(&self.path) == self.inode,
            "it has been removed or replaced; restart ibmon"
        );
        let transaction = self.connection.transaction()?;
        save_accounts(&transaction, memory)?;
        for &guid in &memory.unsaved.nodes {
            match memory.nodes.get(&guid) {
                Some(node) => transaction
                    .prepare_cached("REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?)")?
                    .execute(params![
                        guid.0 as i64,
                        node.name,
                        node.fabric,
                        to_millis(node.seen),
                        node.is_switch,
                        node.is_lost
                    ])?,
                None => transaction.execute("DELETE FROM nodes WHERE guid = ?", [guid.0 as i64])?,
            };
        }
        for id in &memory.unsaved.links {
            let text = |rate: Option<LinkRate>| rate.map(|rate| rate.to_string());
            match memory.links.get(id) {
                Some(LinkRecord {
                    peer,
                    rate,
                    best_rate,
                    is_down,
                    since,
                }) => {
                    let row = (
                        id.guid.0 as i64,
                        id.port,
                        peer.guid.0 as i64,
                        peer.port,
                        text(*rate),
                        text(*best_rate),
                        is_down,
                        since.map(to_millis),
                    );
                    transaction
                        .prepare_cached("REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
                        .execute(row)?
                }
                None => transaction.execute(
                    "DELETE FROM links WHERE guid = ? AND port = ?",
                    (id.guid.0 as i64, id.port),
                )?,
            };
        }
        for fabric in &memory.unsaved.memos {
            transaction.execute(
                "REPLACE INTO memos VALUES (?, ?)",
                (fabric, memory.memos.get(fabric)),
            )?;
        }
        events::save(&transaction, &memory.unsaved.events, keep_events)?;
        transaction.commit()?;
        memory.unsaved = Default::default();
        Ok(())
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}

/// Returns the format version.
fn check(connection: &Connection) -> Result<usize> {
    const CURE: &str = "restore a backup, or move it away to start the totals afresh";
    let inspect = || -> rusqlite::Result<(i32, i64, i64, String)> {
        let query =
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema), quick_check
                     FROM pragma_application_id, pragma_user_version, pragma_quick_check(1)";
        connection.query_row(query, [], |row| row.try_into())
    };
    let (application, version, tables, verdict) =
        inspect().map_err(|error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::NotADatabase | rusqlite::ErrorCode::DatabaseCorrupt) => {
                anyhow::anyhow!("it is damaged ({error}); {CURE}")
            }
            _ => error.into(),
        })?;
    ensure!(
        verdict == "ok",
        "it is damaged ({}); {CURE}",
        printable(&verdict)
    );
    ensure!(
        application == APPLICATION_ID || (tables, version) == (0, 0),
        "it is not ibmon's; {CURE}"
    );
    let known = MIGRATIONS.len();
    ensure!(
        (0..=known as i64).contains(&version),
        "it has format {version}, and this ibmon knows formats up to {known}; upgrade ibmon"
    );
    Ok(version as usize)
}

fn to_millis(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis() as i64
}

fn from_millis(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.max(0) as u64)
}

fn port_id(row: &Row, column: usize) -> rusqlite::Result<PortId> {
    Ok(PortId {
        guid: Guid(row.get::<_, i64>(column)? as u64),
        port: row.get(column + 1)?,
    })
}

const FIRST_COUNTER_COLUMN: usize = 6;

fn account_columns() -> String {
    let counters = Counter::ALL
        .iter()
        .map(|counter| format!(", {counter}, {counter}_carried"));
    format!(
        "guid, port, time, uptime_ns, wide, current{}",
        counters.collect::<String>()
    )
}

fn load(connection: &Connection, uptime_now: Duration) -> rusqlite::Result<Memory> {
    let account = |row: &Row| {
        let uptime = row
            .get::<_, Option<i64>>(3)?
            .map(|nanos| Duration::from_nanos(nanos as u64));
        let mut account = Account {
            time: from_millis(row.get(2)?),
            uptime: uptime.filter(|&uptime| uptime <= uptime_now),
            wide: CounterSet::from_repr_truncated(row.get(4)?),
            current: CounterSet::from_repr_truncated(row.get(5)?),
            ..Account::new()
        };
        for (&counter, column) in Counter::ALL.iter().zip((FIRST_COUNTER_COLUMN..).step_by(2)) {
            let (baseline, carried): (Option<i64>, Option<i64>) =
                (row.get(column)?, row.get(column + 1)?);
            account
                .baselines
                .set(counter, baseline.map(|value| value as u64));
            account.totals.set(
                counter,
                baseline.map(|value| value.wrapping_add(carried.unwrap_or(0)) as u64),
            );
        }
        Ok((port_id(row, 0)?, Box::new(account)))
    };
    let node = |row: &Row| {
        let record = NodeRecord {
            name: row.get(1)?,
            fabric: row.get(2)?,
            seen: from_millis(row.get(3)?),
            is_switch: row.get(4)?,
            is_lost: row.get(5)?,
        };
        Ok((Guid(row.get::<_, i64>(0)? as u64), record))
    };
    let link = |row: &Row| {
        let rate = |column| {
            row.get::<_, Option<String>>(column)
                .map(|text| LinkRate::from_spelling(&text?))
        };
        let since = row.get::<_, Option<i64>>(7)?.map(from_millis);
        Ok((
            port_id(row, 0)?,
            LinkRecord {
                peer: port_id(row, 2)?,
                rate: rate(4)?,
                best_rate: rate(5)?,
                is_down: row.get(6)?,
                since,
            },
        ))
    };
    let accounts = format!("SELECT {} FROM accounts", account_columns());
    Ok(Memory {
        accounts: connection
            .prepare(&accounts)?
            .query_map([], account)?
            .collect::<Result<_, _>>()?,
        nodes: connection
            .prepare("SELECT * FROM nodes")?
            .query_map([], node)?
            .collect::<Result<_, _>>()?,
        links: connection
            .prepare("SELECT * FROM links")?
            .query_map([], link)?
            .collect::<Result<_, _>>()?,
        memos: connection
            .prepare("SELECT * FROM memos")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?,
        unsaved: Default::default(),
    })
}

fn save_accounts(transaction: &Transaction, memory: &Memory) -> rusqlite::Result<()> {
    let places = vec!["?"; FIRST_COUNTER_COLUMN + 2 * Counter::COUNT].join(", ");
    let mut replace = transaction.prepare_cached(&format!(
        "REPLACE INTO accounts ({}) VALUES ({places})",
        account_columns()
    ))?;
    // In key order, each page is visited once.
    let mut ids: Vec<_> = memory.unsaved.accounts.iter().copied().collect();
    ids.sort_unstable();
    for id in &ids {
        let Some(account) = memory.accounts.get(id) else {
            transaction.execute(
                "DELETE FROM accounts WHERE guid = ? AND port = ?",
                (id.guid.0 as i64, id.port),
            )?;
            continue;
        };
        let head = [
            Some(id.guid.0 as i64),
            Some(id.port.into()),
            Some(to_millis(account.time)),
            account.uptime.map(|uptime| uptime.as_nanos() as i64),
            Some(account.wide.as_repr().into()),
            Some(account.current.as_repr().into()),
        ];
        let counters = Counter::ALL.iter().flat_map(|&counter| {
            let (baseline, total) = (account.baselines.get(counter), account.totals.get(counter));
            [
                baseline,
                total
                    .zip(baseline)
                    .map(|(total, baseline)| total.wrapping_sub(baseline)),
            ]
        });
        replace.execute(params_from_iter(
            head.into_iter()
                .chain(counters.map(|value| value.map(|value| value as i64))),
        ))?;
    }
    Ok(())
}
