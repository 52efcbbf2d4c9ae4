//! The steps of a sweep, in order. Each hands its result to the next, and knows nothing else of it.

use std::{sync::Arc, time::Duration};

use super::{
    Connection, Context, Mode, Sight, SweptFabric,
    judge::{Judge, note_if_memo_is_damaged},
    local_ports::LocalPorts,
    naming::name_fabric,
    resetter::Resetter,
    roster::known_fabric_of,
};
use crate::{
    app::config::CounterScope,
    collect::{BackgroundRounds, Discovered, Interrupt, Observed, Path, SweepRequest, Sweeper},
    input::values::Threshold,
    mad::host::{Inventory, LocalPort},
    model::{Fabric, Judged, Lid, LoggedEvent, PortId, PortRef, Topology},
    state::{Fault, Recorded, Recorder, ResetPermit, Share, Viewpoint, Watch},
};

/// For a sweep that reads all that the config and the shard allow.
pub(crate) const EVERY_PORT: &dyn Fn(PortRef) -> bool = &|_| true;

/// A pause of this many sweeps is an outage, across which no rate is drawn.
const SWEEPS_IN_OUTAGE: u32 = 3;
/// A busy host may hold up a process for this long, however short the interval.
const SHORTEST_OUTAGE: Duration = Duration::from_secs(5);

/// What `ibmon check` makes of one subnet.
pub(crate) struct CheckedSubnet {
    pub judged: Judged,
    pub permit: Option<ResetPermit>,
}

pub(crate) struct Pipeline {
    pub(super) context: Context,
    local_ports: LocalPorts,
    pub sweeper: Sweeper,
    recorder: Recorder,
    judge: Judge,
    resetter: Resetter,
}

impl Pipeline {
    /// `taken` are the names of the other fabrics.
    pub fn new(
        context: &Context,
        connection: Connection,
        inventory: &Inventory,
        taken: &[&str],
    ) -> Self {
        let Connection {
            session,
            discovered: Discovered { topology, reach },
        } = connection;
        let local_ports = LocalPorts::on(&topology, session.local(), inventory);
        let name = name_fabric(
            context,
            &topology,
            session.local(),
            &local_ports.sources,
            taken,
        );
        let recorder = Recorder::new(context.state.clone(), name, context.names.get(), topology);
        note_if_memo_is_damaged(context, recorder.name());
        Self {
            context: context.of_fabric(Some(recorder.name())),
            local_ports,
            sweeper: Sweeper::new(session, reach),
            judge: Judge::default(),
            resetter: Resetter::default(),

            recorder,
        }
    }

    pub fn name(&self) -> &str {
        self.recorder.name()
    }

    pub fn topology(&self) -> &Arc<Topology> {
        self.recorder.topology()
    }

    pub fn as_swept(&self) -> SweptFabric {
        SweptFabric {
            name: self.name().to_owned(),
            topology: self.topology().clone(),
        }
    }

    /// How many an operator has given this process.
    pub fn instructions(&self) -> u64 {
        self.context.state.lock().instructions()
    }

    /// The time since boot.
    pub fn now(&self) -> Duration {
        self.sweeper.session.now()
    }

