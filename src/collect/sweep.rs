//! The steps of one sweep: read the counters, and follow every sign of change to its end.
//!
//! Each recheck may bring new ports and take others away, so the counters are polled again for
//! those that have not been asked. What the sweep returns is therefore of one topology, and is
//! whole.

use std::{sync::Arc, time::Duration};

use rustc_hash::FxHashSet;

use super::{
    BackgroundRounds, Interrupt, Observed, SweepRequest, Sweeper,
    change_detection::{Leads, Survey, Suspects},
    collectors::{
        counters::{CounterPoll, Moment, Prefetched, Target, choose_targets},
        lid_validation::{LidStatus, LidValidation},
        link_state::LinkState,
        sm_poll::SubnetStatus,
        spare_ports::{SparePort, SparePorts},
    },
    comparison::{Comparison, Earlier},
    doubts::Doubts,
    end_port::{EndPort, LOCAL_END_PORT},
    gathered::Gathered,
    measurement::SweepView,
    reset::find_full_counters,
};
use crate::{
    mad::engine::Priority,
    model::{Gap, GapCause, GapKind, Measurements, PortId, sorted_gaps},
};

/// A fabric that changes faster than it can be read must not hold a sweep up for ever.
const MAX_PASSES: usize = 3;
/// A poll stops for a recheck after this many agents have newly fallen silent, which takes two
/// timeouts. Waiting for all of them would take minutes.
const SILENT_AGENTS_BEFORE_RECHECK: usize = 128;
/// A counter that is due for a reset is read again at the end of the sweep if its sample is older.
const OLDEST_SAMPLE_TO_RESET_FROM: Duration = Duration::from_millis(500);

impl Sweeper {
    /// Observes everything.
    pub fn sweep(&mut self, request: &SweepRequest) -> Result<Observed, Interrupt> {
        Sweep::new(self, request).run()
    }
}

struct Sweep<'a> {
    sweeper: &'a mut Sweeper,
    request: &'a SweepRequest<'a>,
    started: Moment,
    /// It follows the sweeper's first discovery, so nothing can be out of date yet.
    is_first: bool,
    gathered: Gathered,
    /// The chosen ports of the topology as it was at the last poll: those that can be asked, by
    /// their agents, and the gaps of those that cannot.
    targets: Vec<Target>,
    unaskable: Vec<Gap>,
    /// Whether a port may be waiting to be asked, or `targets` be out of date.
    needs_poll: bool,
    /// The ports and end ports that this sweep's rechecks have read.
    fresh: FxHashSet<PortId>,
    /// The end ports whose LIDs this sweep has tried to validate.
    validated: FxHashSet<PortId>,
}

impl<'a> Sweep<'a> {
    fn new(sweeper: &'a mut Sweeper, request: &'a SweepRequest<'a>) -> Self {
        Self {
            started: sweeper.session.moment(),
            is_first: !sweeper.has_swept,
            sweeper,
            request,
            gathered: Gathered::new(request.topology.clone()),
            targets: Vec::new(),
            unaskable: Vec::new(),
            needs_poll: true,
            fresh: FxHashSet::default(),
            validated: FxHashSet::default(),
        }
    }

    fn run(mut self) -> Result<Observed, Interrupt> {
        let prefetched = self.sweeper.prefetched.as_ref();
        let time = prefetched.map_or(self.started.time, Prefetched::started);

        // Through a dead local link, the counter poll would wait for every agent in turn.
        let mut doubts = self.sweeper.poll_local_port()?;
        if self.sweeper.session.follow_partition()? {
            // Some of it may have been asked for in another partition.
            self.sweeper.prefetched = None;
        }
        if std::mem::take(&mut self.sweeper.is_newly_discovered) {
            let gaps = self.sweeper.discovery_gaps();
            doubts.extend(Doubts::of_contradictions(self.request.topology, gaps).places());
        }
        self.recheck(&doubts)?;
        self.read_counters()?;
        let mut status = self.sweeper.poll_managers(self.request.former_managers)?;
        if self.follow_leads(&status)? {
            status = self.sweeper.poll_managers(self.request.former_managers)?;
            self.read_counters()?;
        }
        let measurements = self.measure()?;
        self.refresh_full_counters()?;

        let counter_gaps = self.counter_gaps();
        let Self {
            sweeper,
            request,
            gathered,
            ..
        } = self;
        sweeper.has_swept = true;
        sweeper.effort.sweeps += 1;
        sweeper.effort.sweep_time = sweeper.session.now() - self.started.uptime;
        let Gathered {
            topology, samples, ..
        } = gathered;
        let full_counters = find_full_counters(&topology, &samples, request.reset_threshold);
        let has_changed = !Arc::ptr_eq(&topology, request.topology);
        Ok(Observed {
            time,
            finished: sweeper.session.time(),
            discovered: sweeper.discovered,
            changed_topology: has_changed.then(|| Arc::unwrap_or_clone(topology)),
            subnet_managers: status.managers,
            samples,
            full_counters,
            measurements,
            gaps: sorted_gaps([sweeper.discovery_gaps(), &status.gaps, &counter_gaps].concat()),
            effort: sweeper.update_effort(),
        })
    }

