//! One fabric's sweeps: what is kept from one to the next, and the order of steps in each.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use rustc_hash::FxHashSet;

use super::{
    Interrupt, Path, ResetOutcome, Session, Surprise, Survey, Threshold,
    confirm::{Confirm, Verdict},
    inquiry::{Inquiry, MAX_SUSPECTS, Refusals},
    poll::{KnownCapabilities, Poll, Target, choose_targets},
    pulse::Pulse,
    recheck::Recheck,
    reset::Resetting,
    route::follow,
    survey::{LOCAL_SITE, Site},
};
use crate::{
    engine::{Failure, PortLost},
    model::{
        Effort, Fabric, Gap, GapKind, Guid, Lid, Node, Port, PortId, Reading, SmState, SubnetManager,
        Topology,
    },
};

/// If LIDs were reassigned, a few of the agents that fell silent are enough to show it.
const SILENT_AGENTS_TO_ASK: usize = 4;
/// How often OpenSM asks each switch whether a port has changed.
const LIGHT_SWEEP_INTERVAL: Duration = Duration::from_secs(10);

/// What was learnt since the last discovery, and is void after the next.
#[derive(Default)]
struct SinceDiscovery {
    capabilities: KnownCapabilities,
    /// Some LID has moved, so no reading is trusted until its device confirms its own.
    lids_in_doubt: bool,
    has_taken_pulse: bool,
    refusals: Refusals,
    /// How often a silent peer has been asked again, and when last.
    knocks: (u32, Option<Duration>),
}

pub(crate) struct Sweeper {
    pub session: Session,
    pub effort: Effort,
    topology: Arc<Topology>,
    discovered: SystemTime,
    sites: Vec<Site>,
    discovery_gaps: Vec<Gap>,
    since: SinceDiscovery,
    /// The agents that the last poll got no answer from. `None` until the first.
    silent: Option<FxHashSet<PortId>>,
    managers: (Vec<SubnetManager>, Duration),
    sign_of_change: Option<&'static str>,
    refusals_logged: FxHashSet<Guid>,
}

impl Sweeper {
    pub fn new(session: Session, survey: Survey) -> Self {
        let mut sweeper = Self {
            session,
            effort: Effort::default(),
            topology: Arc::default(),
            discovered: SystemTime::now(),
            sites: Vec::new(),
            discovery_gaps: Vec::new(),
            since: SinceDiscovery::default(),
            silent: None,
            managers: Default::default(),
            sign_of_change: None,
            refusals_logged: FxHashSet::default(),
        };
        sweeper.adopt(survey);
        sweeper
    }

    pub fn adopt(&mut self, survey: Survey) {
        // A new gap is often a host that is booting. One that lasts is no reason to look again.
        if survey.gaps.iter().any(|gap| self.discovery_gaps.binary_search(gap).is_err()) {
            self.sign_of_change = Some("the last discovery had new gaps");
        }
        self.discovered = SystemTime::now();
        self.effort.discoveries += 1;
        self.effort.discovery_time = survey.duration;
        self.set_topology(survey.topology);
        (self.sites, self.discovery_gaps) = (survey.sites, survey.gaps);
        self.since = SinceDiscovery::default();
    }

    /// For a new sweeper of a fabric that was swept before, so that its counts do not fall.
    pub fn continue_counts(&mut self, earlier: Effort) {
        let Effort { discoveries, discovery_time, .. } = self.effort;
        self.effort = Effort { discoveries: earlier.discoveries + discoveries, discovery_time, ..earlier };
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    /// For the same nodes and ports under other names.
    pub fn set_topology(&mut self, topology: Topology) {
        if *self.topology != topology {
            self.topology = Arc::new(topology);
        }
    }

    /// Why the topology may be out of date, if anything has suggested so since the last call.
    pub fn take_sign_of_change(&mut self) -> Option<&'static str> {
        self.sign_of_change.take()
    }

    /// The topology and the subnet managers, without counters.
    pub fn describe(&mut self) -> Result<Fabric, Interrupt> {
        let mut fabric = self.outline();
        self.take_pulse(&mut fabric)?;
        Ok(self.seal(fabric))
    }

