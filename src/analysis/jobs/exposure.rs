//! Which jobs a finding or an event touches, and how.

use std::collections::{BTreeMap, BTreeSet};

use super::placement::{PlacedJob, Placement};
use crate::{
    analysis::switch_graph::SwitchGraph,
    model::{
        Cause, CheckKind, CongestedPort, End, Exposure, Finding, LoggedEvent, PortId, Severity,
        TouchedJobs,
    },
};

/// A part of the fabric that traffic passes. Switches are indexes of the graph.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Passage {
    Trunk([usize; 2]),
    /// Any of that switch's trunks.
    Switch(usize),
}

impl Passage {
    /// It is the same from either end.
    fn trunk(near: usize, far: usize) -> Self {
        Self::Trunk([near.min(far), near.max(far)])
    }
}

/// The jobs that have been found so far, each with its surest exposure.
struct Touches<'a> {
    placement: &'a Placement<'a>,
    by_job: BTreeMap<usize, Exposure>,
}

impl Placement<'_> {
    pub fn touched_by(&self, finding: &Finding) -> TouchedJobs {
        let mut touches = Touches::new(self);
        // Such as the list of adapters with factory names.
        let is_mere_note = finding.severity == Severity::Info
            && !finding.is_about_port
            && finding.check != CheckKind::LinkLost;
        if finding.is_about_whole_fabric() || is_mere_note {
            return touches.finish();
        }
        if finding.check == CheckKind::UplinkImbalance && finding.ends.len() > 1 {
            touches.add_passing(&self.missing_trunks(&finding.ends), Exposure::MayCross);
            return touches.finish();
        }
        // These name a switch, and mean its trunks.
        let is_about_trunks = matches!(
            finding.check,
            CheckKind::UplinkImbalance | CheckKind::Miscabled
        );
        // A trunk's finding lists the hosts on its switches, even while those are gone.
        let first_port = finding.ends.first().and_then(End::port_id);
        let is_on_trunk = finding.is_about_port
            && finding.ends.len() <= 2
            && first_port.is_some_and(|port| self.trunk_at(port).is_some());
        let hosts: &[String] = if is_on_trunk { &[] } else { &finding.hosts };
        touches.add_place(&finding.ends, hosts, is_about_trunks);
        for port in congested_ports(&finding.cause) {
            touches.add_congestion(port);
        }
        touches.finish()
    }

    pub fn touched_by_event(&self, event: &LoggedEvent) -> TouchedJobs {
        use crate::model::EventKind::{CounterReset, SmFailover};

        let mut touches = Touches::new(self);
        // These name the host that they happened on, and do nothing to its jobs.
        if !matches!(event.kind, SmFailover | CounterReset) {
            touches.add_place(&event.ends, &event.hosts, false);
        }
        touches.finish()
    }

    /// Whether a shortest path between two of the job's hosts has that passage.
    fn may_pass(&self, job: &PlacedJob, passage: Passage) -> bool {
        let (entry, exit, length) = match passage {
            Passage::Trunk([near, far]) => (near, far, 1),
            Passage::Switch(switch) => (switch, switch, 0),
        };
        // What is down is judged by the paths that it had, and what is up by the present ones.
        let is_up_in = |graph: &&SwitchGraph| match passage {
            Passage::Trunk(pair) => graph.joins(pair),
            Passage::Switch(switch) => !graph.neighbours[switch].is_empty(),
        };
        let graph = self
            .detours
            .as_ref()
            .filter(is_up_in)
            .unwrap_or(&self.graph);
        let to_entry = graph.distances_from(entry);
        let from_exit = graph.distances_from(exit);
        // A path over a trunk starts nearer to its one end, and ends nearer to the other.
        let is_before = |&&leaf: &&usize| length == 0 || to_entry[leaf] < from_exit[leaf];
        let is_after = |&&leaf: &&usize| length == 0 || from_exit[leaf] < to_entry[leaf];
        let is_shortest = |first: usize, last: usize| {
            let by_passage = u32::from(to_entry[first]?) + length + u32::from(from_exit[last]?);
            let shortest = graph.distances_from(first)[last]?;
            Some(first != last && by_passage == u32::from(shortest))
        };
        job.leaves.iter().filter(is_before).any(|&first| {
            job.leaves
                .iter()
                .filter(is_after)
                .any(|&last| is_shortest(first, last) == Some(true))
        })
    }

    fn trunk_at(&self, port: PortId) -> Option<Passage> {
        let near = self.graph.index_of(port.guid)?;
        let far = self.graph.index_of(self.peers.get(&port)?.guid)?;
        Some(Passage::trunk(near, far))
    }

    /// The first end lacks cables to each of the others.
    fn missing_trunks(&self, ends: &[End]) -> BTreeSet<Passage> {
        let mut switches = ends.iter().filter_map(|end| self.graph.index_of(end.guid?));
        let Some(near) = switches.next() else {
            return BTreeSet::new();
        };
        switches.map(|far| Passage::trunk(near, far)).collect()
    }

    fn host_beyond(&self, port: PortId) -> Option<String> {
        self.fabric.host_of(self.peers.get(&port)?.guid)
    }

    /// A finding between switches lists all the hosts on them, which it need not hit.
    fn are_bystanders(&self, hosts: &[String], ends: &[End]) -> bool {
        let in_sight = ends
            .iter()
            .filter_map(|end| self.fabric.topology.node(end.guid?));
        let switches: BTreeSet<_> = in_sight.map(|node| node.guid).collect();
        hosts
            .iter()
            .filter_map(|name| self.hosts.get(name))
            .all(|host| {
                host.cables
                    .iter()
                    .any(|cable| switches.contains(&cable.ends[1].guid))
            })
    }
}