    /// Polls the ports that have not been asked, and follows the signs in their counters, until no
    /// port is left.
    fn read_counters(&mut self) -> Result<(), Interrupt> {
        for pass in 1..=MAX_PASSES {
            if !self.needs_poll {
                break;
            }
            let may_stop_early = pass < MAX_PASSES && !self.is_first;
            let polled = self.poll_counters(may_stop_early)?;
            self.follow_counters(&polled)?;
        }
        Ok(())
    }

    fn choose_targets(&mut self) {
        let end_ports = &self.sweeper.addresses.end_ports;
        let chosen = choose_targets(&self.gathered.topology, end_ports, self.request.is_chosen);
        // A recheck may have shown that a LID has two owners, after it was asked.
        for gap in &chosen.gaps {
            self.gathered.drop_sample(gap.place());
        }
        self.targets = chosen.targets;
        self.unaskable = chosen.gaps;
    }

    /// Returns the agents that it asked.
    fn poll_counters(&mut self, may_stop_early: bool) -> Result<Vec<Target>, Interrupt> {
        self.choose_targets();
        let mut targets = self.targets.clone();
        self.gathered.keep_unasked(&mut targets);

        let sweeper = &mut *self.sweeper;
        let samples = std::mem::take(&mut self.gathered.samples);
        let capabilities = std::mem::take(&mut sweeper.capabilities);
        let mut poll = CounterPoll::new(targets, samples, capabilities, self.started);
        if may_stop_early {
            poll.give_up_after(
                sweeper.changes.silent_agents.count() + SILENT_AGENTS_BEFORE_RECHECK,
            );
        }
        if let Some(prefetched) = sweeper.prefetched.take() {
            prefetched.hand_over(&mut poll);
        }
        let polled = sweeper.session.run(poll)?.value;

        sweeper.capabilities = polled.capabilities;
        sweeper.log_refusals(&self.gathered.topology, &polled.targets);
        self.gathered.samples = polled.samples;
        let has_timeouts = polled.gaps.iter().any(|gap| gap.cause.is_timeout());
        if has_timeouts && sweeper.session.follow_partition()? {
            // They were asked in another partition, so their silence says nothing of them.
            for gap in &polled.gaps {
                self.gathered.drop_sample(gap.place());
            }
            return Ok(Vec::new());
        }
        self.needs_poll = self.gathered.add_failures(polled.gaps);
        Ok(polled.targets)
    }

    fn follow_counters(&mut self, polled: &[Target]) -> Result<(), Interrupt> {
        let mut notable = compare(&self.gathered, self.request).notable_ports();
        notable.retain(|port| !self.fresh.contains(&port.id));
        let mut suspects = Suspects::among(&self.gathered.topology, &notable);
        let sweeper = &mut *self.sweeper;
        if !self.is_first {
            let end_ports = &sweeper.addresses.end_ports;
            sweeper
                .changes
                .silent_agents
                .follow(end_ports, polled, &mut suspects);
        }
        for port in notable.iter().filter(|port| port.has_link_failed) {
            sweeper
                .changes
                .on_link_changed(port.id, sweeper.session.now());
        }

        self.recheck(&suspects.doubts)?;
        self.validate_lids(|end_port| suspects.lids.contains(&end_port.id))?;
        if self.sweeper.changes.has_lid_moved() {
            self.validate_lids(|_| true)?;
        }
        Ok(())
    }

