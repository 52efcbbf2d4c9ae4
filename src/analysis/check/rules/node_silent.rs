//! Whatever could not be read, by its cause.
//!
//! A gap is either beyond a port, where a link is up and nothing answers, or on a node that
//! discovery has found. The gaps that one silent switch causes share a finding.

use std::{collections::BTreeMap, time::Duration};

use rustc_hash::FxHashSet;

use crate::{
    analysis::check::{
        draft::{Draft, Opening, Topic},
        evidence::Evidence,
        outage::Outage,
    },
    model::{
        Cause, End, Gap, GapCause, GapKind, Guid, LinkRef, Node, PortId, PortRef, Severity,
        Unreadable,
    },
};

/// From this many silent hosts on, the cause is likelier to be here than in each of them.
const MANY_ADAPTERS: usize = 16;
/// A switch that drops what it should forward silences at least this many nodes.
const NODES_ON_A_BROKEN_ROUTE: usize = 3;
/// The subnet manager should have routed around a dead switch within this time.
const TIME_TO_REROUTE: Duration = Duration::from_mins(1);

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let (beyond_ports, on_nodes): (Vec<&Gap>, Vec<&Gap>) = evidence
        .fabric
        .gaps
        .iter()
        .filter(|gap| !has_own_check(gap))
        .partition(|gap| gap.what == GapKind::Peer);
    let silent = evidence.outages.iter().filter(|outage| outage.is_silent());
    let mut drafts: Vec<Draft> = silent.map(|outage| on_outage(evidence, outage)).collect();
    drafts.extend(on_silent_peers(evidence, beyond_ports));
    let silent_nodes = SilentNodes::new(evidence, on_nodes);
    let are_symptoms =
        silent_nodes.gaps.len() >= NODES_ON_A_BROKEN_ROUTE && may_routes_be_broken(evidence);
    let opening = if are_symptoms {
        Opening::Never
    } else {
        Opening::OnSecondSweep
    };
    let on_nodes = silent_nodes.drafts();
    drafts.extend(
        on_nodes
            .into_iter()
            .map(|draft| draft.with_opening(opening)),
    );
    drafts
}

/// Counter queries follow the switches' routes, so a switch that fails can silence agents anywhere.
/// The leaves of a tree carry only their own hosts' routes.
fn may_routes_be_broken(evidence: &Evidence) -> bool {
    evidence.outages.iter().any(|outage| {
        let is_unmended =
            evidence.lacks_master() || outage.down_for(evidence.past) < TIME_TO_REROUTE;
        let is_leaf = evidence.structure.is_tree && outage.hidden().hosts > 0;
        !is_leaf && (outage.is_silent() || is_unmended)
    })
}

fn on_outage(evidence: &Evidence, outage: &Outage) -> Draft {
    let links = outage
        .entrances
        .iter()
        .filter(|entrance| !entrance.near.port.is_down())
        .count();
    let behind = outage.hidden();
    let what = match outage.only_switch() {
        Some(_) => Unreadable::KnownSwitch { links, behind },
        None => Unreadable::KnownSwitches { links, behind },
    };
    outage
        .draft(Severity::Critical, cause(evidence, what))
        .with_weight(behind.hosts as f64)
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
    let mut to_unknown_switches = Vec::new();
    for gap in gaps {
        let Some(near) = gap.port_id().and_then(|id| topology.find_port(id)) else {
            continue;
        };
        match &near.port.last_remote {
            Some(peer) if evidence.is_missing_switch(peer.id.guid) => {}
            None if is_above_leaves(evidence, near) => to_unknown_switches.push(near),
            _ => drafts.push(on_silent_peer(evidence, near, gap)),
        }
    }
    if !to_unknown_switches.is_empty() {
        drafts.push(on_unknown_switch(evidence, &to_unknown_switches));
    }
    drafts
        .into_iter()
        .map(|draft| draft.with_opening(Opening::OnSecondSweep))
        .collect()
}

/// There are no hosts above the leaves, which are tier 1.
fn is_above_leaves(evidence: &Evidence, near: PortRef) -> bool {
    let index = evidence.fabric.topology.node_index(near.node.guid);
    index.is_some_and(|index| evidence.structure.tiers[index] > 1)
}

fn on_silent_peer(evidence: &Evidence, near: PortRef, gap: &Gap) -> Draft {
    let mut ends = vec![End::at(near)];
    if let Some(peer) = &near.port.last_remote {
        ends.push(peer.end());
    }
    let what = Unreadable::Peer {
        why: gap.cause.clone(),
    };
    Draft::on_ends(ends, Severity::Warning, cause(evidence, what)).accounting_for_its_ends()
}

fn on_unknown_switch(evidence: &Evidence, ports: &[PortRef]) -> Draft {
    let links = ports.len();
    let near_ends = ports.iter().copied().map(End::at);
    // A single link may be no more than a bad cable.
    let severity = if links > 1 {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let what = Unreadable::ProbableSwitch { links };
    Draft::on_ends(near_ends.collect(), severity, cause(evidence, what))
}

/// The nodes that packets can get to over active links, from any whose counters were read. It is
/// `None` where that explains none of these gaps.
fn routable_nodes(evidence: &Evidence, gaps: &[&Gap]) -> Option<FxHashSet<Guid>> {
    let is_active = |link: &LinkRef| link.ends().iter().all(|end| end.port.is_active());
    if gaps.is_empty() || evidence.cables.iter().all(is_active) {
        return None;
    }
    let mut found: FxHashSet<Guid> = evidence
        .fabric
        .ports_read()
        .map(|entry| entry.node.guid)
        .collect();
    let mut to_visit = Vec::from_iter(found.iter().copied());
    while let Some(guid) = to_visit.pop() {
        for link in evidence.fabric.topology.links_of(guid).filter(is_active) {
            if found.insert(link.far.node.guid) {
                to_visit.push(link.far.node.guid);
            }
        }
    }
    (!found.is_empty()).then_some(found)
}

/// The nodes that are in the topology, but could not be read in full.
struct SilentNodes<'a> {
    evidence: &'a Evidence<'a>,
    /// By the node's index in the graph.
    gaps: BTreeMap<usize, Vec<&'a Gap>>,
}

impl<'a> SilentNodes<'a> {
    fn new(evidence: &'a Evidence<'a>, gaps_on_nodes: Vec<&'a Gap>) -> Self {
        let routable = routable_nodes(evidence, &gaps_on_nodes);
        let mut gaps = BTreeMap::<usize, Vec<&Gap>>::new();
        for gap in gaps_on_nodes {
            // That is for `link_not_active` or `sm_missing` to report.
            if gap.what == GapKind::Counters
                && routable
                    .as_ref()
                    .is_some_and(|nodes| !nodes.contains(&gap.guid))
            {
                continue;
            }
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

            if node.is_switch() {
                drafts.push(self.on_switch(index, gaps));
            } else if !self.is_behind_silent_switches(index) {
                on_adapters.push(self.on_adapter(node, gaps));
            }
        }
        if on_adapters.len() >= MANY_ADAPTERS {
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
