//! One open local port, and the collectors that are running on it.
//!
//! The session has no thread. It moves only inside its own methods, and then every round moves:
//! the one that the caller waits for, a discovery, and any measurements in the background.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use super::{
    MKeys,
    collector::{Collected, Collector, Health},
    collectors::{
        self,
        audit::AuditOptions,
        counters::{Moment, Prefetch, Prefetched},
        discovery::{ActivePort, Addresses, Discovery},
        physical::PhyOptions,
        single_request::SingleRequest,
    },
    end_port::LOCAL_END_PORT,
    measurement::{Scheduled, SweepView},
    round::{InProgress, Round},
};
use crate::{
    mad::{
        Packet,
        engine::{Completion, Engine, EngineOptions, Order, PortLost, Priority, Traffic},
        host::{Host, LocalPort, PmaAddressing},
    },
    model::{
        Failure, Measurements, Time, Topology,
        audit::{ByPort, PortSettings},
    },
};

/// The longest that a request to stop goes unnoticed.
const STOP_LATENCY: Duration = Duration::from_millis(200);
/// While requests time out, the local link is looked at this often. A timeout takes twice as long.
const LINK_CHECK_INTERVAL: Duration = Duration::from_millis(500);

// The senders that the orders of each round are tagged with.
const CALLER: u16 = 0;
const DISCOVERY: u16 = 1;
const FIRST_MEASUREMENT: u16 = 2;

/// Why a session cannot go on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Interrupt {
    #[error(transparent)]
    Lost(#[from] PortLost),
    #[error("the local link is down")]
    LocalLinkDown,
    #[error("the local link is up but passes nothing")]
    LocalLinkPassesNothing,
    #[error("the local port is no longer active")]
    LocalPortNotActive,
    #[error("told to stop")]
    Stopped,
}