    /// Observes the fabric, with the counters of the chosen ports, and remembers it.
    pub fn sweep(&mut self, is_chosen: &dyn Fn(PortRef) -> bool) -> Result<Recorded, Interrupt> {
        let context = &self.context;
        self.recorder.use_node_names(context.names.get());
        // Taken before reading, so that nobody else resets between our reading and our reset.
        let lock_error = self.resetter.lock(context, &self.local_ports).err();

        let shard = context.shard.clone();
        let is_own = |end: PortRef| {
            let shard = shard.as_ref();
            shard.is_none_or(|shard| shard.owns(end.node, end.port))
        };
        let settings = &context.config.sweep;
        let is_in_scope =
            |end: PortRef| settings.counters == CounterScope::All || end.node.is_switch();
        let observed = self.sweeper.sweep(&SweepRequest {
            former_managers: &self.recorder.managers(),
            topology: self.recorder.topology(),
            accounts: self.recorder.accounts(),
            is_chosen: &|end| is_in_scope(end) && is_own(end) && is_chosen(end),
            reset_threshold: settings.reset_threshold,
            background: background_rounds(context),
        })?;
        let uptime = self.now();
        if let Some(topology) = &observed.changed_topology {
            self.give_way_if_sight_fails(topology)?;
        }

        let name_jobs = self.job_namer();
        let viewpoint = Viewpoint {
            sources: self.local_ports.sources.clone(),
            own_node: self.sweeper.session.local().node_guid,
            share: shard.as_ref().map(|shard| Share {
                owns: &is_own,
                is_leader: shard.turn == 0,
            }),
            lock_error,
            jobs_error: self.context.jobs.storage_error(),
            watch: self.watch(),
            uptime,
            name_jobs: &name_jobs,
        };
        Ok(self.remember(observed, viewpoint))
    }

    /// Fails if the port in use shows less than it did, and another may show more. What it shows now
    /// is then never remembered or judged, since it would blame the fabric for a fault of this host.
    fn give_way_if_sight_fails(&self, now_seen: &Topology) -> Result<(), Interrupt> {
        let in_use = self.sweeper.session.local();
        let sight = Sight::of(now_seen, in_use);
        if sight >= Sight::of(self.topology(), in_use) {
            return Ok(());
        }
        let can_take_over = |port: &LocalPort| {
            let is_on_fabric = self.topology().has_port_guid(port.guid)
                || known_fabric_of(&port.identity(), &self.context).as_deref() == Some(self.name());
            let shows_more = port.is_active || sight == Sight::Nothing;
            port.source != in_use.source && is_on_fabric && shows_more
        };
        if !self.context.inventory().usable.iter().any(can_take_over) {
            return Ok(());
        }
        Err(match sight {
            Sight::Nothing => Interrupt::LocalLinkPassesNothing,
            Sight::Topology | Sight::Counters => Interrupt::LocalPortNotActive,
        })
    }

    /// Observes the subnet managers and no counters, and remembers the topology.
    pub fn describe(&mut self) -> Result<Fabric, Interrupt> {
        let observed = self.sweeper.describe()?;
        let uptime = self.now();
        let name_jobs = self.job_namer();
        let viewpoint = Viewpoint {
            sources: self.local_ports.sources.clone(),
            own_node: self.sweeper.session.local().node_guid,
            share: None,
            lock_error: None,
            jobs_error: None,
            watch: self.watch(),
            uptime,
            name_jobs: &name_jobs,
        };
        Ok(self.remember(observed, viewpoint).fabric)
    }

    fn watch(&self) -> Watch {
        let config = &self.context.config;
        let period = config
            .sweep
            .interval
            .get()
            .max(self.sweeper.effort().sweep_time);
        let longest_pause = (SWEEPS_IN_OUTAGE * period).max(SHORTEST_OUTAGE);
        Watch {
            longest_pause: (self.context.mode == Mode::Continuous).then_some(longest_pause),
            error_window: self.context.checks.lock().of(self.name()).error_window,
        }
    }

    fn job_namer(&self) -> impl Fn(&Fabric, &mut [LoggedEvent]) + use<> {
        let jobs = self.context.jobs.clone();
        let config = self.context.config.clone();
        move |fabric, events| jobs.name_in_events(fabric, &config.jobs.rename, events)
    }

    fn remember(&mut self, observed: Observed, viewpoint: Viewpoint) -> Recorded {
        let clock = || self.sweeper.session.now();
        self.recorder.record(observed, viewpoint, clock)
    }

    /// Runs the checks on the last sweep's fabric.
    pub fn judge(&mut self, fabric: Fabric) -> Judged {
        let fabric = Fabric {
            unexplained_ports: self.context.unexplained_ports.lock().clone(),
            drain: self.context.drains.record(),
            ..fabric
        };
        let now = self.now();
        let watch = self.watch();
        self.judge
            .judge(&self.context, &self.recorder, fabric, watch, now)
    }

