//! Which new node has taken the place of which lost one.
//!
//! This is a greedy matching. Each lost node in turn takes the unmatched new node of its kind that
//! has its name, or else the one that wins a majority vote of its cables.

use std::collections::BTreeMap;

use super::comparison::Counterparts;
use crate::model::{Guid, Node, Topology, is_factory_name};

pub(super) struct Replacement<'a> {
    pub before: &'a Node,
    pub after: &'a Node,
}

/// Finds the replacements, and adds them to `successors`.
pub(super) fn match_replacements<'a>(
    old: &'a Topology,
    new: &'a Topology,
    successors: &mut Counterparts,
) -> Vec<Replacement<'a>> {
    let mut unmatched = BTreeMap::new();
    let mut by_name = BTreeMap::new();
    for node in nodes_only_in(new, old) {
        unmatched.insert(node.guid, node);
        if !is_factory_name(&node.name) {
            by_name.insert(node.name.trim(), node.guid);
        }
    }
    let mut lost: Vec<_> = nodes_only_in(old, new).collect();
    // Switches come first, so that the cables of a replaced switch can vote for its hosts.
    lost.sort_by_key(|node| !node.is_switch());

    let mut replacements = Vec::new();
    for before in lost {
        let with_its_name = by_name.get(before.name.trim()).copied();
        let with_its_cables = majority_of_cables(before, new, successors);
        let successor = [with_its_name, with_its_cables]
            .into_iter()
            .filter_map(|guid| unmatched.get(&guid?).copied())
            .find(|candidate| candidate.kind == before.kind);
        if let Some(after) = successor {
            unmatched.remove(&after.guid);
            successors.insert(before.guid, after.guid);
            replacements.push(Replacement { before, after });
        }
    }
    replacements
}

fn nodes_only_in<'a>(topology: &'a Topology, other: &Topology) -> impl Iterator<Item = &'a Node> {
    let nodes = topology.nodes().iter();
    nodes.filter(move |node| other.node(node.guid).is_none())
}

/// The node that more than half of the lost node's former peers are cabled to in the new topology.
fn majority_of_cables(lost: &Node, new: &Topology, successors: &Counterparts) -> Option<Guid> {
    let mut cables = 0;
    let mut votes = BTreeMap::<Guid, usize>::new();
    for former_peer in lost.ports.iter().filter_map(|port| port.remote) {
        cables += 1;
        if let Some(id) = successors.port(former_peer)
            && let Some(peer) = new.find_port(id)
            && let Some(remote) = peer.port.remote
        {
            *votes.entry(remote.guid).or_default() += 1;
        }
    }
    let (winner, _) = votes.into_iter().find(|&(_, count)| 2 * count > cables)?;
    Some(winner)
}