    /// Validates the LIDs of the suspects among the chosen end ports, and rechecks those that fail.
    fn validate_lids(&mut self, is_suspect: impl Fn(&EndPort) -> bool) -> Result<(), Interrupt> {
        let end_ports = self.sweeper.addresses.end_ports.clone();
        let topology = self.gathered.topology.clone();
        let mut to_ask = Vec::new();
        for (index, end_port) in end_ports.iter().enumerate() {
            if is_suspect(end_port)
                && !self.fresh.contains(&end_port.id)
                && end_port.ports_in(&topology).any(self.request.is_chosen)
                && self.validated.insert(end_port.id)
            {
                to_ask.push(index);
            }
        }
        let validation = LidValidation::new(&end_ports, to_ask.clone());
        let statuses = self.sweeper.session.run(validation)?.value;
        if statuses.has_any_moved() {
            self.sweeper.changes.on_lid_moved();
        }

        let mut doubts = Doubts::default();
        for index in to_ask {
            let end_port = &end_ports[index];
            let cause = match statuses.of(index) {
                Some(LidStatus::Confirmed) => continue,
                Some(LidStatus::Moved) => GapCause::LidChanged,
                Some(LidStatus::Unconfirmed) | None => GapCause::LidUnconfirmed,
            };
            for end in end_port.ports_in(&topology) {
                self.gathered.distrust(end.id(), cause.clone());
            }
            doubts.add_route(&topology, &end_ports[LOCAL_END_PORT], end_port);
        }
        self.recheck(&doubts)
    }

    /// Looks for the changes that show in no counter. Returns whether it rechecked anything.
    fn follow_leads(&mut self, status: &SubnetStatus) -> Result<bool, Interrupt> {
        let gaps = [self.sweeper.discovery_gaps(), &self.unaskable].concat();
        let survey = Survey {
            comparison: compare(&self.gathered, self.request),
            managers: &status.managers,
            gaps: &gaps,
            fresh: &self.fresh,
            is_chosen: self.request.is_chosen,
            now: self.sweeper.session.now(),
        };
        let leads = if self.is_first {
            self.sweeper.changes.begin(&survey);
            Leads::default()
        } else {
            self.sweeper.changes.leads(&survey)
        };

        let mut doubts = leads.doubts;
        let end_ports = &self.sweeper.addresses.end_ports;
        for &index in &status.unconfirmed {
            doubts.add_route(
                &self.gathered.topology,
                &end_ports[LOCAL_END_PORT],
                &end_ports[index],
            );
        }
        let mut questions = leads.questions;
        if leads.may_have_new_links {
            questions.states.extend(self.spare_ports_that_may_be_up()?);
        }

        let mut has_rechecked = false;
        for _ in 0..MAX_PASSES {
            let keys = self.sweeper.session.keys();
            let end_ports = &self.sweeper.addresses.end_ports;
            let link_state = LinkState::new(&self.gathered.topology, end_ports, &keys, questions);
            let answers = self.sweeper.session.run(link_state)?.value;
            doubts.extend(answers.doubts.places());
            has_rechecked |= !doubts.is_empty();
            self.recheck(&std::mem::take(&mut doubts))?;
            questions = answers.left;
            if questions.is_empty() {
                break;
            }
        }
        Ok(has_rechecked)
    }

    /// Of the switch ports that never had a link.
    fn spare_ports_that_may_be_up(&mut self) -> Result<Vec<PortId>, Interrupt> {
        let comparison = compare(&self.gathered, self.request);
        let mut askable = Vec::new();
        let mut others = Vec::new();
        for switch in comparison
            .topology
            .nodes()
            .iter()
            .filter(|node| node.is_switch())
        {
            let has_answered = switch
                .port_refs()
                .any(|end| comparison.sample(end.id()).is_some());
            for end in switch.port_refs() {
                if end.port.is_up()
                    || end.port.last_remote.is_some()
                    || !(self.request.is_chosen)(end)
                {
                    continue;
                }
                match end.port.lid {
                    Some(lid) if has_answered => askable.push(SparePort { id: end.id(), lid }),
                    _ => others.push(end.id()),
                }
            }
        }
        let counts = &mut self.sweeper.changes.spare_port_counts;
        others.extend(
            self.sweeper
                .session
                .run(SparePorts::new(askable, counts))?
                .value,
        );
        Ok(others)
    }

