//! One fabric's side of the state: from `Observed` to `Recorded`.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use parking_lot::Mutex;

use super::{
    Fault, FaultLog, LockError, State, Watch, chronicler::JudgedSweep, fall_log::log_new_falls,
    last_sweep::LastSweep, log_events, modules, nodes::Sighting, timeline::Timeline,
};
use crate::{
    collect::{FullCounters, Observed, Permit, ResetOutcome, ValidatedResets},
    input::parse::NameMap,
    model::{
        Account, Change, CounterGroup, End, Event, Fabric, Guid, Judged, LoggedEvent, PortId,
        PortRef, Source, StateTrouble, Time, Topology,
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
    fn own(&self) -> Option<&str> {
        match self {
            Self::Own(name) => Some(name),
            Self::StandIn(_) => None,
        }
    }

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
    /// The adapter of the one in use.
    pub own_node: Guid,
    /// `None` unless this process is one shard among several.
    pub share: Option<Share<'a>>,
    /// Why the locks on resetting are not ours, if they are needed and are not.
    pub lock_error: Option<LockError>,
    /// Why `jobs.db` cannot be used, if it cannot.
    pub jobs_error: Option<String>,
    pub watch: Watch,
    /// The time since boot when the sweep finished.
    pub uptime: Duration,
    /// Adds the jobs that they touch to a sweep's events, before those are stored.
    pub name_jobs: &'a dyn Fn(&Fabric, &mut [LoggedEvent]),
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
    /// `State::loads` when the memory learnt `topology`. `None` if it has yet to.
    learnt_in_load: Option<u32>,
    /// The same, for when `topology` got what the memory adds to it.
    annotated_in_load: u32,
    timeline: Timeline,
    last_sweep: LastSweep,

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
            learnt_in_load: None,
            annotated_in_load: 0,
            timeline: Timeline::default(),
            last_sweep: LastSweep::default(),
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

    /// Takes a topology that has just been read. The next `record` remembers it.
    pub fn adopt(&mut self, mut topology: Topology) {
        self.node_names.apply(&mut topology);
        let state = self.state.lock();
        state.annotate(&mut topology);
        self.annotated_in_load = state.loads();
        drop(state);
        if *self.topology != topology {
            self.topology = Arc::new(topology);
        }
        self.learnt_in_load = None;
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

    /// The nodes that run a subnet manager, or once did.
    pub fn managers(&self) -> Vec<Guid> {
        self.state.lock().managers(self.name())
    }

    /// Gives the samples their totals and rates, brings the past up to date, and stores it all.
    /// `clock` times the permit.
    pub fn record(
        &mut self,
        mut observed: Observed,
        viewpoint: Viewpoint,
        clock: impl FnOnce() -> Duration,
    ) -> Recorded {
        if let Some(topology) = observed.changed_topology.take() {
            self.adopt(topology);
        }
        let full_counters = std::mem::take(&mut observed.full_counters);
        let shared_state = self.state.clone();
        let mut state = shared_state.lock();

        let loaded = state.load();
        let is_unreadable = loaded.is_err();
        let mut fabric = self.remember(&mut state, observed, &viewpoint);
        let stored = loaded.and_then(|()| state.save());
        state.is_failing = stored.is_err();

        let mut faults = Vec::new();
        if let Some(error) = &viewpoint.lock_error {
            faults.push(format!("not resetting counters: {error}"));
        }
        if let Err(error) = &stored
            && !state.is_borrowed()
        {
            faults.push(format!(
                "not storing totals, and so resetting nothing: {error:#}"
            ));
        }
        let silences = state.silences();
        let of_other_files: Vec<String> = [&silences.error, &viewpoint.jobs_error]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        faults.extend_from_slice(&of_other_files);
        if let Some(past) = &mut fabric.past {
            let past = Arc::make_mut(past);
            past.planned_work = silences.silences.clone();
            past.trouble = match &stored {
                Ok(()) if !of_other_files.is_empty() => Some(StateTrouble {
                    is_unreadable: false,
                    is_in_side_file: true,
                    error: of_other_files.join("; "),
                }),
                Ok(()) => {
                    state.recent_loss(past.steady_time(), viewpoint.watch.time_to_report_loss())
                }
                Err(error) => Some(StateTrouble {
                    is_unreadable,
                    is_in_side_file: false,
                    error: format!("{error:#}"),
                }),
            };
        }
        drop(state);
        self.faults.update(faults.iter().map(Fault::new));

        let may_reset = stored.is_ok() && viewpoint.lock_error.is_none();
        Recorded {
            fabric: Fabric { faults, ..fabric },
            permit: may_reset.then(|| ResetPermit {
                full_counters,
                issued_at: clock(),
            }),
        }
    }

    /// Enters a sweep into the memory, and logs its events.
    fn remember(
        &mut self,
        state: &mut State,
        mut observed: Observed,
        viewpoint: &Viewpoint,
    ) -> Fabric {
        if state.read_clock(Time::new(observed.finished), viewpoint.uptime) {
            // The step may have come in the midst of this sweep.
            let began = observed.finished.checked_sub(observed.effort.sweep_time);
            observed.time = began.unwrap_or(observed.time);
        }
        let samples = std::mem::take(&mut observed.samples);
        let longest_pause = viewpoint.watch.longest_pause.unwrap_or(Duration::MAX);
        let readings = state.enter(&self.topology, samples, longest_pause);
        if !state.remembers() {
            return Fabric {
                readings,
                ..self.fabric_of(observed, viewpoint)
            };
        }

        let now = observed.finished;
        state.keep_up(self.name(), &self.topology, now);
        let record = state
            .memory
            .fabrics
            .get(self.name())
            .cloned()
            .unwrap_or_default();
        let mut step = self
            .timeline
            .begin(record, observed.time, now, viewpoint.watch);
        if self.learnt_in_load != Some(state.loads()) {
            if self.annotated_in_load != state.loads() {
                state.annotate(Arc::make_mut(&mut self.topology));
                self.annotated_in_load = state.loads();
            }
            let sighting = Sighting {
                fabric: self.name.own(),
                now,
                refresh_interval: state.refresh_interval(),
            };
            self.timeline
                .learn(&mut step, &mut state.memory, &mut self.topology, &sighting);
            self.learnt_in_load = Some(state.loads());
        }

        let plant = self.timeline.plant_of(&self.topology);
        let replacements = modules::follow(
            &mut state.memory,
            &plant,
            &mut observed.measurements,
            Time::new(now),
        );
        let fabric = Fabric {
            readings,
            plant: plant.into(),
            ..self.fabric_of(observed, viewpoint)
        };
        let unwatched_since = step.unwatched_since;
        let mut advanced = self.timeline.advance(step, &mut state.memory, &fabric);
        advanced.events.extend(replacements);
        let silences = state.silences();
        log_new_falls(&mut state.memory, &fabric, &silences.silences);
        self.last_sweep = LastSweep::new(advanced.past.time, unwatched_since, &advanced.events);

        // Every shard sees every change, and only one of them records it.
        let mut events = self.in_words(&advanced.events);
        events.retain(|event| fabric.owns(event.ends.iter().find_map(End::port_id)));
        if !state.is_borrowed() {
            log_events(&events);
        }
        let fabric = Fabric {
            past: Some(Arc::new(advanced.past)),
            ..fabric
        };
        (viewpoint.name_jobs)(&fabric, &mut events);
        state.add_events(&events);
        fabric
    }

    /// All of the sweep's result that needs no memory.
    fn fabric_of(&self, observed: Observed, viewpoint: &Viewpoint) -> Fabric {
        let share = viewpoint.share.as_ref();
        Fabric {
            sources: viewpoint.sources.clone(),
            own_node: Some(viewpoint.own_node),
            time: Some(observed.time),
            discovered: Some(observed.discovered),
            subnet_managers: observed.subnet_managers,
            gaps: observed.gaps,
            measurements: Arc::new(observed.measurements),
            chosen: share.map(|share| self.ports_in(share)),
            is_leader: share.is_none_or(|share| share.is_leader),
            effort: observed.effort,
            ..Fabric::new(self.name().to_owned(), self.topology.clone())
        }
    }

    /// The events of the findings that the last sweep has opened or closed.
    pub fn events_of_checks(&self, changes: Vec<Change>) -> Vec<LoggedEvent> {
        let events = changes
            .into_iter()
            .map(|change| self.last_sweep.event_of(change));
        events.map(|event| event.logged(self.name())).collect()
    }

    /// Stores the verdict on the last sweep, its events, and the checks' memo if there is a new one.
    pub fn record_checks(
        &self,
        judged: &Judged,
        watch: Watch,
        events: &[LoggedEvent],
        memo: Option<String>,
    ) {
        let ended = self.last_sweep.time;
        let sweep = JudgedSweep {
            fabric: self.name(),
            began: judged.fabric.time.map_or(ended, Time::new),
            ended,
            watcher: watch.watcher(judged.fabric.chosen.is_some()),
            verdict: &judged.verdict,
        };
        let mut state = self.state.lock();
        state.add_events(events);
        state.note_cable_ids(self.name(), &judged.fabric.plan);
        // The next sweep reports a failure.
        state.save_judgement(&sweep, memo).ok();
    }

    /// Stores which counters are about to be reset, so that a kill meanwhile loses no count.
    pub fn record_intent(&self, resets: &ValidatedResets) -> Result<()> {
        let intended: Vec<_> = resets.intended().collect();
        self.state.lock().note_intent(&intended)
    }

    /// Logs and stores which counters were cleared at that time.
    pub fn record_resets(&self, outcomes: &[ResetOutcome], time: SystemTime) {
        let mut events = Vec::new();
        for outcome in outcomes {
            let Some(end) = self.topology.find_port(outcome.port) else {
                continue;
            };
            // Traffic and wait counters can fill on every sweep, so they are only counted.
            let cleared_errors = outcome.cleared & CounterGroup::Errors.counters();
            for (counter, value) in outcome.before.iter() {
                if cleared_errors.contains(counter) {
                    let change = Change::CounterReset {
                        port: End::at(end),
                        counter,
                        value,
                    };
                    events.push(Event::new(Time::new(time), change));
                }
            }
        }
        let events = self.in_words(&events);
        log_events(&events);

        let mut state = self.state.lock();
        state.add_events(&events);
        // A failure here loses no count, and the next sweep reports it.
        state.note_resets(&Vec::from_iter(outcomes)).ok();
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
