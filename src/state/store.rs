//! The state that the sweeps of one process share: the memory, and the directory that keeps it.
//!
//! Monitoring goes on when it cannot be stored. Every later sweep then tries again.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{
    Boot, Lock, LockError,
    database::{DATABASE_FILE, Database, MAX_EVENTS},
    ledger,
    links::recall_links,
    memory::{Memory, age},
    nodes::{self, Sighting, recall_nodes},
};
use crate::{
    collect::ResetOutcome,
    model::{Account, Event, LoggedEvent, PortRef, Reading, Sample, Topology},
};

const LOCK_FILE: &str = "lock";
/// How many events wait in memory while they cannot be stored.
const MAX_UNSAVED_EVENTS: usize = MAX_EVENTS / 10;
const LONGEST_REFRESH_INTERVAL: Duration = Duration::from_secs(3600);

/// The state directory. Its lock and its database are `None` until they could be opened.
struct Directory {
    path: PathBuf,
    /// Who we are, to someone who finds the lock taken.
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
    /// Whether samples are entered into accounts at all.
    has_totals: bool,
    /// How long a port or node that is gone is remembered.
    pub forget_after: Duration,
    pub keep_events: Duration,
    /// When all of each fabric's accounts were last stored, changed or not.
    refreshed: FxHashMap<String, SystemTime>,
    is_failing: bool,
}

/// A topology with what only memory can tell of it, and what has happened since the last one.
pub(super) struct Recalled {
    pub topology: Topology,
    pub events: Vec<Event>,
}

/// A sweep's samples as readings, and whether they are now on disk.
pub(super) struct Entered {
    pub readings: Vec<Option<Reading>>,
    pub stored: Result<()>,
}

impl State {
    /// State for a command that keeps none. It gives no totals and no rates.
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

    /// Fails only if another process is using the directory. Other trouble shows in each sweep.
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

    /// Gives totals and rates from now on, even with no directory.
    pub fn keep_in_memory(&mut self) {
        self.has_totals = true;
    }

    pub fn directory(&self) -> Option<&Path> {
        Some(&self.directory.as_ref()?.path)
    }

    /// Whether the last sweep could not be stored.
    pub fn is_failing(&self) -> bool {
        self.is_failing
    }

    /// The name of the fabric that most of these nodes were last seen on.
    pub fn fabric_name(&self, topology: &Topology) -> Option<String> {
        nodes::fabric_name(&self.memory, topology)
    }

    /// What the checks last left for that fabric.
    pub fn memo(&self, fabric: &str) -> Option<&str> {
        self.memory.memos.get(fabric).map(String::as_str)
    }

    pub(super) fn save_memo(&mut self, fabric: &str, memo: String) -> Result<()> {
        self.memory.memos.insert(fabric.to_owned(), memo);
        self.memory.unsaved.memos.insert(fabric.to_owned());
        self.save()
    }

    /// Learns from a fresh topology, and gives down ports their last peers and nameless hosts their
    /// last names. `fabric` is the name to remember these nodes under.
    pub(super) fn recall(&mut self, mut topology: Topology, fabric: Option<&str>) -> Recalled {
        let now = SystemTime::now();
        let sighting = Sighting {
            fabric,
            now,
            refresh_interval: self.refresh_interval(),
        };
        let memory = &mut self.memory;
        let mut events = Vec::new();
        let newcomers = recall_nodes(memory, &mut topology, &sighting, &mut events);
        recall_links(memory, &mut topology, &newcomers, now, &mut events);
        Recalled { topology, events }
    }

    /// By `Topology::port_index`, or empty if there are none at all.
    pub(super) fn accounts(&self, topology: &Topology) -> Vec<Option<Arc<Account>>> {
        let accounts = &self.memory.accounts;
        if accounts.is_empty() {
            return Vec::new();
        }
        let mut found = Vec::with_capacity(topology.port_count());
        for end in topology.all_ports() {
            found.push(accounts.get(&end.id()).cloned());
        }
        found
    }

    /// They are stored with the next save.
    pub(super) fn add_events(&mut self, events: &[LoggedEvent]) {
        if self.directory.is_none() {
            return;
        }
        let unsaved = &mut self.memory.unsaved.events;
        unsaved.extend_from_slice(events);
        let excess = unsaved.len().saturating_sub(MAX_UNSAVED_EVENTS);
        unsaved.drain(..excess);
    }

