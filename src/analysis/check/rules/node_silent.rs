//! Whatever could not be read, by its cause.
//!
//! A gap is either beyond a port, where a link is up and nothing answers, or on a node that
//! discovery has found. The gaps that one silent switch causes share a finding.

use std::collections::BTreeMap;

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{
        Cause, End, Gap, GapCause, GapKind, Guid, Node, PortId, PortRef, Severity, Unreadable,
    },
};

/// From this many silent hosts on, the cause is likelier to be here than in each of them.
const HOSTS_OF_ONE_CAUSE: usize = 16;

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let (beyond_ports, on_nodes): (Vec<&Gap>, Vec<&Gap>) = evidence
        .fabric
        .gaps
        .iter()
        .filter(|gap| !has_own_check(gap))
        .partition(|gap| gap.what == GapKind::Peer);
    let mut drafts = on_silent_peers(evidence, beyond_ports);
    drafts.extend(SilentNodes::new(evidence, on_nodes).drafts());
    drafts
}

/// Whether the gap says more than that something is silent, so that another check reports it.
fn has_own_check(gap: &Gap) -> bool {
    gap.what == GapKind::SubnetManager
        || matches!(
            gap.cause,
            GapCause::NotActive
                | GapCause::LocalPortNotActive
                | GapCause::DuplicateGuid(_)
                | GapCause::SharedGuid
                | GapCause::SharedLid(_)
        )
}

fn cause(evidence: &Evidence, what: Unreadable) -> Cause {
    Cause::Unreadable {
        what,
        is_in_file: !evidence.was_swept(),
    }
}

fn on_silent_peers(evidence: &Evidence, gaps: Vec<&Gap>) -> Vec<Draft> {
    let topology = &evidence.fabric.topology;
    let mut drafts = Vec::new();
    // The ports that lead to each silent switch. Those with no known peer are under `None`.
    let mut ports_by_switch = BTreeMap::<Option<Guid>, Vec<PortRef>>::new();
    for gap in gaps {
        let Some(near) = gap.port_id().and_then(|id| topology.find_port(id)) else {
            continue;
        };
        if leads_to_missing_switch(evidence, near) {
            let switch = near.port.last_remote.as_ref().map(|peer| peer.id.guid);
            ports_by_switch.entry(switch).or_default().push(near);
        } else {
            drafts.push(on_silent_peer(evidence, near, gap));
        }
    }
    for ports in ports_by_switch.values() {
        drafts.push(on_missing_switch(evidence, ports));
    }
    drafts
}

fn leads_to_missing_switch(evidence: &Evidence, near: PortRef) -> bool {
    let topology = &evidence.fabric.topology;
    match &near.port.last_remote {
        Some(peer) => peer.is_switch && topology.node(peer.id.guid).is_none(),
        // Above the leaves, which are tier 1, there are no hosts.
        None => topology
            .node_index(near.node.guid)
            .is_some_and(|index| evidence.structure.tiers[index] > 1),
    }
}

fn on_silent_peer(evidence: &Evidence, near: PortRef, gap: &Gap) -> Draft {
    let mut ends = vec![End::at(near)];
    if let Some(peer) = &near.port.last_remote {
        ends.push(peer.end());
    }
    let what = Unreadable::Peer {
        why: gap.cause.clone(),
    };
    Draft::on_ends(ends, Severity::Warning, cause(evidence, what))
}

/// `ports` all lead to one switch, or all have no known peer.
fn on_missing_switch(evidence: &Evidence, ports: &[PortRef]) -> Draft {
    let links = ports.len();
    let near_ends = ports.iter().copied().map(End::at);
    if let Some(peer) = &ports[0].port.last_remote {
        let mut ends = vec![End {
            port: None,
            ..peer.end()
        }];
        ends.extend(near_ends);
        let what = Unreadable::KnownSwitch { links };
        return Draft::on_ends(ends, Severity::Critical, cause(evidence, what));
    }
    // A single link may be no more than a bad cable.
    let severity = if links > 1 {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let what = Unreadable::ProbableSwitch { links };
    Draft::on_ends(near_ends.collect(), severity, cause(evidence, what))
}

/// The nodes that are in the topology, but could not be read in full.
struct SilentNodes<'a> {
    evidence: &'a Evidence<'a>,
    /// By the node's index in the graph.
    gaps: BTreeMap<usize, Vec<&'a Gap>>,
}

