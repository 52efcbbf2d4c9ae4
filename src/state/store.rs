//! The state that the sweeps of one process share: the memory, and the directory that keeps it.
//!
//! Monitoring goes on when it cannot be stored. Every later sweep then tries again.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Result, anyhow};
use jiff::SignedDuration;
use rustc_hash::FxHashMap;

use super::{
    Boot, LockError,
    chronicler::JudgedSweep,
    database::MAX_EVENTS,
    directory::{self, Directory, Loss},
    entry::Entry,
    ledger,
    links::add_past_to_ports,
    memory::{Memory, age},
    nodes::{self, add_earlier_names},
    silences,
};
use crate::{
    collect::ResetOutcome,
    input::files::Watched,
    model::{
        Account, Guid, LoggedEvent, PlanNotes, PortRef, Reading, Sample, StateTrouble, Time,
        Topology,
    },
};

/// How many events wait in memory while they cannot be stored.
const MAX_UNSAVED_EVENTS: usize = MAX_EVENTS / 10;
const MAX_UNSAVED_ENTRIES: usize = 20_000;
const LONGEST_REFRESH_INTERVAL: Duration = Duration::from_hours(1);
/// How stale the stored time of an unchanged account may get. After a restart, what the port has
/// counted is dated from that time.
const ACCOUNT_REFRESH_INTERVAL: Duration = Duration::from_mins(1);

/// Where the memory comes from, and where it goes.
enum Keeping {
    /// Nothing is remembered, so there are no totals and no rates.
    Nothing,
    InMemory,
    /// It began as a copy of what another process has stored.
    Borrowed,
    /// The copy could not be made, for this reason.
    NotLent(String),
    /// The directory has not been read yet, despite a try in every sweep.
    Unread(Directory),
    InDirectory(Directory),
}

/// When one fabric's periodic work was last done.
#[derive(Clone, Copy)]
struct Upkeep {
    accounts_stored: SystemTime,
    forgotten: SystemTime,
}

pub(crate) struct State {
    pub(super) memory: Memory,
    keeping: Keeping,
    /// How often the memory has been replaced by what the directory holds, or dated anew.
    loads: u32,
    silences: Option<Watched<silences::Loaded>>,

    /// How long a port or node that is gone is remembered.
    pub forget_after: Duration,
    pub keep_events: Duration,
    /// By fabric.
    upkeep: FxHashMap<String, Upkeep>,
    pub(super) is_failing: bool,
    /// How many an operator has given this process.
    instructions: u64,
}

impl State {
    /// State for a command that keeps none. It gives no totals and no rates.
    pub fn unkept() -> Self {
        Self {
            memory: Memory::default(),
            keeping: Keeping::Nothing,
            loads: 0,
            silences: None,

            forget_after: Duration::MAX,
            keep_events: Duration::MAX,
            upkeep: FxHashMap::default(),
            is_failing: false,
            instructions: 0,
        }
    }

    /// Fails only if another process is using the directory. Other trouble shows in each sweep.
    pub fn open(
        path: &Path,
        role: &'static str,
        forget_after: Duration,
        boot: Boot,
    ) -> Result<Self, LockError> {
        let mut directory = Directory::new(path, role, boot);
        if let Err(held @ LockError::Held { .. }) = directory.lock() {
            return Err(held);
        }
        let mut state = Self {
            keeping: Keeping::Unread(directory),
            forget_after,
            silences: silences::watch(path),
            ..Self::unkept()
        };
        state.load().ok();
        Ok(state)
    }

    /// Starts from what another process has stored in that directory, and never writes to it.
    pub fn borrow(path: &Path, forget_after: Duration, boot: &Boot) -> Self {
        let state = Self {
            forget_after,
            silences: silences::watch(path),
            ..Self::unkept()
        };
        match directory::borrow(path, boot) {
            Ok(memory) => Self {
                memory,
                keeping: Keeping::Borrowed,
                ..state
            },
            Err(error) => Self {
                keeping: Keeping::NotLent(format!("{error:#}")),
                ..state
            },
        }
    }

