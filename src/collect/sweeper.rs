//! Observing one fabric again and again: the order of the collectors within a sweep, and what the
//! next sweep needs to know of this one.

use std::{sync::Arc, time::SystemTime};

use rustc_hash::FxHashSet;

use super::{
    Interrupt, Observed, Path, Permit, Reach, ResetOutcome, Session,
    change_detection::{ChangeDetector, ChangeHint},
    collectors::{
        counters::{
            CounterPoll, KnownCapabilities, Moment, Polled, Prefetched, Target, choose_targets,
        },
        discovery::Addresses,
        lid_validation::{LidStatus, LidStatuses, LidValidation},
        link_state::LinkState,
        sm_poll::{SmPoll, SubnetStatus},
    },
    comparison::{NotablePort, notable_ports},
    end_port::LOCAL_END_PORT,
    measurement::SweepView,
    reset::{Reset, find_full_counters},
    route,
};
use crate::{
    input::values::Threshold,
    mad::engine::{MadClass, PortLost, Priority},
    model::{
        Account, Effort, Gap, GapCause, GapKind, Guid, Lid, Measurements, PortId, PortRef,
        Topology, sorted_gaps,
    },
};

/// Everything that a sweep needs from outside `collect`.
pub(crate) struct SweepRequest<'a> {
    /// The nodes and ports of the last discovery that the sweeper was given.
    pub topology: &'a Topology,
    /// Each port's last sample, if it has one, by `Topology::port_index`. It may be empty.
    pub accounts: Vec<Option<Arc<Account>>>,
    /// Whether to read a port's counters.
    pub is_chosen: &'a dyn Fn(PortRef) -> bool,
    pub reset_threshold: Threshold,
    pub background: BackgroundRounds,
}

/// What a sweep does about the background measurements that are due.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BackgroundRounds {
    /// It starts them, and a later sweep reports their values.
    Start,
    /// It waits for them after the counters, and reports their values itself.
    Await,
    Skip,
}

pub(crate) struct Sweeper {
    pub session: Session,
    effort: Effort,
    changes: ChangeDetector,
    /// The devices already reported for refusing counters that they advertise.
    refusals_logged: FxHashSet<Guid>,

    // The rest is from the last discovery, or void after the next.
    discovered: SystemTime,
    addresses: Addresses,
    capabilities: KnownCapabilities,
    prefetched: Option<Prefetched>,
}

impl Sweeper {
    /// `reach` is from a discovery that `session` has made.
    pub fn new(session: Session, reach: Reach) -> Self {
        let mut sweeper = Self {
            session,
            effort: Effort::default(),
            changes: ChangeDetector::default(),
            refusals_logged: FxHashSet::default(),
            discovered: SystemTime::now(),
            addresses: Addresses::default(),
            capabilities: KnownCapabilities::default(),
            prefetched: None,
        };
        sweeper.adopt(reach);
        sweeper
    }

    /// Goes by a new discovery from now on.
    pub fn adopt(&mut self, reach: Reach) {
        let new_gaps = &reach.addresses.gaps;
        self.changes.on_discovery(&self.addresses.gaps, new_gaps);
        self.effort.discoveries += 1;
        self.effort.discovery_time = reach.took;
        self.discovered = SystemTime::now();
        self.addresses = reach.addresses;
        self.capabilities = KnownCapabilities::default();
        self.prefetched = reach.prefetched;
    }

    pub fn effort(&self) -> &Effort {
        &self.effort
    }

    /// For a new sweeper of a fabric that was swept before, so that its counts do not fall.
    pub fn continue_counts(&mut self, earlier: Effort) {
        self.effort = Effort {
            discoveries: earlier.discoveries + self.effort.discoveries,
            discovery_time: self.effort.discovery_time,
            ..earlier
        };
    }

    /// What the last discovery could not read.
    pub fn discovery_gaps(&self) -> &[Gap] {
        &self.addresses.gaps
    }

    /// Why the topology may be out of date, if anything has suggested so since the last call.
    pub fn take_change_hint(&mut self) -> Option<ChangeHint> {
        self.changes.take_hint()
    }

    /// Observes the subnet managers, and no counters.
    pub fn describe(&mut self, topology: &Topology) -> Result<Observed, Interrupt> {
        let time = SystemTime::now();
        let status = self.poll_managers(topology)?;
        Ok(Observed {
            time,
            discovered: self.discovered,
            changed_topology: None,
            subnet_managers: status.managers,
            samples: Vec::new(),
            full_counters: Vec::new(),
            measurements: Measurements::default(),
            gaps: sorted_gaps([self.discovery_gaps(), &status.gaps].concat()),
            effort: self.update_effort(),
        })
    }

