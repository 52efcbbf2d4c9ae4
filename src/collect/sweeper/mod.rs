//! One fabric's sweeps: what is kept from one to the next, and the order of steps in each.

mod doubts;
mod signs;

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use rustc_hash::FxHashSet;

use super::{
    Interrupt, Path, ResetOutcome, Session, Surprise, Survey, Threshold,
    head_start::HeadStart,
    inquiry::{Inquiry, MAX_SUSPECTS, Refusals},
    poll::{KnownCapabilities, Poll, Target, choose_targets},
    reset::Resetting,
    route::follow,
    survey::Site,
};
use crate::model::{
    Effort, Fabric, Gap, Guid, Lid, Node, Port, PortId, Reading, SubnetManager, Topology,
};

/// What was learnt since the last discovery, and is void after the next.
#[derive(Default)]
struct SinceDiscovery {
    capabilities: KnownCapabilities,
    head_start: Option<HeadStart>,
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
        if survey
            .gaps
            .iter()
            .any(|gap| self.discovery_gaps.binary_search(gap).is_err())
        {
            self.sign_of_change = Some("the last discovery had new gaps");
        }
        self.discovered = SystemTime::now();
        self.effort.discoveries += 1;
        self.effort.discovery_time = survey.duration;
        self.set_topology(survey.topology);
        (self.sites, self.discovery_gaps) = (survey.sites, survey.gaps);
        self.since = SinceDiscovery {
            head_start: survey.head_start,
            ..SinceDiscovery::default()
        };
    }

    /// For a new sweeper of a fabric that was swept before, so that its counts do not fall.
    pub fn continue_counts(&mut self, earlier: Effort) {
        let Effort {
            discoveries,
            discovery_time,
            ..
        } = self.effort;
        self.effort = Effort {
            discoveries: earlier.discoveries + discoveries,
            discovery_time,
            ..earlier
        };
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
        // Readings are timed from this moment, so none is older than its sweep.
        let mut fabric = Fabric {
            time: Some(start.0),
            ..self.outline()
        };
        // Through a dead local link, the poll would wait for every agent in turn.
        self.take_pulse(&mut fabric)?;

        let (targets, unaddressable) = choose_targets(&self.topology, &self.sites, is_chosen);
        let capabilities = std::mem::take(&mut self.since.capabilities);
        let mut poll = Poll::new(targets, self.topology.port_count(), capabilities, start);
        if let Some(head_start) = self.since.head_start.take() {
            fabric.time = Some(head_start.started());
            head_start.hand_over(&mut poll);
        }
        self.session.run(&mut poll, [])?;
        poll.finish();
        let Poll {
            targets,
            readings,
            gaps,
            capabilities,
            ..
        } = poll;
        (fabric.readings, self.since.capabilities) = (readings, capabilities);
        fabric.gaps.extend(unaddressable.into_iter().chain(gaps));

        self.log_refusals(&targets);
        let surprises = fabric.read_ports().map(|(node, port, reading)| {
            (node.port_id(port), judge(node.port_id(port), port, reading))
        });
        let surprises: Vec<_> = surprises
            .filter(|entry| entry.1 != Surprise::default())
            .collect();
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
    pub fn reset(
        &mut self,
        fabric: &Fabric,
        threshold: Threshold,
    ) -> Result<Vec<ResetOutcome>, Interrupt> {
        let (mut job, orders) =
            Resetting::new(&self.sites, &self.since.capabilities, fabric, threshold);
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

    fn inquire(
        &mut self,
        targets: &[Target],
        surprises: &[(PortId, Surprise)],
        fabric: &mut Fabric,
    ) -> Result<(), Interrupt> {
        let (mut job, mut orders) = (
            Inquiry {
                sites: &self.sites,
                refusals: &mut self.since.refusals,
                details: Vec::new(),
            },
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
            orders.extend(
                job.about_discards(target.site, id.port)
                    .filter(|_| surprise.has_new_discards),
            );
        }
        self.session.run(&mut job, orders)?;
        job.details.sort_by_key(|entry| entry.0);
        for (id, detail) in job.details {
            Arc::make_mut(&mut fabric.measurements)
                .ports
                .entry(id)
                .or_default()
                .error_details
                .push(detail);
        }
        Ok(())
    }

    /// The way that the switches' tables send a packet from `start` to `lid`.
    pub fn follow_route(&mut self, start: PortId, lid: Lid) -> Result<Path, Interrupt> {
        follow(&mut self.session, &self.sites, &self.topology, start, lid)
    }
}