    /// Looks and judges once. Whether errors are rising now takes two readings, so unless this
    /// process's own state holds a recent one, a second sweep follows the first.
    pub fn check(&mut self) -> Result<CheckedSubnet, Interrupt> {
        let mut recorded = self.sweep(EVERY_PORT)?;
        // No time may pass between the last reading and its resets, so a second follows these.
        let has_policy = self.context.checks.lock().of(self.name()).policy.is_some();
        let tables = has_policy
            .then(|| self.read_port_tables(true))
            .transpose()?;
        if has_policy || self.needs_second_reading(&recorded.fabric) {
            let until = self.now() + self.context.config.check.window.get();
            self.sweeper.session.wait(until)?;
            recorded = self.sweep(EVERY_PORT)?;
        }
        Arc::make_mut(&mut recorded.fabric.measurements).tables = tables;
        Ok(CheckedSubnet {
            judged: self.judge(recorded.fabric),
            permit: recorded.permit,
        })
    }

    fn needs_second_reading(&self, fabric: &Fabric) -> bool {
        if fabric.ports_read().next().is_none() {
            return false;
        }
        let error_window = self.watch().error_window.as_secs_f64();
        let mut rates = fabric
            .ports_read()
            .filter_map(|port| port.reading.rates.as_ref());
        self.context.state.lock().is_borrowed() || !rates.any(|rates| rates.seconds <= error_window)
    }

    /// Resets the counters that the last sweep found full, and returns what failed. It belongs
    /// after that sweep's output, which is the only record of the values where no state is kept.
    pub fn reset(&mut self, permit: Option<ResetPermit>) -> Result<Vec<Fault>, Interrupt> {
        let Some(permit) = permit else {
            return Ok(Vec::new());
        };
        self.resetter
            .reset(permit, &mut self.sweeper, &self.recorder)
    }

    /// The discovery goes on during later sweeps, and `Session::wait` returns it.
    pub fn start_discovery(&mut self) {
        self.sweeper.session.set_keys(self.context.keys.get());
        self.sweeper
            .session
            .start_discovery(self.recorder.topology().clone());
    }

    /// Goes by a new discovery from now on.
    pub fn adopt(&mut self, discovered: Discovered) -> Result<(), Interrupt> {
        let topology = self.sweeper.adopt(discovered, self.recorder.topology())?;
        self.give_way_if_sight_fails(&topology)?;
        self.recorder.adopt(topology);
        let in_use = self.sweeper.session.local();
        self.local_ports = LocalPorts::on(self.topology(), in_use, &self.context.inventory());
        Ok(())
    }

    /// What the last discovery found, with nothing asked anew. It serves to look up nodes by name.
    pub fn outline(&self) -> Fabric {
        Fabric {
            sources: vec![self.sweeper.session.local().source.clone()],
            own_node: Some(self.sweeper.session.local().node_guid),
            time: Some(self.sweeper.session.time()),
            gaps: self.sweeper.discovery_gaps().to_vec(),
            ..Fabric::new(self.name().to_owned(), self.topology().clone())
        }
    }

    /// The way that the switches' tables send a packet from `start` to `destination`.
    pub fn follow_route(&mut self, start: PortId, destination: Lid) -> Result<Path, Interrupt> {
        let topology = self.recorder.topology();
        self.sweeper.follow_route(topology, start, destination)
    }
}

fn background_rounds(context: &Context) -> BackgroundRounds {
    match (context.mode, context.config.sweep.reset_threshold) {
        (Mode::Continuous, _) => BackgroundRounds::Start,
        // There is no later sweep for their values to show in.
        (Mode::OneShot, Threshold::Off) => BackgroundRounds::Await,
        // It was asked for. The counters that are full are read again after it.
        (Mode::OneShot, _) if context.config.phy.enabled => BackgroundRounds::Await,
        // Whatever was counted during the wait would be lost to the reset.
        (Mode::OneShot, Threshold::Percent(_)) => BackgroundRounds::Skip,
    }
}
