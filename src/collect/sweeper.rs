//! Observing one fabric again and again: what each sweep leaves for the next, and the collectors
//! that need it. The order of the steps within a sweep is in `sweep.rs`.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use rustc_hash::FxHashSet;

use super::{
    Discovered, Interrupt, Observed, Path, Permit, Reach, ResetOutcome, Session, ValidatedResets,
    change_detection::{ChangeDetector, ChangeHint},
    collectors::{
        audit::{TableReader, TableScope},
        counters::{KnownCapabilities, Prefetched, Target},
        discovery::{Addresses, Recheck},
        forwarding::Forwarding,
        sm_poll::{SmPoll, SubnetStatus},
    },
    doubts::Doubts,
    end_port::{EndPort, LOCAL_END_PORT},
    reset::{Reset, ResetValidation},
    route,
};
use crate::{
    mad::{
        PortInfo, SmpQuery,
        engine::{MadClass, PortLost},
    },
    model::{
        Effort, Form, ForwardingTables, Gap, Guid, Lid, Measurements, PortId, Time, Topology,
        audit::{ByPort, PortSettings, PortTables},
        sorted_gaps,
    },
};

pub(crate) struct Sweeper {
    pub session: Session,
    pub(super) effort: Effort,
    pub(super) has_swept: bool,
    /// No sweep has followed the last whole discovery yet.
    pub(super) is_newly_discovered: bool,
    pub(super) changes: ChangeDetector,
    /// When the last whole discovery ended.
    pub(super) discovered: SystemTime,
    pub(super) addresses: Addresses,
    /// As that discovery found them.
    pub(super) settings: Option<Arc<ByPort<PortSettings>>>,
    pub(super) capabilities: KnownCapabilities,
    pub(super) prefetched: Option<Prefetched>,
    /// The links that sweeps saw change while a discovery ran, which may have seen them before.
    changed_during_discovery: Doubts,
    /// Where the local port last said that the master is.
    pub(super) master_lid: Option<Lid>,
    /// The devices already reported for refusing counters that they advertise.
    refusals_logged: FxHashSet<Guid>,
}

/// A topology of which some has just been read again.
pub(super) struct Updated {
    pub topology: Topology,
    /// The ports and end ports that were.
    pub fresh: FxHashSet<PortId>,
}

impl Sweeper {
    /// `reach` is from a discovery that `session` has made.
    pub fn new(session: Session, reach: Reach) -> Self {
        let mut sweeper = Self {
            discovered: session.time(),
            session,
            effort: Effort::default(),
            has_swept: false,
            is_newly_discovered: false,
            changes: ChangeDetector::default(),
            addresses: Addresses::default(),
            settings: None,
            capabilities: KnownCapabilities::default(),
            prefetched: None,
            changed_during_discovery: Doubts::default(),
            master_lid: None,
            refusals_logged: FxHashSet::default(),
        };
        sweeper.go_by(reach);
        sweeper
    }

    fn go_by(&mut self, reach: Reach) {
        self.changes.on_discovery();
        self.is_newly_discovered = true;
        self.effort.discoveries += 1;
        self.effort.discovery_time = reach.took;
        self.discovered = self.session.time();
        self.addresses = reach.addresses;
        self.settings = Some(reach.settings);
        self.capabilities = KnownCapabilities::default();
        self.prefetched = reach.prefetched;
    }