    /// Observes everything.
    pub fn sweep(&mut self, request: SweepRequest) -> Result<Observed, Interrupt> {
        let started = Moment::now(self.session.now());
        let prefetched = self.prefetched.as_ref();
        let time = prefetched.map_or(started.time, Prefetched::started);

        // Through a dead local link, the counter poll would wait for every agent in turn.
        let status = self.poll_managers(request.topology)?;
        let mut polled = self.poll_counters(&request, started)?;

        // Take a closer look wherever the counters suggest that something has changed.
        let mut notable = notable_ports(request.topology, &polled.samples, &request.accounts);
        let end_ports = &self.addresses.end_ports;
        let suspects =
            self.changes
                .on_counters(request.topology, end_ports, &polled.targets, &notable);
        let changed_topology = self.recheck_links(request.topology, &suspects.links)?;
        let topology = changed_topology.as_ref().unwrap_or(request.topology);
        let lids = self.validate_lids(&polled, &suspects.lids)?;
        self.discard_misaddressed(&mut polled, &lids);
        self.capabilities = polled.capabilities;

        notable.retain(|port| {
            let index = topology.port_index(port.id);
            index.is_some_and(|index| polled.samples[index].is_some())
        });

        let measurements = self.measure(topology, &polled.targets, &notable, request.background)?;
        self.probe_a_silent_peer()?;

        self.effort.sweeps += 1;
        self.effort.sweep_time = self.session.now() - started.uptime;
        Ok(Observed {
            time,
            discovered: self.discovered,
            subnet_managers: status.managers,
            full_counters: find_full_counters(topology, &polled.samples, request.reset_threshold),
            changed_topology,
            samples: polled.samples,
            measurements,
            gaps: sorted_gaps([self.discovery_gaps(), &status.gaps, &polled.gaps].concat()),
            effort: self.update_effort(),
        })
    }

    /// Resets the counters that the permit names.
    pub fn reset(&mut self, permit: impl Permit) -> Result<Vec<ResetOutcome>, Interrupt> {
        let reset = Reset::new(&self.addresses.end_ports, &self.capabilities, permit);
        let resets = self.session.run(reset)?.value;
        if resets.has_lid_moved {
            self.changes.note(ChangeHint::LidMoved);
        }
        for outcome in &resets.outcomes {
            let failed = outcome.before.present() - outcome.cleared;
            self.effort.resets += outcome.cleared.len() as u64;
            self.effort.failed_resets += failed.len() as u64;
        }
        Ok(resets.outcomes)
    }

    /// The way that the switches' tables send a packet from `start` to `destination`.
    pub fn follow_route(
        &mut self,
        topology: &Topology,
        start: PortId,
        destination: Lid,
    ) -> Result<Path, Interrupt> {
        let end_ports = &self.addresses.end_ports;
        route::follow(&mut self.session, end_ports, topology, start, destination)
    }

    /// Fails if the local port cannot be used.
    fn poll_managers(&mut self, topology: &Topology) -> Result<SubnetStatus, Interrupt> {
        let end_ports = &self.addresses.end_ports;
        let status = self.session.run(SmPoll::new(end_ports))?.value;
        let local = &end_ports[LOCAL_END_PORT];
        let current = status
            .local_port
            .as_ref()
            .map_err(|failure| PortLost(format!("the local port does not answer ({failure})")))?;
        if !local.is_switch() && !current.is_link_up() {
            return Err(PortLost("the local link is down".to_owned()).into());
        }
        let now = self.session.now();
        self.changes.on_local_port(local.info.as_ref(), current);
        self.changes.on_managers(&status.managers, topology, now);
        Ok(status)
    }

    fn poll_counters(
        &mut self,
        request: &SweepRequest,
        started: Moment,
    ) -> Result<Polled, Interrupt> {
        let topology = request.topology;
        let chosen = choose_targets(topology, &self.addresses.end_ports, request.is_chosen);
        let capabilities = std::mem::take(&mut self.capabilities);
        let mut poll =
            CounterPoll::new(chosen.targets, topology.port_count(), capabilities, started);
        if let Some(prefetched) = self.prefetched.take() {
            prefetched.hand_over(&mut poll);
        }
        let mut polled = self.session.run(poll)?.value;
        polled.gaps.extend(chosen.gaps);

        for target in polled.targets.iter().filter(|it| it.refused_extended) {
            let guid = self.addresses.end_ports[target.end_port].id.guid;
            if self.refusals_logged.insert(guid) {
                tracing::warn!(
                    "{} ({guid}) refuses the 64-bit counters that it advertises; \
                     using the narrow ones",
                    topology.name_of(guid)
                );
            }
        }
        Ok(polled)
    }

