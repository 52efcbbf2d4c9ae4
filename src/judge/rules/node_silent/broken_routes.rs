//! Telling whose counters are silent only because the queries cannot get to them.
//!
//! SMPs go by directed route, but counter queries follow the switches' tables. Those lead into a
//! failed switch or trunk until the subnet manager has mended them.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::{
    judge::{evidence::Evidence, outage::down_for},
    model::{Gap, Guid, LinkRef, PortRef},
};

/// A fault that breaks routes far and wide silences at least this many nodes.
const NODES_ON_A_BROKEN_ROUTE: usize = 3;
/// The subnet manager should have routed around a loss within this time.
const TIME_TO_REROUTE: Duration = Duration::from_mins(1);

/// Those of the `silent` nodes that a fault elsewhere probably explains.
pub(super) fn victims(
    evidence: &Evidence,
    silent: &[Guid],
    has_unknown_switch: bool,
) -> FxHashSet<Guid> {
    if silent.is_empty() {
        return FxHashSet::default();
    }
    let topology = &evidence.fabric.topology;
    let switch_of = |guid: Guid| match topology.node(guid) {
        Some(node) if !node.is_switch() => topology
            .links_of(guid)
            .next()
            .map(|link| link.far.node.guid),
        _ => Some(guid),
    };
    let unmended = topology
        .all_ports()
        .filter(|&end| is_unmended_trunk(evidence, end));
    let at_failed_trunks: FxHashSet<Guid> = unmended.map(|end| end.node.guid).collect();

    // A trunk near this host, or high in the tree, carries the routes to many switches.
    let switches: FxHashSet<Guid> = silent.iter().filter_map(|&guid| switch_of(guid)).collect();
    let is_spread = switches.difference(&at_failed_trunks).count() > 1;
    let has_cause = has_unknown_switch
        || has_hung_transit_switch(evidence)
        || (is_spread && !at_failed_trunks.is_empty());
    let are_all_victims = has_cause && silent.len() >= NODES_ON_A_BROKEN_ROUTE;

    let is_at_failed_trunk =
        |guid: Guid| switch_of(guid).is_some_and(|switch| at_failed_trunks.contains(&switch));
    silent
        .iter()
        .copied()
        .filter(|&guid| are_all_victims || is_at_failed_trunk(guid))
        .collect()
}

/// The leaves of a tree carry only their own hosts' routes.
fn has_hung_transit_switch(evidence: &Evidence) -> bool {
    evidence.outages.iter().any(|outage| {
        let is_leaf = evidence.plant.structure().is_tree && outage.hidden.hosts > 0;
        outage.is_silent() && !is_leaf
    })
}

/// A trunk that is up and not active shows that the subnet manager has not swept since it fell.
fn is_unmended_trunk(evidence: &Evidence, end: PortRef) -> bool {
    if !end.node.is_switch() {
        return false;
    }
    if end.port.lost_peer().is_some_and(|peer| peer.is_switch) {
        return evidence.lacks_master() || down_for(end, evidence.past) < TIME_TO_REROUTE;
    }
    !end.port.is_active()
        && evidence
            .fabric
            .topology
            .link_at(end.id())
            .is_some_and(|link| link.far.node.is_switch())
}

/// The nodes that packets can get to over active links, from any whose counters were read. It is
/// `None` where that explains none of these gaps.
pub(super) fn routable_nodes(evidence: &Evidence, gaps: &[&Gap]) -> Option<FxHashSet<Guid>> {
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