fn congested_ports(cause: &Cause) -> &[CongestedPort] {
    match cause {
        Cause::Congested { ports, .. } => ports,
        Cause::OnCable { cause, .. } => congested_ports(cause),
        Cause::BeyondCounters { last_seen, .. } => congested_ports(last_seen),
        _ => &[],
    }
}

impl<'a> Touches<'a> {
    fn new(placement: &'a Placement<'a>) -> Self {
        Self {
            placement,
            by_job: BTreeMap::new(),
        }
    }

    fn add_place(&mut self, ends: &[End], hosts: &[String], is_about_trunks: bool) {
        let placement = self.placement;
        let switch_at = |end: &End| placement.graph.index_of(end.guid?);
        let is_among_switches = ends.iter().all(|end| switch_at(end).is_some());
        if !is_among_switches || !placement.are_bystanders(hosts, ends) {
            self.add_hosts(hosts, Exposure::Own);
        }

        let mut passages = BTreeSet::new();
        for end in ends {
            if let Some(trunk) = end.port_id().and_then(|port| placement.trunk_at(port)) {
                passages.insert(trunk);
            } else if let Some(switch) = switch_at(end).filter(|_| is_among_switches) {
                if let Some(host) = end.port_id().and_then(|port| placement.host_beyond(port)) {
                    self.add_hosts(&[host], Exposure::Own);
                    continue;
                }
                if end.port.is_none() && !is_about_trunks {
                    self.add_where(Exposure::Own, |job| {
                        job.leaves.binary_search(&switch).is_ok()
                    });
                }
                passages.insert(Passage::Switch(switch));
            }
        }
        self.add_passing(&passages, Exposure::MayCross);
    }

    fn add_congestion(&mut self, root: &CongestedPort) {
        let placement = self.placement;
        if root.back_pressure.is_some()
            && let Some(host) = root
                .end
                .port_id()
                .and_then(|port| placement.host_beyond(port))
        {
            self.add_hosts(&[host], Exposure::Source);
        }
        let stalled = root
            .held_up
            .iter()
            .filter_map(|&port| placement.trunk_at(port));
        self.add_passing(&stalled.collect(), Exposure::HeldUp);
    }

    fn add_hosts(&mut self, hosts: &[String], exposure: Exposure) {
        let placement = self.placement;
        for &job in hosts.iter().flat_map(|host| placement.jobs_on(host)) {
            self.add(job, exposure);
        }
    }

    fn add_passing(&mut self, passages: &BTreeSet<Passage>, exposure: Exposure) {
        let placement = self.placement;
        if !passages.is_empty() {
            self.add_where(exposure, |job| {
                job.spans_switches
                    && passages
                        .iter()
                        .any(|&passage| placement.may_pass(job, passage))
            });
        }
    }

    fn add_where(&mut self, exposure: Exposure, is_touched: impl Fn(&PlacedJob) -> bool) {
        for (index, job) in self.placement.jobs.iter().enumerate() {
            if is_touched(job) {
                self.add(index, exposure);
            }
        }
    }

    fn add(&mut self, job: usize, exposure: Exposure) {
        let surest = self.by_job.entry(job).or_insert(exposure);
        *surest = exposure.min(*surest);
    }

    fn finish(self) -> TouchedJobs {
        let mut touched = TouchedJobs::default();
        for (job, exposure) in self.by_job {
            touched.add(&self.placement.jobs[job].job.id, exposure);
        }
        touched
    }
}