    /// `judge` compares a reading with the port's last one.
    pub fn sweep(
        &mut self,
        is_chosen: &dyn Fn(&Node, &Port) -> bool,
        judge: &dyn Fn(PortId, &Port, &Reading) -> Surprise,
    ) -> Result<Fabric, Interrupt> {
        let start = (SystemTime::now(), self.session.now());
        let mut fabric = self.outline();
        // Through a dead local link, the poll would wait for every agent in turn.
        self.take_pulse(&mut fabric)?;

        let (targets, unaddressable) = choose_targets(&self.topology, &self.sites, is_chosen);
        let mut poll = Poll::new(targets, self.topology.port_count(), &mut self.since.capabilities, start);
        let orders = poll.first_orders();
        self.session.run(&mut poll, orders)?;
        poll.finish();
        let Poll { targets, readings, gaps, .. } = poll;
        fabric.readings = readings;
        fabric.gaps.extend(unaddressable.into_iter().chain(gaps));

        self.log_refusals(&targets);
        let surprises = fabric
            .read_ports()
            .map(|(node, port, reading)| (node.port_id(port), judge(node.port_id(port), port, reading)));
        let surprises: Vec<_> = surprises.filter(|entry| entry.1 != Surprise::default()).collect();
        let (suspects, bounced) = self.suspects(&targets, &surprises);
        self.recheck(bounced, &mut fabric)?;
        self.drop_misaddressed(&targets, suspects, &mut fabric)?;
        self.inquire(&targets, &surprises, &mut fabric)?;
        self.knock()?;
        self.effort.sweeps += 1;
        self.effort.sweep_time = self.session.now() - start.1;
        Ok(self.seal(fabric))
    }

    /// Call it only once `fabric`, the last sweep's result, is safely kept.
    pub fn reset(&mut self, fabric: &Fabric, threshold: Threshold) -> Result<Vec<ResetOutcome>, Interrupt> {
        let (mut job, orders) = Resetting::new(&self.sites, &self.since.capabilities, fabric, threshold);
        self.session.run(&mut job, orders)?;
        let (saw_a_move, outcomes) = (job.saw_a_move(), job.outcomes);
        if saw_a_move {
            self.doubt_lids();
        }
        for outcome in &outcomes {
            let cleared = outcome.cleared.iter().count();
            self.effort.resets += cleared as u64;
            self.effort.failed_resets += (outcome.before.iter().count() - cleared) as u64;
        }
        Ok(outcomes)
    }

    /// What the last discovery found, with nothing asked anew.
    pub fn outline(&self) -> Fabric {
        let source = &self.session.local().source;
        let mut fabric = Fabric::new(source.to_string(), self.topology.clone());
        fabric.sources = vec![source.clone()];
        fabric.time = Some(SystemTime::now());
        fabric.discovered = Some(self.discovered);
        fabric.gaps.clone_from(&self.discovery_gaps);
        fabric
    }

    fn seal(&mut self, mut fabric: Fabric) -> Fabric {
        let traffic = self.session.take_traffic();
        self.effort.smps += traffic.smps;
        self.effort.pmas += traffic.pmas;
        self.effort.timeouts += traffic.timeouts;
        fabric.effort = self.effort;
        let gaps = std::mem::take(&mut fabric.gaps);
        fabric.set_gaps(gaps);
        fabric
    }

    fn doubt_lids(&mut self) {
        self.since.lids_in_doubt = true;
        self.sign_of_change = Some("a LID has moved");
    }

    fn take_pulse(&mut self, fabric: &mut Fabric) -> Result<(), Interrupt> {
        let (mut pulse, orders) = Pulse::new(&self.sites);
        self.session.run(&mut pulse, orders)?;
        let Pulse { local, managers, gaps, .. } = pulse;
        let local =
            local.map_err(|failure| PortLost(format!("the local port does not answer ({failure})")))?;
        let site = &self.sites[LOCAL_SITE];
        if site.id.port != 0 && !local.is_link_up() {
            return Err(PortLost("the local link is down".to_owned()).into());
        }
        match site.info {
            Some(known) if known.lid != local.lid => self.doubt_lids(),
            Some(known) if (known.state, known.master_sm_lid) == (local.state, local.master_sm_lid) => {}
            _ => self.sign_of_change = Some("the local port has changed"),
        }
        let now = self.session.now();
        let (before, then) = std::mem::replace(&mut self.managers, (managers.clone(), now));
        self.sign_of_change =
            self.sign_of_change.or(self.sign_among_managers(&before, &managers, now - then));
        self.since.has_taken_pulse = true;
        fabric.subnet_managers = managers;
        fabric.gaps.extend(gaps);
        Ok(())
    }