impl<'a> SilentNodes<'a> {
    fn new(evidence: &'a Evidence<'a>, gaps_on_nodes: Vec<&'a Gap>) -> Self {
        let mut gaps = BTreeMap::<usize, Vec<&Gap>>::new();
        for gap in gaps_on_nodes {
            if let Some(index) = evidence.fabric.topology.node_index(gap.guid) {
                gaps.entry(index).or_default().push(gap);
            }
        }
        Self { evidence, gaps }
    }

    fn node(&self, index: usize) -> &'a Node {
        &self.evidence.structure.graph.nodes[index]
    }

    fn drafts(&self) -> Vec<Draft> {
        let mut drafts = Vec::new();
        let mut on_adapters = Vec::new();
        for (&index, gaps) in &self.gaps {
            let node = self.node(index);
            // That is for `link_lost` to report.
            if self.evidence.is_gone(node.guid) {
                continue;
            }
            if node.is_switch() {
                drafts.push(self.on_switch(index, gaps));
            } else if !self.is_behind_silent_switches(index) {
                on_adapters.push(self.on_adapter(node, gaps));
            }
        }
        if on_adapters.len() >= HOSTS_OF_ONE_CAUSE {
            drafts.push(self.on_many_adapters(on_adapters));
        } else {
            drafts.extend(on_adapters);
        }
        drafts
    }

    /// Whether the node has gaps, and not one port whose counters were read.
    fn is_wholly_silent(&self, index: usize) -> bool {
        let is_unread = |end: PortRef| self.evidence.fabric.reading(end.id()).is_none();
        self.gaps.contains_key(&index) && self.node(index).port_refs().all(is_unread)
    }

    fn is_behind_silent_switches(&self, index: usize) -> bool {
        let switches = &self.evidence.structure.graph.adjacent_switches[index];
        !switches.is_empty() && switches.iter().all(|&switch| self.is_wholly_silent(switch))
    }

    fn on_switch(&self, index: usize, gaps: &[&Gap]) -> Draft {
        let counters_were_asked_for = !self.evidence.fabric.readings.is_empty();
        let mut hosts = self.evidence.structure.graph.host_edges(index);
        let with_its_hosts = counters_were_asked_for
            && self.is_wholly_silent(index)
            && hosts.any(|edge| self.gaps.contains_key(&edge.peer));
        let severity = if with_its_hosts {
            Severity::Critical
        } else {
            Severity::Warning
        };
        let what = Unreadable::Switch {
            only_counters: are_only_counters(gaps),
            why: gaps[0].cause.clone(),
            with_its_hosts,
        };
        let ends = vec![End::node(self.node(index))];
        Draft::on_ends(ends, severity, cause(self.evidence, what))
    }

    /// It is placed on the adapter's cable, if that is known.
    fn on_adapter(&self, node: &Node, gaps: &[&Gap]) -> Draft {
        let first_port = node.ports.first().map(|port| port.number);
        let id = PortId {
            guid: node.guid,
            port: gaps[0].port.or(first_port).unwrap_or(0),
        };
        let what = Unreadable::Adapter {
            node: Box::new(End::node(node)),
            only_counters: are_only_counters(gaps),
            why: gaps[0].cause.clone(),
        };
        let cause = cause(self.evidence, what);
        match self.evidence.link_of(id) {
            Some(link) => Draft::on_link(link, Severity::Warning, cause),
            None => Draft::on_ends(vec![End::node(node)], Severity::Warning, cause),
        }
    }

    /// Takes the place of one draft for each. The shard that had the first reports it.
    fn on_many_adapters(&self, on_each: Vec<Draft>) -> Draft {
        let owner = on_each[0].owner;
        let what = Unreadable::ManyAdapters {
            adapters: on_each.len(),
        };
        let cause = cause(self.evidence, what);
        let far_ends = on_each.into_iter().filter_map(|mut draft| draft.ends.pop());
        Draft::on_fabric(Topic::General, far_ends, Severity::Warning, cause).with_owner(owner)
    }
}

fn are_only_counters(gaps: &[&Gap]) -> bool {
    gaps.iter().all(|gap| gap.what == GapKind::Counters)
}
