//! Opening the file, and saving the memory to it in one transaction.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use rusqlite::{Connection, Transaction, config::DbConfig};

use super::{accounts, events, format, records};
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
    /// Of the file that was opened. Writes to one that has since been replaced would be lost.
    inode: Option<u64>,
}

/// An open database, and what it held.
pub(in crate::state) struct Opened {
    pub database: Database,
    pub memory: Memory,
}

impl Database {
    /// Writes nothing to a file until it has been found sound and of a known format.
    pub fn open(path: &Path, boot: &Boot) -> Result<Opened> {
        if path.metadata().is_ok_and(|file| file.len() == 0) {
            tracing::warn!("{} is empty, so the totals start afresh", path.display());
        }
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

        let transaction = connection.transaction()?;
        format::migrate(&transaction, version)?;
        note_boot(&transaction, &boot.id)?;
        let memory = Memory {
            accounts: accounts::load(&transaction, (boot.uptime)())?,
            nodes: records::load_nodes(&transaction)?,
            links: records::load_links(&transaction)?,
            memos: records::load_memos(&transaction)?,
            unsaved: Unsaved::default(),
        };
        transaction.commit()?;
        let database = Self {
            connection,
            path: path.into(),
            inode: inode(path),
        };
        Ok(Opened { database, memory })
    }

    /// When this returns `Ok`, everything is on disk.
    pub fn save(&mut self, memory: &mut Memory, keep_events: Duration) -> Result<()> {
        ensure!(
            inode(&self.path) == self.inode,
            "it has been removed or replaced; restart ibmon"
        );
        let transaction = self.connection.transaction()?;
        accounts::save(&transaction, memory)?;
        records::save_nodes(&transaction, memory)?;
        records::save_links(&transaction, memory)?;
        records::save_memos(&transaction, memory)?;
        events::save(&transaction, &memory.unsaved.events, keep_events)?;
        transaction.commit()?;
        memory.unsaved = Unsaved::default();
        Ok(())
    }
}

/// Drops the stored uptimes, unless they are from this boot.
fn note_boot(transaction: &Transaction, boot_id: &str) -> rusqlite::Result<()> {
    let is_same_boot = transaction
        .prepare("SELECT 1 FROM boot WHERE id = ? AND id != ''")?
        .exists([boot_id])?;
    if !is_same_boot {
        transaction.execute_batch("UPDATE accounts SET uptime_ns = NULL; DELETE FROM boot")?;
        transaction.execute("INSERT INTO boot VALUES (?)", [boot_id])?;
    }
    Ok(())
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}
