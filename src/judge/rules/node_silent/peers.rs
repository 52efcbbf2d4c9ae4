//! Links that are up, with nothing answering beyond them. Those to one switch share a finding.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
        outage::Outage,
    },
    model::{End, Gap, Port, PortId, PortRef, Severity, Unreadable},
};

pub(super) struct SilentPeers {
    pub faults: Vec<Fault>,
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
    unconfirmed.extend(on_unknown_switch(evidence, &to_unknown_switch));

    let silent = evidence.outages.iter().filter(|outage| outage.is_silent());
    let mut faults: Vec<Fault> = silent
        .flat_map(|outage| on_outage(evidence, outage))
        .collect();
    faults.extend(
        unconfirmed
            .into_iter()
            .map(|fault| fault.with_onset(Onset::OnSecondSweep).seen_by_every_shard()),
    );
    SilentPeers {
        faults,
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
    let hosts = evidence.plant.hosts().all().iter();
    hosts.map(|host| host.adapters.len()).max().unwrap_or(0)
}

fn on_outage(evidence: &Evidence, outage: &Outage) -> Vec<Fault> {
    let links = outage
        .entrances
        .iter()
        .filter(|entrance| !entrance.near.port.is_down())
        .count();
    let behind = outage.hidden;
    let what = match outage.only_switch() {
        Some(_) => Unreadable::KnownSwitch { links, behind },
        None => Unreadable::KnownSwitches { links, behind },
    };
    outage.faults(Severity::Critical, evidence.unreadable(what))
}

/// The leaves are tier 1.
fn is_above_leaves(evidence: &Evidence, near: PortRef) -> bool {
    let index = evidence.plant.whole().node_index(near.node.guid);
    index.is_some_and(|index| evidence.plant.structure().tiers[index] > 1)
}

fn on_silent_peer(evidence: &Evidence, near: PortRef, gap: &Gap) -> Fault {
    let mut ends = vec![End::at(near)];
    if let Some(peer) = &near.port.last_remote {
        ends.push(peer.end());
    }
    let what = Unreadable::Peer {
        why: gap.cause.clone(),
    };
    Fault::on_ends(ends, Severity::Warning, evidence.unreadable(what))
}

fn on_unknown_switch(evidence: &Evidence, ports: &[PortRef]) -> Vec<Fault> {
    // A single link may be no more than a bad cable.
    let severity = if ports.len() > 1 {
        Severity::Critical
    } else {
        Severity::Warning
    };
    let cause = evidence.unreadable(Unreadable::ProbableSwitch { links: 1 });
    let on_port = |&near| {
        Fault::on_ends(vec![End::at(near)], severity, cause.clone()).with_extent(Extent::Trunks)
    };
    ports.iter().map(on_port).collect()
}

pub(in crate::judge::rules) fn by_unknown_switch(
    evidence: &Evidence,
    drafts: &[Draft],
) -> Vec<Merger> {
    let is_on_trunk = |draft: &Draft| draft.fault().extent == Extent::Trunks;
    let parts: Vec<usize> = drafts.iter().positions(is_on_trunk).collect();
    let [first, _, ..] = parts[..] else {
        return Vec::new();
    };
    vec![Merger {
        group: drafts[first].group.clone(),
        cause: evidence.unreadable(Unreadable::ProbableSwitch { links: parts.len() }),
        ends: parts
            .iter()
            .flat_map(|&index| drafts[index].ends.clone())
            .collect(),
        weight: 0.0,
        parts,
    }]
}