    /// Reads what is in doubt again, and goes on with the topology that this gives.
    fn recheck(&mut self, doubts: &Doubts) -> Result<(), Interrupt> {
        if doubts.is_empty() {
            return Ok(());
        }
        let known = &self.gathered.topology;
        let rechecked = self.sweeper.recheck(known, self.request.topology, doubts)?;
        let local = rechecked
            .topology
            .find_port(self.sweeper.addresses.end_ports[LOCAL_END_PORT].id);
        if local.is_some_and(|local| local.port.is_down()) {
            return Err(Interrupt::LocalLinkDown);
        }
        let differences = self.gathered.move_to(rechecked.topology);

        let now = self.sweeper.session.now();
        for &id in &differences.links {
            self.sweeper.on_link_changed(id, now);
        }
        if differences.has_lid_moved {
            self.sweeper.changes.on_lid_moved();
        }
        self.fresh.extend(rechecked.fresh);
        let topology = self.gathered.topology.clone();
        self.gathered.trust_again(|id| {
            let end = topology.find_port(id);
            end.is_some_and(|end| self.fresh.contains(&EndPort::id_serving(end)))
        });
        self.needs_poll = true;
        Ok(())
    }

    /// Runs the measurements that are due, and returns the newest values of them all.
    fn measure(&mut self) -> Result<Measurements, Interrupt> {
        if self.needs_poll {
            self.choose_targets();
        }
        let notable_ports = compare(&self.gathered, self.request).notable_ports();
        let mut targets = self.targets.clone();
        targets.retain(|target| !target.port_ids().any(|id| self.gathered.is_distrusted(id)));
        let sweeper = &mut *self.sweeper;
        let keys = sweeper.session.keys();
        let view = SweepView {
            keys: &keys,
            master: sweeper.master_lid,
            topology: &self.gathered.topology,
            end_ports: &sweeper.addresses.end_ports,
            targets: &targets,
            discovery: sweeper.effort.discoveries,
            pma_capabilities: &sweeper.capabilities,
            notable_ports: &notable_ports,
        };

        let session = &mut sweeper.session;
        session.start_measurements(Priority::Foreground, &view);
        session.await_measurements(Priority::Foreground)?;
        if self.request.background == BackgroundRounds::Await {
            session.start_measurements(Priority::Background, &view);
            session.await_measurements(Priority::Background)?;
        }
        // Taken first, since a new round with nothing to ask would replace the last one at once.
        let measured = Measurements {
            settings: sweeper.settings.clone(),
            ..session.measured()
        };
        if self.request.background == BackgroundRounds::Start {
            session.start_measurements(Priority::Background, &view);
        }
        Ok(measured)
    }

    /// What is counted between a sample and its reset is lost, and a slow sweep makes that time
    /// long.
    fn refresh_full_counters(&mut self) -> Result<(), Interrupt> {
        let gathered = &mut self.gathered;
        let now = self.sweeper.session.now();
        for full in find_full_counters(
            &gathered.topology,
            &gathered.samples,
            self.request.reset_threshold,
        ) {
            if now > full.read_at + OLDEST_SAMPLE_TO_RESET_FROM && !gathered.has_failure(full.port)
            {
                gathered.drop_sample(full.port);
                self.needs_poll = true;
            }
        }
        self.read_counters()
    }

    /// A gap for each chosen port that has no whole sample.
    fn counter_gaps(&mut self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        if self.needs_poll {
            self.choose_targets();
            self.gathered.keep_unasked(&mut self.targets);
            let unasked = self.targets.iter().flat_map(Target::port_ids);
            gaps.extend(
                unasked.map(|id| Gap::at(id, GapKind::Counters, GapCause::ChangedDuringDiscovery)),
            );
        }
        gaps.append(&mut self.unaskable);
        gaps.extend(self.gathered.gaps());
        gaps
    }
}

fn compare<'a>(gathered: &'a Gathered, request: &'a SweepRequest) -> Comparison<'a> {
    Comparison {
        topology: &gathered.topology,
        samples: &gathered.samples,
        earlier: Earlier {
            topology: request.topology,
            accounts: &request.accounts,
        },
    }
}
