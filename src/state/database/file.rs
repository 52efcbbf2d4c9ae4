//! Opening the file, and saving the memory to it in one transaction.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, Transaction, config::DbConfig};

use super::{accounts, cables, chronicle, entries, events, format, pasts, records};
use crate::{
    mad::host::uptime,
    state::memory::{Memory, Unsaved},
};

/// Rows are read once and written in order, so a larger cache would only hold old events.
const CACHE_KIB: i32 = 256;

/// This host's current boot. The uptimes of samples mean something only within one.
#[derive(Debug, Clone)]
pub(crate) struct Boot {
    /// Empty if it is unknown.
    pub id: String,
    pub uptime: fn() -> Duration,
}

impl Boot {
    pub fn current() -> Self {
        let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        Self {
            id: id.trim().to_owned(),
            uptime,
        }
    }
}

pub(in crate::state) struct Database {
    pub connection: Connection,
    path: PathBuf,
    /// As our own last write left it.
    stamp: Option<Stamp>,
}

/// What tells that someone else has touched the file. It is taken without opening the file, since
/// closing any descriptor of it would give up SQLite's locks.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    modified: SystemTime,
    /// It rises when another connection commits.
    data_version: i64,
}

/// What someone else has done to an open file. SQLite would write on, to its log, and notice
/// nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::state) enum Tampering {
    RemovedOrReplaced,
    Overwritten,
}

/// An open database, and what it held.
pub(in crate::state) struct Opened {
    pub database: Database,
    pub memory: Memory,
}

impl Database {
    /// Writes nothing to a file until it has been found sound and of a known format.
    pub fn open(path: &Path, boot: &Boot) -> Result<Opened> {
        let mut connection = Connection::open(path)?;
        // Even closing a file would write its log back into it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let version = format::check(&connection)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        // With a write-ahead log, readers neither wait nor make us wait.
        connection.pragma_update(None, "journal_mode", "WAL")?;
        connection.pragma_update(None, "synchronous", "FULL")?;
        // SQLite takes a negative size as KiB.
        connection.pragma_update(None, "cache_size", -CACHE_KIB)?;

        let memory = migrate_and_load(&mut connection, version, boot)?;
        let mut database = Self {
            connection,
            path: path.into(),
            stamp: None,
        };
        database.stamp = database.take_stamp();
        Ok(Opened { database, memory })
    }

    fn take_stamp(&self) -> Option<Stamp> {
        let file = self.path.metadata().ok()?;
        let data_version = self
            .connection
            .pragma_query_value(None, "data_version", |row| row.get(0));
        Some(Stamp {
            inode: file.ino(),
            length: file.len(),
            modified: file.modified().ok()?,
            data_version: data_version.unwrap_or(-1),
        })
    }

    pub fn tampering(&self) -> Option<Tampering> {
        let (Some(ours), Some(found)) = (self.stamp, self.take_stamp()) else {
            return Some(Tampering::RemovedOrReplaced);
        };
        if found.inode != ours.inode {
            return Some(Tampering::RemovedOrReplaced);
        }
        (found != ours).then_some(Tampering::Overwritten)
    }

    /// Closes a file that someone else has written, without writing our log back into it.
    pub fn abandon(self) {
        self.connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .ok();
    }

    /// When this returns `Ok`, everything is on disk.
    pub fn save(&mut self, memory: &mut Memory, keep_events: Duration) -> Result<()> {
        if memory.unsaved.is_empty() {
            return Ok(());
        }
        let written = self.write(memory, keep_events);
        self.stamp = self.take_stamp();
        written?;
        memory.unsaved = Unsaved::default();
        Ok(())
    }

    fn write(&mut self, memory: &Memory, keep_events: Duration) -> Result<()> {
        let transaction = self.connection.transaction()?;
        let oldest_kept = memory.clock.horizon.before(keep_events).timestamp();
        entries::save(&transaction, memory, oldest_kept)?;
        cables::save_link_errors(&transaction, memory)?;
        cables::save_ids(&transaction, memory)?;
        records::save_modules(&transaction, memory)?;
        accounts::save(&transaction, memory)?;
        records::save_nodes(&transaction, memory)?;
        records::save_links(&transaction, memory)?;
        records::save_memos(&transaction, memory)?;
        pasts::save_ports(&transaction, memory)?;
        pasts::save_fabrics(&transaction, memory)?;
        pasts::save_clock(&transaction, &memory.clock)?;

        events::save(&transaction, &memory.unsaved.events, oldest_kept)?;

        Ok(transaction.commit()?)
    }
}

/// What another process has stored, without a write to its directory. An older format is migrated
/// in a copy.
pub(in crate::state) fn read_copy(path: &Path, is_in_use: bool, boot: &Boot) -> Result<Memory> {
    let mut uri = url::Url::from_file_path(std::path::absolute(path)?)
        .map_err(|()| anyhow::anyhow!("it has no usable path"))?;
    if !is_in_use {
        // Even a reader would otherwise create the log files beside it.
        uri.set_query(Some("immutable=1"));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let original = Connection::open_with_flags(uri.as_str(), flags)?;
    let version = format::check(&original)?;
    let mut copy = format::copy_in_memory(&original)?;
    migrate_and_load(&mut copy, version, boot)
}

fn migrate_and_load(connection: &mut Connection, version: usize, boot: &Boot) -> Result<Memory> {
    let transaction = connection.transaction()?;
    format::migrate(&transaction, version)?;
    note_boot(&transaction, &boot.id)?;
    let memory = Memory {
        accounts: accounts::load(&transaction, (boot.uptime)())?,
        nodes: records::load_nodes(&transaction)?,
        links: records::load_links(&transaction)?,
        pasts: pasts::load_ports(&transaction)?,
        fabrics: pasts::load_fabrics(&transaction)?,
        memos: records::load_memos(&transaction)?,
        modules: records::load_modules(&transaction)?,
        cable_ids: cables::load_ids(&transaction)?,
        clock: pasts::load_clock(&transaction)?,
        chroniclers: chronicle::load_chroniclers(&transaction)?,
        ..Memory::default()
    };
    transaction.commit()?;
    Ok(memory)
}

/// Drops the stored uptimes, unless they are from this boot.
fn note_boot(transaction: &Transaction, boot_id: &str) -> rusqlite::Result<()> {
    let is_same_boot = transaction
        .prepare("SELECT 1 FROM boot WHERE id = ? AND id != ''")?
        .exists([boot_id])?;
    if !is_same_boot {
        transaction.execute_batch("UPDATE accounts SET uptime_ns = NULL; DELETE FROM boot")?;
        transaction.execute_batch("UPDATE clock SET record = json_remove(record, '$.uptime')")?;
        transaction.execute("INSERT INTO boot VALUES (?)", [boot_id])?;
    }
    Ok(())
}