    /// Gives totals and rates from now on, even with no directory.
    pub fn keep_in_memory(&mut self) {
        if !self.remembers() {
            self.keeping = Keeping::InMemory;
        }
    }

    pub(super) fn remembers(&self) -> bool {
        !matches!(self.keeping, Keeping::Nothing)
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.keeping, Keeping::Borrowed | Keeping::NotLent(_))
    }

    /// The one that this process stores its state in.
    pub fn directory(&self) -> Option<&Path> {
        match &self.keeping {
            Keeping::Unread(directory) | Keeping::InDirectory(directory) => Some(&directory.path),
            _ => None,
        }
    }

    /// Whether the last sweep could not be stored.
    pub fn is_failing(&self) -> bool {
        self.is_failing
    }

    pub(super) fn silences(&self) -> Arc<silences::Loaded> {
        self.silences.as_ref().map(Watched::get).unwrap_or_default()
    }

    pub(super) fn loads(&self) -> u32 {
        self.loads
    }

    /// Notes that something in the database is lost for good.
    pub fn note_loss(&mut self, what: &str) {
        if let Keeping::InDirectory(directory) = &mut self.keeping {
            let path = directory.database_path();
            directory.loss = Some(Loss::new(format!("{}: {what}", path.display())));
        }
    }

    /// A loss cannot be mended, so it is trouble only for that long after it is first reported.
    pub(super) fn recent_loss(&mut self, now: Time, longest: Duration) -> Option<StateTrouble> {
        let Keeping::InDirectory(Directory {
            loss: Some(loss), ..
        }) = &mut self.keeping
        else {
            return None;
        };
        if loss.reported_at.is_none() {
            tracing::warn!("{}", loss.what);
        }
        let reported_at = *loss.reported_at.get_or_insert(now);
        (now.since(reported_at) < longest).then(|| StateTrouble {
            is_unreadable: false,
            is_in_side_file: false,
            error: loss.what.clone(),
        })
    }

    /// The name of the fabric that most of these nodes were last seen on.
    pub fn fabric_name(&self, topology: &Topology) -> Option<String> {
        nodes::fabric_name(&self.memory, topology)
    }

    /// What the checks last left for that fabric.
    pub fn memo(&self, fabric: &str) -> Option<&str> {
        self.memory.memos.get(fabric).map(String::as_str)
    }

    /// The checks have seen all of that sweep. They leave a memo if their last one is out of date.
    pub(super) fn save_judgement(
        &mut self,
        sweep: &JudgedSweep,
        memo: Option<String>,
    ) -> Result<()> {
        let fabric = sweep.fabric;
        let memory = &mut self.memory;
        if let Some(memo) = memo {
            memory.memos.insert(fabric.to_owned(), memo);
            memory.unsaved.memos.insert(fabric.to_owned());
        }
        if let Some(record) = memory.fabrics.get_mut(fabric) {
            record.judged_at = Some(sweep.ended);
        }
        if matches!(self.keeping, Keeping::InDirectory(_)) {
            let chronicler = memory.chroniclers.entry(fabric.to_owned()).or_default();
            chronicler.follow(sweep, &mut memory.unsaved.entries);
        }
        self.save()
    }

    /// A daemon sweeps at once when this has risen.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub(super) fn note_instruction(&mut self) {
        self.instructions += 1;
    }

    /// Has each fabric's next sweep learn its topology anew.
    pub(super) fn note_changed_memory(&mut self) {
        self.loads += 1;
    }

    /// Gives ports their last peers and best rates, and nameless hosts their last names.
    pub(super) fn annotate(&self, topology: &mut Topology) {
        if self.remembers() {
            add_earlier_names(&self.memory, topology);
            add_past_to_ports(&self.memory, topology);
        }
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

    /// The nodes of that fabric that run a subnet manager, or once did.
    pub(super) fn managers(&self, fabric: &str) -> Vec<Guid> {
        let record = self.memory.fabrics.get(fabric);
        let managers = record.into_iter().flat_map(|record| &record.managers);
        managers.map(|manager| manager.guid).collect()
    }

    /// They are stored with the next save.
    pub(super) fn add_events(&mut self, events: &[LoggedEvent]) {
        if self.directory().is_none() {
            return;
        }
        let unsaved = &mut self.memory.unsaved.events;
        unsaved.extend_from_slice(events);
        let excess = unsaved.len().saturating_sub(MAX_UNSAVED_EVENTS);
        unsaved.drain(..excess);
    }

    /// For those that belong to no sweep. Returns the directory that keeps them, if there is one.
    pub fn record_events(&mut self, events: &[LoggedEvent]) -> Option<PathBuf> {
        if !events.is_empty() {
            self.add_events(events);
            // The next sweep tries again, and reports a failure.
            self.save().ok();
        }
        self.directory().map(Path::to_owned)
    }

    /// So that those who have only the state can name a cable by its ID.
    pub(super) fn note_cable_ids(&mut self, fabric: &str, plan: &PlanNotes) {
        let known = &mut self.memory.cable_ids;
        // A check that is given no plan must not take away what the others have stored.
        if !plan.cables.is_empty() && known.get(fabric) != Some(&plan.ids) {
            known.insert(fabric.to_owned(), plan.ids.clone());
            self.memory.unsaved.cable_ids.insert(fabric.to_owned());
        }
    }

    /// Enters a sweep's samples into their ports' accounts. A port that was last read more than
    /// `longest_pause` ago gets no rates.
    pub(super) fn enter(
        &mut self,
        topology: &Topology,
        samples: Vec<Option<Sample>>,
        longest_pause: Duration,
    ) -> Vec<Option<Reading>> {
        if !self.remembers() {
            return to_readings(topology, samples, |_, sample| Reading::of(&sample));
        }
        // Totals that lack the stored part would be lower than those of earlier runs.
        let has_totals = !matches!(self.keeping, Keeping::Unread(_) | Keeping::NotLent(_));
        let memory = &mut self.memory;
        to_readings(topology, samples, |end, sample| {
            let account = memory.accounts.entry(end.id()).or_default();
            let entry = ledger::enter(Arc::make_mut(account), end, &sample, longest_pause);
            if entry.has_changed {
                memory.unsaved.accounts.insert(end.id());
            }
            Reading::of(&sample).with_past(has_totals.then_some(entry.totals), entry.rates)
        })
    }

    /// It belongs before anything of a sweep is entered. Returns whether the wall clock has stepped.
    pub(super) fn read_clock(&mut self, wall: Time, uptime: Duration) -> bool {
        let Some(step) = self.memory.clock.read(wall, uptime) else {
            return false;
        };
        if !self.is_borrowed() {
            tracing::info!(
                "the clock has stepped by {:#}",
                SignedDuration::from_secs(step.as_secs())
            );
        }
        self.memory.follow_step(step);
        self.loads += 1;
        self.upkeep.clear();
        true
    }

    /// Does what is due of the work that need not be done in every sweep of that fabric.
    pub(super) fn keep_up(&mut self, fabric: &str, topology: &Topology, now: SystemTime) {
        let never = Upkeep {
            accounts_stored: SystemTime::UNIX_EPOCH,
            forgotten: SystemTime::UNIX_EPOCH,
        };
        let mut upkeep = self.upkeep.get(fabric).copied().unwrap_or(never);
        if age(upkeep.accounts_stored, now) >= ACCOUNT_REFRESH_INTERVAL.min(self.refresh_interval())
        {
            upkeep.accounts_stored = now;
            let ids = topology.all_ports().map(PortRef::id);
            let memory = &mut self.memory;
            memory
                .unsaved
                .accounts
                .extend(ids.filter(|id| memory.accounts.contains_key(id)));
            memory.unsaved.has_fabrics = true;
        }
        if age(upkeep.forgotten, now) >= self.refresh_interval() {
            upkeep.forgotten = now;
            self.forget_what_is_gone(topology);
            self.memory.unsaved.entries.push(Entry::Prune);
        }
        self.upkeep.insert(fabric.to_owned(), upkeep);
    }

    /// Stores that these counters are about to be reset. They must not be if this fails.
    pub(super) fn note_intent(&mut self, intended: &[&ResetOutcome]) -> Result<()> {
        self.change_accounts(intended, |account, reset| {
            account.resetting = reset.before.present()
        });
        let saved = self.save();
        if saved.is_err() {
            self.change_accounts(intended, |account, _| account.resetting.clear());
        }
        saved
    }

    pub(super) fn note_resets(&mut self, outcomes: &[&ResetOutcome]) -> Result<()> {
        self.change_accounts(outcomes, |account, reset| {
            ledger::note_cleared(account, reset.cleared)
        });
        self.save()
    }

    fn change_accounts(
        &mut self,
        resets: &[&ResetOutcome],
        change: impl Fn(&mut Account, &ResetOutcome),
    ) {
        for reset in resets {
            if let Some(account) = self.memory.accounts.get_mut(&reset.port) {
                change(Arc::make_mut(account), reset);
                self.memory.unsaved.accounts.insert(reset.port);
            }
        }
    }

    /// How stale a stored "last seen" may get. Storing it at every sweep would rewrite every row.
    pub(super) fn refresh_interval(&self) -> Duration {
        (self.forget_after / 4).min(LONGEST_REFRESH_INTERVAL)
    }

    fn forget_what_is_gone(&mut self, present: &Topology) {
        if let Some(span) = self.forget_after.checked_add(self.refresh_interval())
            && let Some(cutoff) = self.memory.clock.horizon.before(span).get()
        {
            self.memory.forget(cutoff, present);
        }
    }

    /// Replaces the memory with what the directory holds, if that has not been done.
    pub(super) fn load(&mut self) -> Result<()> {
        let loaded = match &mut self.keeping {
            Keeping::Unread(directory) => directory.open()?,
            Keeping::NotLent(error) => return Err(anyhow!("{error}")),
            _ => return Ok(()),
        };
        if let Keeping::Unread(mut directory) =
            std::mem::replace(&mut self.keeping, Keeping::Nothing)
        {
            if loaded.was_emptied {
                let path = directory.database_path();
                let what = format!(
                    "{} was empty, so its totals, events and lost links are gone",
                    path.display()
                );
                directory.loss = Some(Loss::new(what));
            }
            self.keeping = Keeping::InDirectory(directory);
        }
        self.memory = loaded.memory;

        self.loads += 1;
        self.upkeep.clear();
        Ok(())
    }

    pub(super) fn save(&mut self) -> Result<()> {
        let Keeping::InDirectory(directory) = &mut self.keeping else {
            self.memory.unsaved.entries.clear();
            return Ok(());
        };
        let saved = directory.save(&mut self.memory, self.keep_events);
        if self.memory.unsaved.entries.len() > MAX_UNSAVED_ENTRIES {
            self.memory.unsaved.entries = Vec::new();
            self.memory.break_chronicle();
        }
        saved
    }

    /// Lets a test make the database fail as a full or read-only disk would.
    #[cfg(test)]
    pub(super) fn execute(&self, sql: &str) {
        let Keeping::InDirectory(directory) = &self.keeping else {
            panic!("no database is open");
        };
        directory.execute(sql);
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
    let mut readings: Vec<_> = samples
        .into_iter()
        .map(|sample| {
            let end = ports.next()?;
            Some(to_reading(end, sample?))
        })
        .collect();
    readings.shrink_to_fit();
    readings
}