/// How far the session has got. It is reported after every completion.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Progress {
    Discovering {
        nodes: usize,
    },
    Reading {
        answers: usize,
        /// How many there will be, if that is known.
        expected: Option<usize>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SessionOptions {
    pub engine: EngineOptions,
    pub addressing: PmaAddressing,
    pub keys: Arc<MKeys>,
    /// Without it, no vendor request is sent.
    pub phy: Option<PhyOptions>,
    /// For an audit in the background.
    pub audit: Option<AuditOptions>,
}

/// The result of a discovery.
pub(crate) struct Discovered {
    /// For the `Recorder`, which adds what only it knows of the nodes and links.
    pub topology: Topology,
    /// For the `Sweeper`.
    pub reach: Reach,
}

/// What a sweeper needs of a discovery, besides the topology.
pub(crate) struct Reach {
    pub took: Duration,
    pub(super) addresses: Addresses,
    pub(super) settings: Arc<ByPort<PortSettings>>,
    /// The counters that were read on the way, if any were.
    pub(super) prefetched: Option<Prefetched>,
}

pub(crate) struct Session {
    engine: Engine,
    local: LocalPort,
    keys: Arc<MKeys>,
    stop: Arc<AtomicBool>,
    on_progress: Box<dyn FnMut(Progress) + Send>,
    /// Completions other than a discovery's, for `Progress`.
    answers: usize,
    expected_answers: Option<usize>,
    discovery: Option<Round<Discovery>>,
    /// The port that the discovery's last answer showed to be active, if it did.
    active_port: Option<ActivePort>,
    /// A finished discovery that `wait` has not returned yet.
    discovered: Option<Discovered>,
    measurements: Vec<Box<dyn Scheduled>>,
    next_link_check: Duration,
}

impl Session {
    /// Setting `stop` interrupts whatever the session is doing.
    pub fn open(
        host: &dyn Host,
        local: LocalPort,
        options: &SessionOptions,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, PortLost> {
        let transport = host.open(&local, options.addressing).map_err(PortLost)?;
        Ok(Self {
            engine: Engine::new(transport, options.engine),
            local,
            keys: options.keys.clone(),
            stop,
            on_progress: Box::new(|_| {}),
            answers: 0,
            expected_answers: None,
            discovery: None,
            active_port: None,
            discovered: None,
            measurements: collectors::measurements(options.phy, options.audit),
            next_link_check: Duration::ZERO,
        })
    }

    pub fn report_progress(&mut self, on_progress: impl FnMut(Progress) + Send + 'static) {
        self.on_progress = Box::new(on_progress);
    }

    /// Starts the count of `Progress` afresh, for a round whose size is known.
    pub(super) fn expect_answers(&mut self, count: usize) {
        self.answers = 0;
        self.expected_answers = Some(count);
    }

    /// Replaces the flag that `open` was given.
    pub fn stop_on(&mut self, stop: Arc<AtomicBool>) {
        self.stop = stop;
    }

    /// For the next discovery.
    pub fn set_keys(&mut self, keys: Arc<MKeys>) {
        self.keys = keys;
    }

    pub(super) fn keys(&self) -> Arc<MKeys> {
        self.keys.clone()
    }

    pub fn local(&self) -> &LocalPort {
        &self.local
    }

    /// The time since boot.
    pub fn now(&self) -> Duration {
        self.engine.now()
    }

    /// The wall clock.
    pub fn time(&self) -> SystemTime {
        self.engine.time()
    }

    pub(super) fn moment(&self) -> Moment {
        Moment {
            time: self.time(),
            uptime: self.now(),
        }
    }

    pub(super) fn take_traffic(&mut self) -> Traffic {
        self.engine.take_traffic()
    }

    /// Returns whether counter queries have been leaving by the wrong entry of the P_Key table.
    pub(super) fn follow_partition(&mut self) -> Result<bool, PortLost> {
        self.engine.follow_partition()
    }

    #[cfg(test)]
    pub(super) fn add_measurement(&mut self, measurement: Box<dyn Scheduled>) {
        self.measurements.push(measurement);
    }

    /// Whether a discovery has been started that `wait` has not returned.
    pub fn is_discovering(&self) -> bool {
        self.discovery.is_some() || self.discovered.is_some()
    }

    /// `earlier` is the topology that is known so far.
    pub(super) fn new_discovery(&self, earlier: Arc<Topology>) -> Discovery {
        Discovery::new(
            self.keys.clone(),
            self.local.guid,
            self.engine.limited_in(),
            earlier,
        )
    }

    /// The discovery goes on during `wait` and during sweeps.
    pub fn start_discovery(&mut self, earlier: Arc<Topology>) {
        if !self.is_discovering() {
            let discovery = self.new_discovery(earlier);
            self.discovery = Some(Round::start(discovery, DISCOVERY, &mut self.engine));
        }
    }

    /// Runs a discovery to its end.
    pub fn discover(&mut self) -> Result<Discovered, Interrupt> {
        self.start_discovery(Arc::default());
        loop {
            if let Some(discovered) = self.wait(Duration::MAX)? {
                return Ok(discovered);
            }
        }
    }

    /// Runs a discovery to its end, and reads each port's counters as soon as it is found.
    pub fn discover_with_prefetch(&mut self) -> Result<Discovered, Interrupt> {
        // Only a finished discovery tells which adapters a limited member may ask.
        if self.engine.limited_in().is_some() {
            return self.discover();
        }
        let mut prefetch = Round::start(Prefetch::new(self.moment()), CALLER, &mut self.engine);
        self.start_discovery(Arc::default());
        self.engine.favour_smps();
        while self.discovered.is_none() {
            self.handle_one_completion(Some(&mut prefetch), Duration::MAX)?;
            if let Some(port) = self.active_port.take() {
                prefetch.act(&mut self.engine, |prefetch, orders| {
                    prefetch.add_port(port, orders);
                });
            }
        }
        self.engine.stop_favouring_smps();
        let prefetched = self.run_to_end(prefetch)?.value;
        let Discovered { topology, reach } = self.discover()?;
        Ok(Discovered {
            topology,
            reach: Reach {
                prefetched: Some(prefetched),
                ..reach
            },
        })
    }

    /// Whether the local link stopped passing anything during that discovery, whose gaps would then
    /// blame every device that it had yet to ask.
    pub fn was_cut_off(&mut self, discovered: &Discovered) -> Result<bool, Interrupt> {
        let Addresses { end_ports, gaps } = &discovered.reach.addresses;
        let has_timeouts = gaps.iter().any(|gap| gap.cause.is_timeout());
        let [local, _, ..] = &end_ports[..] else {
            return Ok(false);
        };
        match local.probe(LOCAL_END_PORT, local.id.port, &self.keys) {
            Some(first_hop) if has_timeouts && !local.is_switch() => {
                Ok(matches!(self.ask(first_hop)?, Err(Failure::TimedOut)))
            }
            _ => Ok(false),
        }
    }

    /// Returns at `until`, or sooner with the result of a discovery.
    pub fn wait(&mut self, until: Duration) -> Result<Option<Discovered>, Interrupt> {
        while self.discovered.is_none() && self.now() < until {
            self.handle_one_completion(None, until)?;
        }
        Ok(self.discovered.take())
    }

    /// Runs one round of a collector, and waits for its result.
    pub(super) fn run<C: Collector>(
        &mut self,
        collector: C,
    ) -> Result<Collected<C::Output>, Interrupt> {
        let round = Round::start(collector, CALLER, &mut self.engine);
        self.run_to_end(round)
    }

    /// The same as `run`, but a request to stop takes effect only afterwards.
    pub(super) fn run_whatever_happens<C: Collector>(
        &mut self,
        collector: C,
    ) -> Result<Collected<C::Output>, Interrupt> {
        let stop = std::mem::take(&mut self.stop);
        let collected = self.run(collector);
        self.stop = stop;
        collected
    }

    fn run_to_end<C: Collector>(
        &mut self,
        mut round: Round<C>,
    ) -> Result<Collected<C::Output>, Interrupt> {
        while !round.is_done() {
            self.handle_one_completion(Some(&mut round), Duration::MAX)?;
        }
        let collected = round.finish(self.now());
        log_health(&self.local, collected.health);
        Ok(collected)
    }

    /// Sends one SMP, and waits for its answer.
    pub(super) fn ask(&mut self, order: Order) -> Result<Result<Packet, Failure>, Interrupt> {
        Ok(self.run(SingleRequest::new(order))?.value)
    }

    /// Starts the measurements of that priority which are due.
    pub(super) fn start_measurements(&mut self, priority: Priority, sweep: &SweepView) {
        for (measurement, sender) in self.measurements.iter_mut().zip(FIRST_MEASUREMENT..) {
            if measurement.spec().priority == priority {
                measurement.start_if_due(sweep, sender, &mut self.engine);
                // One that has nothing to ask is done at once.
                measurement.finish_if_done(&self.engine);
            }
        }
    }

    /// Returns when no measurement of that priority is running.
    pub(super) fn await_measurements(&mut self, priority: Priority) -> Result<(), Interrupt> {
        let is_running = |measurement: &dyn Scheduled| {
            measurement.spec().priority == priority && measurement.round().is_some()
        };
        while self.measurements.iter().any(|each| is_running(&**each)) {
            self.handle_one_completion(None, Duration::MAX)?;
        }
        Ok(())
    }

    /// The values from each measurement's newest finished round.
    pub(super) fn measured(&self) -> Measurements {
        let mut measured = Measurements::default();
        for measurement in &self.measurements {
            measurement.report(&mut measured);
        }
        measured
    }

    /// Waits for a completion until `until` at most, and brings it to the round that sent it.
    /// `caller` is the round that the caller of the session is waiting for, if there is one.
    fn handle_one_completion(
        &mut self,
        caller: Option<&mut dyn InProgress>,
        until: Duration,
    ) -> Result<(), Interrupt> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Interrupt::Stopped);
        }
        let is_wanted = |order: &Order| {
            let round = match order.tag.sender {
                CALLER => caller.as_deref(),
                DISCOVERY => self.discovery.as_ref().map(|round| round as _),
                sender => self.measurements[usize::from(sender - FIRST_MEASUREMENT)].round(),
            };
            round.is_some_and(|round| round.still_wants(order))
        };
        let until = until.min(self.engine.now() + STOP_LATENCY);
        let Some(completion) = self.engine.next(until, is_wanted)? else {
            return Ok(());
        };
        if matches!(completion.result, Err(Failure::TimedOut)) {
            self.ensure_link_is_up()?;
        }
        match completion.order.tag.sender {
            DISCOVERY => return Ok(self.advance_discovery(completion)?),
            CALLER => {
                if let Some(round) = caller {
                    round.on_completion(completion, &mut self.engine);
                }
            }
            sender => self.advance_measurement(sender, completion),
        }
        self.answers += 1;
        self.tell_progress();
        Ok(())
    }

    /// Through a link that has fallen, every request would time out in turn and blame its device.
    fn ensure_link_is_up(&mut self) -> Result<(), Interrupt> {
        if self.now() < self.next_link_check {
            return Ok(());
        }
        self.next_link_check = self.now() + LINK_CHECK_INTERVAL;
        if self.engine.is_link_down()? {
            return Err(Interrupt::LocalLinkDown);
        }
        Ok(())
    }

    fn advance_measurement(&mut self, sender: u16, completion: Completion) {
        let measurement = &mut self.measurements[usize::from(sender - FIRST_MEASUREMENT)];
        if let Some(round) = measurement.round_mut() {
            round.on_completion(completion, &mut self.engine);
        }
        if let Some(health) = measurement.finish_if_done(&self.engine) {
            log_health(&self.local, health);
        }
    }

    fn advance_discovery(&mut self, completion: Completion) -> Result<(), PortLost> {
        if let Some(round) = &mut self.discovery {
            round.on_completion(completion, &mut self.engine);
            self.active_port = round.collector.take_active_port();
        }
        self.tell_progress();
        let Some(round) = self.discovery.take_if(|round| round.is_done()) else {
            return Ok(());
        };
        let Collected { value, health } = round.finish(self.now());
        log_health(&self.local, health);
        let found = value?;
        self.discovered = Some(Discovered {
            topology: found.topology,
            reach: Reach {
                took: health.took,
                addresses: found.addresses,
                settings: Arc::new(ByPort::new(Some(Time::new(self.time())), found.settings)),
                prefetched: None,
            },
        });
        Ok(())
    }

    fn tell_progress(&mut self) {
        let progress = match &self.discovery {
            Some(round) => Progress::Discovering {
                nodes: round.collector.node_count(),
            },
            None => Progress::Reading {
                answers: self.answers,
                expected: self.expected_answers,
            },
        };
        (self.on_progress)(progress);
    }
}

fn log_health(local: &LocalPort, health: Health) {
    if health.answered + health.failed > 0 {
        tracing::debug!("{}: {health}", local.source);
    }
}