    /// Returns the topology with those ports as they are now, if that differs.
    fn recheck_links(
        &mut self,
        topology: &Topology,
        ports: &[PortId],
    ) -> Result<Option<Topology>, Interrupt> {
        if ports.is_empty() {
            return Ok(None);
        }
        let link_state = LinkState::new(&self.addresses.end_ports, topology, ports);
        let current = self.session.run(link_state)?.value;
        Ok((current != *topology).then_some(current))
    }

    /// Validates the suspects' LIDs. Once any LID has moved, it validates every one that answered.
    fn validate_lids(
        &mut self,
        polled: &Polled,
        suspects: &FxHashSet<usize>,
    ) -> Result<LidStatuses, Interrupt> {
        let end_ports = &self.addresses.end_ports;
        let to_ask = suspects.iter().copied().collect();
        let first = LidValidation::new(end_ports, to_ask, LidStatuses::default());
        let statuses = self.session.run(first)?.value;
        if !statuses.has_any_moved() && !self.changes.has_lid_moved() {
            return Ok(statuses);
        }
        let rest = polled
            .targets
            .iter()
            .filter(|target| target.has_answered && !suspects.contains(&target.end_port))
            .map(|target| target.end_port);
        let second = LidValidation::new(end_ports, rest.collect(), statuses);
        Ok(self.session.run(second)?.value)
    }

    /// Drops each target whose LID was not confirmed, and turns its samples into gaps. Another
    /// device's counters would be counted into this one's totals for good.
    fn discard_misaddressed(&mut self, polled: &mut Polled, lids: &LidStatuses) {
        for target in &polled.targets {
            let cause = match lids.of(target.end_port) {
                None | Some(LidStatus::Confirmed) => continue,
                Some(LidStatus::Moved) => GapCause::LidChanged,
                Some(LidStatus::Unconfirmed) => GapCause::LidUnconfirmed,
            };
            self.changes.note(ChangeHint::DeviceNotConfirmed);
            polled.capabilities.remove(&target.end_port);
            for port in &target.ports {
                if polled.samples[port.slot].take().is_some() {
                    let gap = Gap::at(port.id, GapKind::Counters, cause.clone());
                    polled.gaps.push(gap);
                }
            }
        }
        let is_trusted = |status| matches!(status, None | Some(LidStatus::Confirmed));
        polled
            .targets
            .retain(|target| is_trusted(lids.of(target.end_port)));
        if lids.has_any_moved() {
            self.changes.note(ChangeHint::LidMoved);
        }
    }

    /// Runs the measurements that are due, and returns the newest values of them all.
    fn measure(
        &mut self,
        topology: &Topology,
        targets: &[Target],
        notable_ports: &[NotablePort],
        background: BackgroundRounds,
    ) -> Result<Measurements, Interrupt> {
        let sweep = SweepView {
            topology,
            end_ports: &self.addresses.end_ports,
            targets,
            discovery: self.effort.discoveries,
            pma_capabilities: &self.capabilities,
            notable_ports,
        };
        let session = &mut self.session;
        session.start_measurements(Priority::Foreground, &sweep);
        session.await_measurements(Priority::Foreground)?;
        if background == BackgroundRounds::Await {
            session.start_measurements(Priority::Background, &sweep);
            session.await_measurements(Priority::Background)?;
        }
        // Taken first, since a new round with nothing to ask would replace the last one at once.
        let measured = session.measured();
        if background == BackgroundRounds::Start {
            session.start_measurements(Priority::Background, &sweep);
        }
        Ok(measured)
    }

    /// Nothing else would show that a device which the discovery could not reach is back.
    fn probe_a_silent_peer(&mut self) -> Result<(), Interrupt> {
        let Addresses { end_ports, gaps } = &self.addresses;
        if let Some(gap) = self.changes.silent_peer_to_probe(gaps, self.session.now())
            && let Some(port) = gap.port
            && let Some(near) = end_ports.iter().find(|near| near.id.guid == gap.guid)
            && let Some(probe) = near.probe(0, port, self.session.keys())
            && self.session.ask(probe)?.is_ok()
        {
            self.changes.note(ChangeHint::PeerAnswersAgain);
        }
        Ok(())
    }

    /// Counts in the MADs that were sent since the last call.
    fn update_effort(&mut self) -> Effort {
        let traffic = self.session.take_traffic();
        self.effort.smps += traffic.sent[MadClass::Smp];
        self.effort.pmas += traffic.sent[MadClass::Pma];
        self.effort.timeouts += traffic.timeouts;
        self.effort
    }
}
