//! One fabric's side of the state: from `Observed` to `Recorded`.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{Fault, FaultLog, LockError, State, log_events};
use crate::{
    collect::{FullCounters, Observed, Permit, ResetOutcome},
    input::parse::NameMap,
    model::{
        Account, Change, CounterGroup, End, Event, Fabric, LoggedEvent, PortId, PortRef, Source,
        Topology,
    },
};

/// What a fabric is called.
#[derive(Debug, Clone)]
pub(crate) enum FabricName {
    /// Its nodes are remembered under this name, so that it keeps it through any local port.
    Own(String),
    /// Its own name is taken by another part of it, so this one is not remembered.
    StandIn(String),
}

impl FabricName {
    fn as_str(&self) -> &str {
        match self {
            Self::Own(name) | Self::StandIn(name) => name,
        }
    }
}

/// How this host stands towards the fabric in one sweep.
pub(crate) struct Viewpoint<'a> {
    /// This host's ports on the fabric, the one in use first.
    pub sources: Vec<Source>,
    /// `None` unless this process is one shard among several.
    pub share: Option<Share<'a>>,
    /// Why the locks on resetting are not ours, if they are needed and are not.
    pub lock_error: Option<LockError>,
}

/// A shard's part of the fabric.
pub(crate) struct Share<'a> {
    pub owns: &'a dyn Fn(PortRef) -> bool,
    /// Whether it also speaks for the fabric as a whole.
    pub is_leader: bool,
}

/// The result of remembering a sweep.
pub(crate) struct Recorded {
    pub fabric: Fabric,

    /// `None` if the sweep could not be stored, or another process does the resetting.
    pub permit: Option<ResetPermit>,
}

/// Allows one reset of the counters that a sweep found full.
///
/// Only `Recorder::record` makes one, and only once that sweep is stored. It cannot be copied, and
/// the reset uses it up.
#[derive(Debug)]
pub(crate) struct ResetPermit {
    full_counters: Vec<FullCounters>,
    issued_at: Duration,
}

impl ResetPermit {
    /// When the store finished, on the clock that `record` was given.
    pub fn issued_at(&self) -> Duration {
        self.issued_at
    }
}

impl Permit for ResetPermit {
    fn into_full_counters(self) -> Vec<FullCounters> {
        self.full_counters
    }
}

pub(crate) struct Recorder {
    state: Arc<Mutex<State>>,
    name: FabricName,
    node_names: Arc<NameMap>,
    /// As last discovered or rechecked, with the map's names and with what memory adds. Sweeps
    /// share it until something changes.
    topology: Arc<Topology>,
    /// Noticed in a new topology, and logged with the next sweep.
    unlogged: Vec<Event>,
    /// Trouble on this host, such as state that cannot be stored.
    faults: FaultLog,
}

impl Recorder {
    pub fn new(
        state: Arc<Mutex<State>>,
        name: FabricName,
        node_names: Arc<NameMap>,
        topology: Topology,
    ) -> Self {
        let mut recorder = Self {
            faults: FaultLog::about(name.as_str()),
            state,
            name,
            node_names,
            topology: Arc::default(),
            unlogged: Vec::new(),
        };
        recorder.adopt(topology);
        recorder
    }

    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    /// Remembers a topology that has just been read.
    pub fn adopt(&mut self, mut topology: Topology) {
        self.node_names.apply(&mut topology);
        let own_name = match &self.name {
            FabricName::Own(name) => Some(name.as_str()),
            FabricName::StandIn(_) => None,
        };
        let recalled = self.state.lock().recall(topology, own_name);
        self.unlogged.extend(recalled.events);
        if *self.topology != recalled.topology {
            self.topology = Arc::new(recalled.topology);
        }
    }

    /// Renames the nodes, if this is another map than the last.
    pub fn use_node_names(&mut self, node_names: Arc<NameMap>) {
        if !Arc::ptr_eq(&node_names, &self.node_names) {
            self.node_names = node_names;
            self.adopt(Topology::clone(&self.topology));
        }
    }

