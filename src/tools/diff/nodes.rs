//! Nodes that were lost, added, replaced or renamed.

use super::{
    change::{Change, ChangeKind},
    comparison::{Basis, Comparison, Counterparts},
    places::Place,
    replacements::match_replacements,
};
use crate::model::{End, Fabric, Node, PortId, plant::Graph};

/// Reports the changes to nodes, and returns the successor of each old node that is still there.
pub(super) fn compare_nodes(comparison: &mut Comparison) -> Counterparts {
    let old = comparison.old;
    let new = comparison.new;
    let mut successors = Counterparts::default();
    for before in old.topology.nodes() {
        if let Some(after) = new.topology.node(before.guid) {
            successors.insert(before.guid, after.guid);
            if is_renamed(before, after) {
                report_renamed(comparison, before, after);
            }
        }
    }
    // A plan's nodes were matched by name already.
    if comparison.basis == Basis::EarlierLook {
        for replacement in match_replacements(&old.topology, &new.topology, &mut successors) {
            // A SHARP node is replaced with its switch.
            if !replacement.before.is_sharp() {
                report_replaced(comparison, replacement.before, replacement.after);
            }
        }
    }
    for node in unmatched_nodes(old, new, &successors) {
        report_lost(comparison, node);
    }
    for node in unmatched_nodes(new, old, &successors.reversed()) {
        report_added(comparison, node);
    }
    successors
}

/// The descriptions must differ too, since a name map may have been applied to only one fabric.
fn is_renamed(before: &Node, after: &Node) -> bool {
    if before.name.trim() == after.name.trim() {
        return false;
    }
    match (&before.description, &after.description) {
        (Some(old), Some(new)) => old.trim() != new.trim(),
        _ => false,
    }
}

/// The nodes of `fabric` that `other` lacks, except where one of its gaps could hide them. A gap
/// that could hide one such node could hide all those that are connected to it.
fn unmatched_nodes<'a>(
    fabric: &'a Fabric,
    other: &Fabric,
    counterparts: &Counterparts,
) -> Vec<&'a Node> {
    let graph = Graph::new(fabric.topology.clone());
    let is_behind_gap = |node: usize| {
        graph.edges[node].iter().any(|edge| {
            let peer = PortId {
                guid: graph.nodes()[edge.peer].guid,
                port: edge.peer_port,
            };
            counterparts
                .port(peer)
                .is_some_and(|peer| other.hides_peer_of(peer))
        })
    };
    let unmatched =
        (0..graph.nodes().len()).filter(|&node| !counterparts.has(graph.nodes()[node].guid));

    let mut nodes = Vec::new();
    for component in graph.connected_components(unmatched, |_, _| true) {
        if !component.iter().any(|&node| is_behind_gap(node)) {
            nodes.extend(
                component
                    .into_iter()
                    .map(|node| &fabric.topology.nodes()[node]),
            );
        }
    }
    // A SHARP node comes and goes with its switch.
    nodes.retain(|node| !node.is_sharp());
    nodes
}

fn report_renamed(comparison: &mut Comparison, before: &Node, after: &Node) {
    let summary = format!(
        "{} is now called \"{}\"{}",
        End::node(before),
        after.name.trim(),
        Place::of(after, comparison.new).clause("is")
    );
    comparison.report(
        ChangeKind::NodeRenamed,
        summary,
        vec![End::node(before)],
        vec![End::node(after)],
    );
}

fn report_replaced(comparison: &mut Comparison, before: &Node, after: &Node) {
    let place = Place::of(after, comparison.new);
    let summary = format!(
        "{} ({}) was replaced by {} ({}){}",
        before.name.trim(),
        before.guid,
        after.name.trim(),
        after.guid,
        place.clause("is")
    );
    comparison.report(
        ChangeKind::NodeReplaced,
        summary,
        vec![End::node(before)],
        place.into_ends(),
    );
}

fn report_lost(comparison: &mut Comparison, node: &Node) {
    let place = Place::of(node, comparison.old);
    let clause = place.clause(comparison.basis.was());
    let mut ends = place.into_ends();
    let links = comparison.old.topology.links_of(node.guid);
    let mut lost_cables: Vec<[End; 2]> = links.map(|link| link.ends().map(End::at)).collect();
    if comparison.basis == Basis::CablingPlan {
        // Made-up GUIDs would mean nothing to the user.
        for end in ends.iter_mut().chain(lost_cables.iter_mut().flatten()) {
            end.guid
                .take_if(|guid| comparison.new.topology.node(*guid).is_none());
        }
    }
    let summary = format!("{} is missing{clause}", ends[0]);
    comparison.changes.push(Change {
        is_lost_switch: node.is_switch(),
        lost_cables,
        ..Change::new(
            ChangeKind::NodeLost,
            &comparison.new.name,
            summary,
            ends,
            Vec::new(),
        )
    });
}

fn report_added(comparison: &mut Comparison, node: &Node) {
    let place = Place::of(node, comparison.new);
    let summary = format!(
        "{} {}{}",
        End::node(node),
        comparison.basis.is_new(),
        place.clause("is")
    );
    comparison.report(
        ChangeKind::NodeAdded,
        summary,
        Vec::new(),
        place.into_ends(),
    );
}
