//! The state that sweeps share. Monitoring goes on when it cannot be stored.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{
    Boot, Lock, LockError,
    database::Database,
    events::MOST_EVENTS,
    memory::{Memory, age},
};
use crate::{
    collect::{Account, ResetOutcome, Surprise},
    model::{Event, Fabric, Port, PortId, Reading, Topology},
};

pub(super) const DATABASE_FILE: &str = "state.db";
const LOCK_FILE: &str = "lock";

struct Directory {
    path: PathBuf,
    role: &'static str,
    boot: Boot,
    database: Option<Database>,
    // After the database, so that it is released last.
    lock: Option<Lock>,
}

impl Directory {
    fn lock(&mut self) -> Result<(), LockError> {
        if self.lock.is_none() {
            fs::create_dir_all(&self.path).map_err(|cause| LockError::Failed {
                path: self.path.clone(),
                cause,
            })?;
            self.lock = Some(Lock::acquire(&self.path.join(LOCK_FILE), self.role)?);
        }
        Ok(())
    }
}

pub(crate) struct State {
    memory: Memory,
    directory: Option<Directory>,
    has_totals: bool,
    pub forget_after: Duration,
    pub keep_events: Duration,
    /// When all of each fabric's accounts were last stored, changed or not.
    refreshed: FxHashMap<String, SystemTime>,
    is_failing: bool,
}

impl State {
    /// State for a command that keeps none: it gives no totals.
    pub fn unkept() -> Self {
        Self {
            memory: Memory::default(),
            directory: None,
            has_totals: false,
            forget_after: Duration::MAX,
            keep_events: Duration::MAX,
            refreshed: FxHashMap::default(),
            is_failing: false,
        }
    }

    /// Fails only if another process is using the directory. Other trouble shows in `record`.
    pub fn open(
        path: &Path,
        role: &'static str,
        forget_after: Duration,
        boot: Boot,
    ) -> Result<Self, LockError> {
        let mut directory = Directory {
            path: path.into(),
            role,
            boot,
            database: None,
            lock: None,
        };
        if let Err(held @ LockError::Held { .. }) = directory.lock() {
            return Err(held);
        }
        let mut state = Self {
            directory: Some(directory),
            has_totals: true,
            forget_after,
            ..Self::unkept()
        };
        state.load().ok();
        Ok(state)
    }

    fn load(&mut self) -> Result<()> {
        let Some(directory) = self
            .directory
            .as_mut()
            .filter(|directory| directory.database.is_none())
        else {
            return Ok(());
        };
        directory.lock()?;
        let path = directory.path.join(DATABASE_FILE);
        let (database, stored) = Database::open(&path, &directory.boot)
            .with_context(|| format!("cannot use {}", path.display()))?;
        (directory.database, self.memory) = (Some(database), stored);
        self.refreshed.clear();
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        let Some(Directory {
            database: Some(database),
            path,
            ..
        }) = &mut self.directory
        else {
            return Ok(());
        };
        database
            .save(&mut self.memory, self.keep_events)
            .with_context(|| format!("cannot write {}", path.join(DATABASE_FILE).display()))
    }

    /// How stale a stored "last seen" may get. Storing it at every sweep would rewrite every row.
    fn refresh_interval(&self) -> Duration {
        (self.forget_after / 4).min(Duration::from_secs(3600))
    }

    pub fn fabric_name(&self, topology: &Topology) -> Option<String> {
        self.memory.fabric_name(topology)
    }

    /// Gives down ports their last peers and nameless hosts their last names. `fabric` is the name
    /// to remember these nodes under.
    pub fn recall(&mut self, topology: &mut Topology, fabric: Option<&str>) -> Vec<Event> {
        self.memory
            .recall(topology, fabric, SystemTime::now(), self.refresh_interval())
    }

    /// Gives totals and rates from now on, even with no directory.
    pub fn keep_in_memory(&mut self) {
        self.has_totals = true;
    }

    pub fn directory(&self) -> Option<&Path> {
        self.directory
            .as_ref()
            .map(|directory| directory.path.as_path())
    }

    /// They are stored with the next save.
    pub fn add_events(&mut self, events: Vec<crate::model::LoggedEvent>) {
        let unsaved = &mut self.memory.unsaved.events;
        unsaved.extend(events.into_iter().filter(|_| self.directory.is_some()));
        unsaved.drain(..unsaved.len().saturating_sub(MOST_EVENTS / 10));
    }

    pub fn memo(&self, fabric: &str) -> Option<&str> {
        self.memory.memos.get(fabric).map(String::as_str)
    }

    pub fn save_memo(&mut self, fabric: &str, memo: String) -> Result<()> {
        self.memory.memos.insert(fabric.to_owned(), memo);
        self.memory.unsaved.memos.insert(fabric.to_owned());
        self.save()
    }

    pub fn judge(&self, id: PortId, port: &Port, reading: &Reading) -> Surprise {
        self.memory
            .accounts
            .get(&id)
            .map(|account| account.judge(port, reading))
            .unwrap_or_default()
    }

    /// Gives the readings their totals and rates, and stores them. After an error, nothing may be reset.
    pub fn record(&mut self, fabric: &mut Fabric) -> Result<()> {
        if !self.has_totals {
            return Ok(());
        }
        let loaded = self.load();
        let now = fabric.time.unwrap_or_else(SystemTime::now);
        let refreshed = self.refreshed.get(&fabric.name);
        let is_refresh = refreshed.is_none_or(|&time| age(time, now) >= self.refresh_interval());
        for ((node, port), reading) in fabric.topology.ports().zip(&mut fabric.readings) {
            let Some(reading) = reading else { continue };
            let id = node.port_id(port);
            if self
                .memory
                .accounts
                .entry(id)
                .or_insert_with(|| Box::new(Account::new()))
                .enter(node, port, reading)
                || is_refresh
            {
                self.memory.unsaved.accounts.insert(id);
            }
            // Totals that lack the stored part would be lower than those of earlier runs.
            if loaded.is_err() {
                reading.set_totals(None);
            }
        }
        if is_refresh {
            self.refreshed.insert(fabric.name.clone(), now);
            let cutoff = self
                .forget_after
                .checked_add(self.refresh_interval())
                .and_then(|span| now.checked_sub(span));
            cutoff
                .into_iter()
                .for_each(|cutoff| self.memory.forget(cutoff, &fabric.topology));
        }
        let stored = loaded.and_then(|()| self.save());
        self.is_failing = stored.is_err();
        stored
    }

    /// Whether the last `record` failed.
    pub fn is_failing(&self) -> bool {
        self.is_failing
    }

    pub fn record_resets(&mut self, outcomes: &[ResetOutcome]) -> Result<()> {
        for outcome in outcomes
            .iter()
            .filter(|outcome| !outcome.cleared.is_empty())
        {
            if let Some(account) = self.memory.accounts.get_mut(&outcome.port) {
                account.note_cleared(outcome.cleared);
                self.memory.unsaved.accounts.insert(outcome.port);
            }
        }
        self.save()
    }

    /// Lets a test make the database fail as a full or read-only disk would.
    #[cfg(test)]
    pub fn execute(&self, sql: &str) {
        self.directory
            .as_ref()
            .unwrap()
            .database
            .as_ref()
            .unwrap()
            .connection
            .execute_batch(sql)
            .unwrap();
    }
}