    /// What the next sweep compares its samples with, by `Topology::port_index`.
    pub fn accounts(&self) -> Vec<Option<Arc<Account>>> {
        self.state.lock().accounts(&self.topology)
    }

    /// Gives the samples their totals and rates, and stores them. `clock` times the permit.
    pub fn record(
        &mut self,
        observed: Observed,
        viewpoint: Viewpoint,
        clock: impl FnOnce() -> Duration,
    ) -> Recorded {
        if let Some(topology) = observed.changed_topology {
            self.adopt(topology);
        }
        let share = viewpoint.share.as_ref();
        let unstored = Fabric {
            sources: viewpoint.sources,
            time: Some(observed.time),
            discovered: Some(observed.discovered),
            subnet_managers: observed.subnet_managers,
            gaps: observed.gaps,
            measurements: Arc::new(observed.measurements),
            chosen: share.map(|share| self.ports_in(share)),
            is_leader: share.is_none_or(|share| share.is_leader),
            effort: observed.effort,
            ..Fabric::new(self.name().to_owned(), self.topology.clone())
        };

        // Every shard sees every change, and only one of them records it.
        let unlogged = std::mem::take(&mut self.unlogged);
        let mut events = self.in_words(&unlogged);
        events.retain(|event| unstored.owns(event.ends.iter().find_map(End::port_id)));
        log_events(&events);

        let mut state = self.state.lock();
        state.add_events(&events);
        let entered = state.enter(self.name(), observed.time, &self.topology, observed.samples);
        drop(state);

        let may_reset = entered.stored.is_ok() && viewpoint.lock_error.is_none();
        let mut faults = Vec::new();
        if let Some(error) = viewpoint.lock_error {
            faults.push(format!("not resetting counters: {error}"));
        }
        if let Err(error) = entered.stored {
            faults.push(format!(
                "not storing totals, and so resetting nothing: {error:#}"
            ));
        }
        self.faults.update(faults.iter().map(Fault::new));
        let permit = may_reset.then(|| ResetPermit {
            full_counters: observed.full_counters,
            issued_at: clock(),
        });
        Recorded {
            fabric: Fabric {
                readings: entered.readings,
                faults,
                ..unstored
            },
            permit,
        }
    }

    /// Stores what the checks have noticed, and their memo for the next run.
    pub fn record_checks(&self, events: &[LoggedEvent], memo: String) {
        let mut state = self.state.lock();
        state.add_events(events);
        // The next sweep reports a failure.
        state.save_memo(self.name(), memo).ok();
    }

    /// Logs and stores which counters were cleared.
    pub fn record_resets(&self, outcomes: &[ResetOutcome]) {
        let mut events = Vec::new();
        for outcome in outcomes {
            let Some(end) = self.topology.find_port(outcome.port) else {
                continue;
            };
            // Traffic and wait counters can fill on every sweep, so they are only counted.
            let cleared_errors = outcome.cleared & CounterGroup::Errors.counters();
            for (counter, value) in outcome.before.iter() {
                if cleared_errors.contains(counter) {
                    events.push(Event::now(Change::CounterReset {
                        port: End::at(end),
                        counter,
                        value,
                    }));
                }
            }
        }
        let events = self.in_words(&events);
        log_events(&events);
        let mut state = self.state.lock();
        state.add_events(&events);
        // A failure here loses no count, and the next sweep reports it.
        state.note_resets(outcomes).ok();
    }

    fn in_words(&self, events: &[Event]) -> Vec<LoggedEvent> {
        events
            .iter()
            .map(|event| event.logged(self.name()))
            .collect()
    }

    fn ports_in(&self, share: &Share) -> Arc<BTreeSet<PortId>> {
        let own = self.topology.all_ports().filter(|&end| (share.owns)(end));
        Arc::new(own.map(PortRef::id).collect())
    }
}
