//! Links that are up, with nothing answering beyond them. Those to one switch share a finding.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    analysis::check::{
        draft::{Draft, Opening},
        evidence::Evidence,
        outage::Outage,
    },
    model::{End, Gap, Node, Port, PortId, PortRef, Severity, Unreadable},
};

pub(super) struct SilentPeers {
    pub drafts: Vec<Draft>,
    /// Whether one of them seems to be a switch that ibmon has never seen.
    pub has_unknown_switch: bool,
}

pub(super) fn check(evidence: &Evidence, gaps: Vec<&Gap>) -> SilentPeers {
    let topology = &evidence.fabric.topology;
    let ports = gaps
        .iter()
        .filter_map(|gap| topology.find_port(gap.port_id()?));
    let strangers: Vec<PortRef> = ports
        .filter(|near| near.port.last_remote.is_none())
        .collect();
    let to_unknown_switch = ports_to_unknown_switch(evidence, strangers);
    let explained: BTreeSet<PortId> = to_unknown_switch.iter().map(|near| near.id()).collect();

    let mut unconfirmed = Vec::new();
    for gap in gaps {
        if let Some(near) = gap.port_id().and_then(|id| topology.find_port(id))
            && !explained.contains(&near.id())
            && !near
                .port
                .last_remote
                .as_ref()
                .is_some_and(|peer| evidence.is_missing_switch(peer.id.guid))
        {
            unconfirmed.push(on_silent_peer(evidence, near, gap));
        }
    }
    if !to_unknown_switch.is_empty() {
        unconfirmed.push(on_unknown_switch(evidence, &to_unknown_switch));
    }

    let silent = evidence.outages.iter().filter(|outage| outage.is_silent());
    let mut drafts: Vec<Draft> = silent.map(|outage| on_outage(evidence, outage)).collect();
    drafts.extend(
        unconfirmed
            .into_iter()
            .map(|draft| draft.with_opening(Opening::OnSecondSweep)),
    );
    SilentPeers {
        drafts,
        has_unknown_switch: !to_unknown_switch.is_empty(),
    }
}

/// Where a port is on its switch, going by the nearest known peers on either side of it.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    AmongHosts,
    /// A host's link is on one side, and a trunk on the other.
    Between,
    AmongTrunks,
}

/// Of the ports whose peers were never known. Above the leaves there are no hosts. On the leaves, a
/// spine shows as a silent port among the uplinks of several.
fn ports_to_unknown_switch<'a>(
    evidence: &Evidence,
    strangers: Vec<PortRef<'a>>,
) -> Vec<PortRef<'a>> {
    let (mut ports, mut on_leaves): (Vec<_>, Vec<_>) = strangers
        .into_iter()
        .partition(|&near| is_above_leaves(evidence, near));
    on_leaves.retain(|&near| position_of(evidence, near) != Position::AmongHosts);
    let leaves = on_leaves.iter().map(|near| near.node.guid).dedup().count();
    let has_sure_one = on_leaves
        .iter()
        .any(|&near| position_of(evidence, near) == Position::AmongTrunks);
    if leaves > 1 && (has_sure_one || leaves > most_adapters_of_a_host(evidence)) {
        ports.extend(on_leaves);
    }
    ports.sort_by_key(|near| near.id());
    ports
}

fn position_of(evidence: &Evidence, near: PortRef) -> Position {
    let leads_to_switch = |port: &Port| {
        let peer = evidence.fabric.topology.node(port.remote?.guid)?;
        (!peer.is_sharp()).then(|| peer.is_switch())
    };
    let ports = near.node.ports.iter();
    let below = ports
        .clone()
        .rev()
        .filter(|port| port.number < near.port.number)
        .find_map(leads_to_switch);
    let above = ports
        .filter(|port| port.number > near.port.number)
        .find_map(leads_to_switch);
    match (below, above) {
        (Some(true), Some(false)) | (Some(false), Some(true)) => Position::Between,
        (Some(true), _) | (_, Some(true)) => Position::AmongTrunks,
        _ => Position::AmongHosts,
    }
}

/// One host that hangs shows on no more leaves than this.
fn most_adapters_of_a_host(evidence: &Evidence) -> usize {
    let hosts = evidence
        .fabric
        .topology
        .nodes()
        .iter()
        .filter_map(Node::host);
    hosts.counts().into_values().max().unwrap_or(0)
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
        .draft(Severity::Critical, evidence.unreadable(what))
        .with_weight(behind.hosts as f64)
}

/// The leaves are tier 1.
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
    Draft::on_ends(ends, Severity::Warning, evidence.unreadable(what)).accounting_for_its_ends()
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
    Draft::on_ends(near_ends.collect(), severity, evidence.unreadable(what))
}