    /// A master's activity counts the SMPs that it sends. It asks about every port only when it
    /// has heard of a change, which makes this a free way to hear of it too.
    fn sign_among_managers(
        &self,
        before: &[SubnetManager],
        now: &[SubnetManager],
        elapsed: Duration,
    ) -> Option<&'static str> {
        let role = |manager: &SubnetManager| (manager.port_guid, manager.state);
        if !before.iter().map(role).eq(now.iter().map(role)) {
            return self.since.has_taken_pulse.then_some("the subnet managers have changed");
        }
        let switches = self.topology.nodes().iter().filter(|node| node.is_switch()).count() as f64;
        let light_sweeps = elapsed.div_duration_f64(LIGHT_SWEEP_INTERVAL).ceil();
        let routine = (2.0 * switches + 4.0) * light_sweeps + self.topology.port_count() as f64 / 2.0;
        let mut masters = before.iter().zip(now).filter(|(_, now)| now.state == Some(SmState::Master));
        masters
            .any(|(before, now)| f64::from(now.activity.wrapping_sub(before.activity)) > routine)
            .then_some("the subnet manager has swept the whole fabric")
    }

    fn log_refusals(&mut self, targets: &[Target]) {
        for guid in targets
            .iter()
            .filter(|target| target.refused_extended)
            .map(|target| self.sites[target.site].id.guid)
        {
            if self.refusals_logged.insert(guid) {
                let name = self.topology.name_of(guid);
                tracing::warn!(
                    "{name} ({guid}) refuses the 64-bit counters that it advertises; using the narrow ones"
                );
            }
        }
    }

    /// The sites whose replies, or silence, could mean that their LID now leads elsewhere, and the
    /// ports whose links may have changed.
    fn suspects(
        &mut self,
        targets: &[Target],
        surprises: &[(PortId, Surprise)],
    ) -> (FxHashSet<usize>, Vec<PortId>) {
        let (mut doubtful_ports, mut bounced) = (FxHashSet::default(), Vec::new());
        for ((node, port), surprise) in
            surprises.iter().filter_map(|&(id, surprise)| Some((self.topology.port(id)?, surprise)))
        {
            if surprise.is_unlike_last {
                doubtful_ports.insert(node.port_id(port));
            }
            // The first poll compares with an earlier run's readings.
            if surprise.link_went_down && self.silent.is_some() {
                self.sign_of_change = Some("a link went down");
                bounced.push(node.port_id(port));
                // A host's LID is free to be given away while it is gone.
                let is_end_port =
                    |id: &PortId| self.topology.node(id.guid).is_some_and(|node| !node.is_switch());
                doubtful_ports.extend(port.remote.filter(is_end_port));
            }
        }
        let doubtful =
            targets.iter().filter(|target| target.ports.iter().any(|(id, _)| doubtful_ports.contains(id)));
        let mut suspects: FxHashSet<_> = doubtful.map(|target| target.site).collect();

        let silent = targets
            .iter()
            .filter(|target| !target.has_answered)
            .map(|target| (target.site, self.sites[target.site].id));
        if let Some(before) = &self.silent {
            for (site, _) in silent.clone().filter(|(_, id)| !before.contains(id)).take(SILENT_AGENTS_TO_ASK)
            {
                suspects.insert(site);
                self.sign_of_change = Some("a device has stopped answering");
            }
        }
        let far_ends = |(_, id): (usize, PortId)| {
            self.topology
                .node(id.guid)
                .into_iter()
                .flat_map(|node| &node.ports)
                .filter_map(|port| port.remote)
        };
        bounced.extend(
            silent
                .clone()
                .filter(|(_, id)| self.silent.as_ref().is_some_and(|before| !before.contains(id)))
                .flat_map(far_ends),
        );
        self.silent = Some(silent.map(|(_, id)| id).collect());
        (suspects, bounced)
    }

    /// The next discovery may be held back, and until then a dead link would pass for a live one.
    fn recheck(&mut self, ports: Vec<PortId>, fabric: &mut Fabric) -> Result<(), Interrupt> {
        if !ports.is_empty() {
            let (mut job, orders) = Recheck::new(&self.sites, &self.topology, &ports);
            self.session.run(&mut job, orders)?;
            self.set_topology(job.topology);
            fabric.topology = self.topology.clone();
        }
        Ok(())
    }

    /// Asks one silent peer again, less and less often: with a wrong M_Key, each try is a trap for the SM.
    fn knock(&mut self) -> Result<(), Interrupt> {
        let (now, count) = (self.session.now(), self.since.knocks.0);
        let silent: Vec<_> = self
            .discovery_gaps
            .iter()
            .filter(|gap| gap.what == GapKind::Peer && gap.error == Failure::TimedOut.to_string())
            .collect();
        if silent.is_empty()
            || now < *self.since.knocks.1.get_or_insert(now) + Duration::from_secs(8 << count.min(3))
        {
            return Ok(());
        }
        self.since.knocks = (count + 1, Some(now));
        let gap = silent[count as usize % silent.len()];
        let site = self.sites.iter().find(|site| site.id.guid == gap.guid);
        if let Some(order) =
            site.zip(gap.port).and_then(|(site, port)| site.probe(0, port, self.session.keys()))
            && self.session.ask(order)?.is_ok()
        {
            self.sign_of_change = Some("a silent device answers again");
        }
        Ok(())
    }

    fn inquire(
        &mut self,
        targets: &[Target],
        surprises: &[(PortId, Surprise)],
        fabric: &mut Fabric,
    ) -> Result<(), Interrupt> {
        let (mut job, mut orders) = (
            Inquiry { sites: &self.sites, refusals: &mut self.since.refusals, details: Vec::new() },
            Vec::new(),
        );
        let suspects = surprises.iter().filter(|(id, surprise)| {
            (surprise.has_new_errors || surprise.has_new_discards) && fabric.reading(*id).is_some()
        });
        for &(id, surprise) in suspects.take(MAX_SUSPECTS) {
            let Some(target) = targets.iter().find(|target| {
                target.ports[0].0.guid == id.guid && target.ports.iter().any(|entry| entry.0 == id)
            }) else {
                continue;
            };
            let speed = self.topology.port(id).and_then(|(_, port)| port.speed);
            orders.extend(
                job.about_errors(target.site, id.port, speed, &self.since.capabilities)
                    .filter(|_| surprise.has_new_errors),
            );
            orders.extend(job.about_discards(target.site, id.port).filter(|_| surprise.has_new_discards));
        }
        self.session.run(&mut job, orders)?;
        job.details.sort_by_key(|entry| entry.0);
        for details in job.details.chunk_by(|a, b| a.0 == b.0) {
            if let Some(reading) =
                self.topology.port_index(details[0].0).and_then(|index| fabric.readings[index].as_mut())
            {
                reading.details = Some(details.iter().map(|entry| entry.1).collect());
            }
        }
        Ok(())
    }

    /// The way that the switches' tables send a packet from `start` to `lid`.
    pub fn follow_route(&mut self, start: PortId, lid: Lid) -> Result<Path, Interrupt> {
        follow(&mut self.session, &self.sites, &self.topology, start, lid)
    }

    /// Another device's counters would be counted into this one's totals for good.
    fn drop_misaddressed(
        &mut self,
        targets: &[Target],
        suspects: FxHashSet<usize>,
        fabric: &mut Fabric,
    ) -> Result<(), Interrupt> {
        let mut confirm = Confirm::new(&self.sites);
        let orders: Vec<_> = suspects.iter().map(|&site| confirm.first_order(site)).collect();
        self.session.run(&mut confirm, orders)?;
        if self.since.lids_in_doubt || confirm.found(Verdict::Moved) {
            let rest =
                targets.iter().filter(|target| target.has_answered && !suspects.contains(&target.site));
            let orders: Vec<_> = rest.map(|target| confirm.first_order(target.site)).collect();
            self.session.run(&mut confirm, orders)?;
        }
        for target in targets {
            let error = match confirm.verdicts.get(&target.site) {
                None | Some(Verdict::Confirmed) => continue,
                Some(Verdict::Moved) => "its LID has changed",
                Some(Verdict::Unanswered) => "could not confirm that its LID is still its own",
            };
            self.sign_of_change = Some("a device is not where it was");
            self.since.capabilities.remove(&target.site);
            for &(id, index) in &target.ports {
                if fabric.readings[index].take().is_some() {
                    fabric.gaps.push(Gap::at(id, GapKind::Counters, error));
                }
            }
        }
        if confirm.found(Verdict::Moved) {
            self.doubt_lids();
        }
        Ok(())
    }
}
