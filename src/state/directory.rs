//! The state directory: its lock and its database, either of which may fail and come right again.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};

use super::{
    Boot, Lock, LockError,
    database::{DATABASE_FILE, Database, Tampering, read_copy},
    memory::Memory,
};
use crate::model::{Alterations, Chronicle, Focus, Period, Time};

const LOCK_FILE: &str = "lock";
/// SQLite's write-ahead log. It has bytes while a writer has the database open, and after a crash.
const LOG_FILE: &str = "state.db-wal";

pub(super) struct Directory {
    pub path: PathBuf,
    /// Who we are, to someone who finds the lock taken.
    role: &'static str,
    pub loss: Option<Loss>,
    boot: Boot,
    database: Option<Database>,
    // After the database, so that it is released last.
    lock: Option<Lock>,
}

/// Something that the database has lost for good.
pub(super) struct Loss {
    /// For people.
    pub what: String,
    /// When a sweep first reported it.
    pub reported_at: Option<Time>,
}

impl Loss {
    pub fn new(what: String) -> Self {
        Self {
            what,
            reported_at: None,
        }
    }
}

/// What a database held when it was opened.
pub(super) struct Loaded {
    pub memory: Memory,
    /// The file was there, and had no bytes.
    pub was_emptied: bool,
}

impl Directory {
    pub fn new(path: &Path, role: &'static str, boot: Boot) -> Self {
        Self {
            path: path.into(),
            role,
            boot,
            loss: None,
            database: None,
            lock: None,
        }
    }

    pub fn database_path(&self) -> PathBuf {
        self.path.join(DATABASE_FILE)
    }

    pub fn lock(&mut self) -> Result<(), LockError> {
        if self.lock.is_none() {
            fs::create_dir_all(&self.path).map_err(|cause| LockError::Failed {
                path: self.path.clone(),
                cause,
            })?;
            self.lock = Some(Lock::acquire(&self.path.join(LOCK_FILE), self.role)?);
        }
        Ok(())
    }

    pub fn open(&mut self) -> Result<Loaded> {
        self.lock()?;
        let path = self.database_path();
        let was_emptied = path.metadata().is_ok_and(|file| file.len() == 0);
        let opened = Database::open(&path, &self.boot)
            .with_context(|| format!("cannot use {}", path.display()))?;
        self.database = Some(opened.database);
        Ok(Loaded {
            memory: opened.memory,
            was_emptied,
        })
    }

    /// For a directory that has been opened. If someone else has written to the file since, the
    /// memory is the only whole record, and all of it is stored again.
    pub fn save(&mut self, memory: &mut Memory, keep_events: Duration) -> Result<()> {
        let path = self.database_path();
        let cannot_write = || format!("cannot write {}", path.display());
        match self.database.as_ref().and_then(Database::tampering) {
            None => {}
            Some(Tampering::RemovedOrReplaced) => {
                bail!(
                    "{}: it has been removed or replaced; restart ibmon",
                    cannot_write()
                );
            }
            Some(Tampering::Overwritten) => {
                tracing::warn!(
                    "something else has written to {}; storing all the totals again",
                    path.display()
                );
                if let Some(database) = self.database.take() {
                    database.abandon();
                }
            }
        }
        if self.database.is_none() {
            if self.open()?.was_emptied {
                self.loss = Some(Loss::new(format!(
                    "{} was emptied, which has lost its events",
                    path.display()
                )));
            }
            memory.mark_all_unsaved();
            memory.break_chronicle();
        }
        match &mut self.database {
            Some(database) => database
                .save(memory, keep_events)
                .with_context(cannot_write),
            None => Ok(()),
        }
    }

    /// Lets a test make the database fail as a full or read-only disk would.
    #[cfg(test)]
    pub fn execute(&self, sql: &str) {
        self.database
            .as_ref()
            .unwrap()
            .connection
            .execute_batch(sql)
            .unwrap();
    }
}

/// Whether a process has the directory's database open, or was killed while it had.
pub(crate) fn is_in_use(directory: &Path) -> bool {
    directory
        .join(LOG_FILE)
        .metadata()
        .is_ok_and(|log| log.len() > 0)
}

/// Whether it has one that this user may read. Ask this before the process opens that database,
/// since closing any descriptor of a file gives up SQLite's locks on it.
pub(crate) fn has_database(directory: &Path) -> bool {
    fs::File::open(directory.join(DATABASE_FILE)).is_ok()
}

/// What another process has stored in that directory.
pub(super) fn borrow(directory: &Path, boot: &Boot) -> Result<Memory> {
    let path = directory.join(DATABASE_FILE);
    read_copy(&path, is_in_use(directory), boot)
        .with_context(|| format!("cannot read {}", path.display()))
}

/// What that directory has kept of a period.
pub(crate) fn read_chronicle(
    directory: &Path,
    period: Period,
    focus: &dyn Focus,
    alterations: Arc<Alterations>,
) -> Result<Chronicle> {
    Ok(Chronicle {
        is_being_written: is_in_use(directory),
        ..super::database::read_chronicle(directory, period, focus, alterations)?
    })
}
