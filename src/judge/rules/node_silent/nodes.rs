//! Nodes that discovery has found, and that could not be read in full.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::broken_routes::{routable_nodes, victims};
use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Fault, Onset},
    },
    model::{
        End, Gap, GapKind, Group, Guid, MAX_ENDS, Node, PortId, PortRef, Severity, Unreadable,
    },
};

/// From this many silent hosts on, the cause is likelier to be here than in each of them.
const MANY_ADAPTERS: usize = 16;

pub(super) fn check(evidence: &Evidence, gaps: Vec<&Gap>, has_unknown_switch: bool) -> Vec<Fault> {
    let nodes = SilentNodes::new(evidence, gaps);
    let with_only_counters = nodes.gaps.values().filter(|gaps| are_only_counters(gaps));
    let silent: Vec<Guid> = with_only_counters.map(|gaps| gaps[0].guid).collect();
    nodes.faults(&victims(evidence, &silent, has_unknown_switch))
}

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
            if let Some(index) = evidence.plant.whole().node_index(gap.guid) {
                gaps.entry(index).or_default().push(gap);
            }
        }
        Self { evidence, gaps }
    }

    fn node(&self, index: usize) -> &'a Node {
        &self.evidence.plant.structure().graph.nodes()[index]
    }

    /// The `victims` of broken routes open no findings.
    fn faults(&self, victims: &FxHashSet<Guid>) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (&index, gaps) in &self.gaps {
            let node = self.node(index);
            let onset = if victims.contains(&node.guid) {
                Onset::Never
            } else {
                Onset::OnSecondSweep
            };
            if node.is_switch() {
                faults.push(self.on_switch(index, gaps).with_onset(onset));
            } else if !self.is_behind_silent_switches(index) {
                faults.push(self.on_adapter(node, gaps).with_onset(onset));
            }
        }
        faults
    }

    /// Whether the node has gaps, and not one port whose counters were read.
    fn is_wholly_silent(&self, index: usize) -> bool {
        let is_unread = |end: PortRef| self.evidence.fabric.reading(end.id()).is_none();
        self.gaps.contains_key(&index) && self.node(index).port_refs().all(is_unread)
    }

    fn is_behind_silent_switches(&self, index: usize) -> bool {
        let switches = &self.evidence.plant.structure().graph.adjacent_switches[index];
        !switches.is_empty() && switches.iter().all(|&switch| self.is_wholly_silent(switch))
    }

    fn on_switch(&self, index: usize, gaps: &[&Gap]) -> Fault {
        let counters_were_asked_for = !self.evidence.fabric.readings.is_empty();
        let mut hosts = self.evidence.plant.structure().graph.host_edges(index);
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
        let fault = Fault::on_ends(ends, severity, self.evidence.unreadable(what));
        // It ranks before the adapters.
        fault.with_weight(1.0)
    }

    /// It is placed on the adapter's cable, if that is known.
    fn on_adapter(&self, node: &Node, gaps: &[&Gap]) -> Fault {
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
        let cause = self.evidence.unreadable(what);
        match self.evidence.link_of(id) {
            Some(link) => Fault::on_link(link, Severity::Warning, cause),
            None => Fault::on_ends(vec![End::node(node)], Severity::Warning, cause),
        }
    }
}

pub(in crate::judge::rules) fn many_adapters(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let is_in_sight = |guid| evidence.fabric.topology.node(guid).is_some();
    let adapter_of = |draft: &Draft| {
        let mut ends = draft.ends.iter();
        let adapter = ends.find(|end| end.guid.is_some_and(|it| !evidence.plant.is_switch(it)))?;
        adapter
            .guid
            .is_some_and(is_in_sight)
            .then(|| adapter.clone())
    };
    let parts: Vec<usize> = drafts
        .iter()
        .positions(|it| adapter_of(it).is_some())
        .collect();
    if parts.len() < MANY_ADAPTERS {
        return Vec::new();
    }
    let what = Unreadable::ManyAdapters {
        adapters: parts.len(),
    };
    vec![Merger {
        group: Group::from(evidence.topic("")),
        cause: evidence.unreadable(what),
        ends: drafts
            .iter()
            .filter_map(adapter_of)
            .sorted()
            .take(MAX_ENDS)
            .collect(),
        weight: 0.0,
        parts,
    }]
}

fn are_only_counters(gaps: &[&Gap]) -> bool {
    gaps.iter().all(|gap| gap.what == GapKind::Counters)
}