    /// Enters the samples that a sweep of that fabric took at `now`, and stores everything new.
    pub(super) fn enter(
        &mut self,
        fabric: &str,
        now: SystemTime,
        topology: &Topology,
        samples: Vec<Option<Sample>>,
    ) -> Entered {
        if !self.has_totals {
            return Entered {
                readings: to_readings(topology, samples, |_, it| Reading::new(it, None, None)),
                stored: Ok(()),
            };
        }
        let loaded = self.load();
        let last_refresh = self.refreshed.get(fabric);
        let is_refresh = last_refresh.is_none_or(|&time| age(time, now) >= self.refresh_interval());

        let memory = &mut self.memory;
        let readings = to_readings(topology, samples, |end, sample| {
            let account = memory.accounts.entry(end.id()).or_default();
            let entry = ledger::enter(Arc::make_mut(account), end, &sample);
            if entry.has_changed || is_refresh {
                memory.unsaved.accounts.insert(end.id());
            }
            // Totals that lack the stored part would be lower than those of earlier runs.
            let totals = loaded.is_ok().then_some(entry.totals);
            Reading::new(sample, totals, entry.rates)
        });

        if is_refresh {
            self.refreshed.insert(fabric.to_owned(), now);
            self.forget_what_is_gone(now, topology);
        }
        let stored = loaded.and_then(|()| self.save());
        self.is_failing = stored.is_err();
        Entered { readings, stored }
    }

    pub(super) fn note_resets(&mut self, outcomes: &[ResetOutcome]) -> Result<()> {
        for outcome in outcomes {
            if !outcome.cleared.is_empty()
                && let Some(account) = self.memory.accounts.get_mut(&outcome.port)
            {
                ledger::note_cleared(Arc::make_mut(account), outcome.cleared);
                self.memory.unsaved.accounts.insert(outcome.port);
            }
        }
        self.save()
    }

    /// How stale a stored "last seen" may get. Storing it at every sweep would rewrite every row.
    fn refresh_interval(&self) -> Duration {
        (self.forget_after / 4).min(LONGEST_REFRESH_INTERVAL)
    }

    fn forget_what_is_gone(&mut self, now: SystemTime, present: &Topology) {
        if let Some(span) = self.forget_after.checked_add(self.refresh_interval())
            && let Some(cutoff) = now.checked_sub(span)
        {
            self.memory.forget(cutoff, present);
        }
    }

    /// Opens the database if that has not been done, and replaces the memory with what it holds.
    fn load(&mut self) -> Result<()> {
        let Some(directory) = &mut self.directory else {
            return Ok(());
        };
        if directory.database.is_some() {
            return Ok(());
        }
        directory.lock()?;
        let path = directory.path.join(DATABASE_FILE);
        let opened = Database::open(&path, &directory.boot)
            .with_context(|| format!("cannot use {}", path.display()))?;
        directory.database = Some(opened.database);
        self.memory = opened.memory;
        self.refreshed.clear();
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        if let Some(directory) = &mut self.directory
            && let Some(database) = &mut directory.database
        {
            let path = directory.path.join(DATABASE_FILE);
            database
                .save(&mut self.memory, self.keep_events)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Lets a test make the database fail as a full or read-only disk would.
    #[cfg(test)]
    pub(super) fn execute(&self, sql: &str) {
        let directory = self.directory.as_ref().unwrap();
        let database = directory.database.as_ref().unwrap();
        database.connection.execute_batch(sql).unwrap();
    }
}

/// A reading is no larger than a sample, so `collect` puts the readings where the samples were.
/// That saves a large fabric from holding both lists at once.
fn to_readings(
    topology: &Topology,
    samples: Vec<Option<Sample>>,
    mut to_reading: impl FnMut(PortRef, Sample) -> Reading,
) -> Vec<Option<Reading>> {
    let mut ports = topology.all_ports();
    samples
        .into_iter()
        .map(|sample| {
            let end = ports.next()?;
            Some(to_reading(end, sample?))
        })
        .collect()
}