    /// Goes by a new discovery from now on, and returns its topology. `current` is the one that the
    /// sweeps have kept up to date meanwhile.
    pub fn adopt(
        &mut self,
        discovered: Discovered,
        current: &Arc<Topology>,
    ) -> Result<Topology, Interrupt> {
        self.go_by(discovered.reach);
        let doubts = std::mem::take(&mut self.changed_during_discovery);
        if doubts.is_empty() {
            return Ok(discovered.topology);
        }
        Ok(self
            .recheck(&Arc::new(discovered.topology), current, &doubts)?
            .topology)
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

    /// What the last discovery, and the rechecks since, could not read.
    pub fn discovery_gaps(&self) -> &[Gap] {
        &self.addresses.gaps
    }

    /// Why a whole discovery should come early, if anything has suggested so since the last call.
    pub fn take_change_hint(&mut self) -> Option<ChangeHint> {
        self.changes.take_hint()
    }

    /// Observes the subnet managers, and no counters.
    pub fn describe(&mut self) -> Result<Observed, Interrupt> {
        let time = self.session.time();
        self.poll_local_port()?;
        let status = self.poll_managers(&[])?;
        Ok(Observed {
            time,
            finished: self.session.time(),
            discovered: self.discovered,
            changed_topology: None,
            subnet_managers: status.managers,
            samples: Vec::new(),
            full_counters: Vec::new(),
            measurements: Measurements {
                settings: self.settings.clone(),
                ..Measurements::default()
            },
            gaps: sorted_gaps([self.discovery_gaps(), &status.gaps].concat()),
            effort: self.update_effort(),
        })
    }

    /// The first half of a reset: it finds which of the counters that the permit names are safe to
    /// reset, and changes nothing.
    pub fn validate_resets(&mut self, permit: impl Permit) -> Result<ValidatedResets, Interrupt> {
        let now = self.session.now();
        let validation =
            ResetValidation::new(&self.addresses.end_ports, &self.capabilities, permit, now);
        let validated = self.session.run(validation)?.value;
        if validated.has_lid_moved {
            self.changes.on_lid_moved();
        }
        Ok(validated)
    }

    /// The second half. A request to stop waits for it, so that the outcome can be stored.
    pub fn reset(&mut self, validated: ValidatedResets) -> Result<Vec<ResetOutcome>, Interrupt> {
        let reset = Reset::new(validated, &self.capabilities);
        let outcomes = self.session.run_whatever_happens(reset)?.value;
        for outcome in &outcomes {
            let failed = outcome.before.present() - outcome.cleared;
            self.effort.resets += outcome.cleared.len() as u64;
            self.effort.failed_resets += failed.len() as u64;
        }
        Ok(outcomes)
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

    /// Reads every switch's forwarding table.
    pub fn read_tables(&mut self, topology: &Topology) -> Result<ForwardingTables, Interrupt> {
        let collector = Forwarding::new(&self.addresses.end_ports, topology);
        self.session.expect_answers(collector.request_count());
        Ok(self.session.run(collector)?.value)
    }

    /// Reads what an audit needs beyond a discovery.
    pub fn read_port_tables(
        &mut self,
        topology: &Topology,
        scope: TableScope,
    ) -> Result<ByPort<PortTables>, Interrupt> {
        let time = Time::new(self.session.time());
        let reader =
            TableReader::<false>::new(self.addresses.end_ports.clone(), topology, scope, &|_| true);
        self.session.expect_answers(reader.request_count());
        Ok(ByPort::new(Some(time), self.session.run(reader)?.value))
    }

    /// Reads what is in doubt again. `remembered` tells which switches lie beyond silent ports.
    pub(super) fn recheck(
        &mut self,
        known: &Arc<Topology>,
        remembered: &Arc<Topology>,
        doubts: &Doubts,
    ) -> Result<Updated, Interrupt> {
        let discovery = self.session.new_discovery(remembered.clone());
        let recheck = Recheck::new(discovery, known, &self.addresses, doubts);
        let rechecked = self.session.run(recheck)?.value?;
        self.addresses = rechecked.found.addresses;
        self.changes
            .silent_agents
            .forget_all_but(&rechecked.found.topology);
        // A LID that was read anew may have a new owner, or its owner new firmware.
        for end_port in self.addresses.end_ports.iter() {
            if rechecked.fresh.contains(&end_port.id)
                && let Some(lid) = end_port.lid()
            {
                self.capabilities.remove(&lid);
            }
        }
        Ok(Updated {
            topology: rechecked.found.topology,
            fresh: rechecked.fresh,
        })
    }

    pub(super) fn on_link_changed(&mut self, id: PortId, now: Duration) {
        self.changes.on_link_changed(id, now);
        if self.session.is_discovering() {
            self.changed_during_discovery.add(id);
        }
    }

    /// Fails if the local port cannot be used, and doubts it if it has changed.
    pub(super) fn poll_local_port(&mut self) -> Result<Doubts, Interrupt> {
        let local = &self.addresses.end_ports[LOCAL_END_PORT];
        let order = local.ask(LOCAL_END_PORT, SmpQuery::port_info(local.id.port));
        let reply = self.session.ask(order)?;
        let reply = reply
            .map_err(|failure| PortLost(format!("the local port does not answer ({failure})")))?;
        let current = PortInfo::decode(&reply);
        if !local.is_switch() && !current.is_link_up() {
            return Err(Interrupt::LocalLinkDown);
        }

        self.master_lid = current.master_sm_lid;
        let mut doubts = Doubts::default();
        if local
            .info
            .is_none_or(|known| known.lid != current.lid || known.state != current.state)
        {
            doubts.add(local.id);
        }
        Ok(doubts)
    }

    /// `former` are the nodes that have run a manager before.
    pub(super) fn poll_managers(&mut self, former: &[Guid]) -> Result<SubnetStatus, Interrupt> {
        let may_run_one = |end_port: &EndPort| {
            let has_master_lid = self.master_lid.is_some() && end_port.lid() == self.master_lid;
            end_port.runs_subnet_manager() || has_master_lid || former.contains(&end_port.id.guid)
        };
        let end_ports = &self.addresses.end_ports;
        let to_ask = (0..end_ports.len())
            .filter(|&index| may_run_one(&end_ports[index]))
            .collect();
        Ok(self.session.run(SmPoll::new(end_ports, to_ask))?.value)
    }

    pub(super) fn log_refusals(&mut self, topology: &Topology, polled: &[Target]) {
        for target in polled
            .iter()
            .filter(|target| target.refused.contains(Form::Wide))
        {
            let guid = self.addresses.end_ports[target.end_port].id.guid;
            if self.refusals_logged.insert(guid) {
                tracing::warn!(
                    "{} ({guid}) refuses the 64-bit counters that it advertises; \
                     using the narrow ones",
                    topology.name_of(guid)
                );
            }
        }
    }

    /// Counts in the MADs that were sent since the last call.
    pub(super) fn update_effort(&mut self) -> Effort {
        let traffic = self.session.take_traffic();
        self.effort.smps += traffic.sent[MadClass::Smp];
        self.effort.pmas += traffic.sent[MadClass::Pma];
        self.effort.timeouts += traffic.timeouts;
        self.effort
    }
}
