//! Nodes that were lost, added, replaced or renamed.

use std::collections::BTreeMap;

use super::{ChangeKind, Comparison};
use crate::{
    analysis::Graph,
    model::{End, Fabric, Guid, Node, PortId, is_factory_name},
};

/// Each old node that is still there, under its GUID or that of its replacement.
pub(super) type Successors = BTreeMap<Guid, Guid>;

const PLACES_SHOWN: usize = 4;

impl<'a> Comparison<'a> {
    pub(super) fn compare_nodes(&mut self) -> Successors {
        let (old, new) = (&self.old.topology, &self.new.topology);
        let mut successors = Successors::new();
        for (before, after) in old
            .nodes()
            .iter()
            .filter_map(|node| Some((node, new.node(node.guid)?)))
        {
            successors.insert(before.guid, after.guid);
            // A name map may have been applied to only one of the two.
            let text = |node: &Node| node.description.clone().map(|text| text.trim().to_owned());
            if before.name.trim() != after.name.trim()
                && text(before).zip(text(after)).is_some_and(|(a, b)| a != b)
            {
                let summary = format!(
                    "{} is now called \"{}\"{}",
                    End::node(before),
                    after.name.trim(),
                    places(self.new, after).1
                );
                self.report(
                    ChangeKind::NodeRenamed,
                    summary,
                    vec![End::node(before)],
                    vec![End::node(after)],
                );
            }
        }
        self.find_replacements(&mut successors);

        let predecessors = successors.iter().map(|(&old, &new)| (new, old)).collect();
        for node in absent(self.old, self.new, &successors) {
            let (mut ends, words) = places(self.old, node);
            ends = ends.into_iter().map(|end| self.old_end(end)).collect();
            let summary = format!(
                "{} is missing{}",
                ends[0],
                words.replacen("it is", &format!("it {}", self.was()), 1)
            );
            self.report(ChangeKind::NodeLost, summary, ends, Vec::new());
        }
        for node in absent(self.new, self.old, &predecessors) {
            let (ends, words) = places(self.new, node);
            let summary = format!(
                "{} is {}{words}",
                ends[0],
                if self.is_plan {
                    "not in the plan"
                } else {
                    "new"
                }
            );
            self.report(ChangeKind::NodeAdded, summary, Vec::new(), ends);
        }
        successors
    }

    /// A new node replaces a lost one if it has the same name, or most of the same cables.
    fn find_replacements(&mut self, successors: &mut Successors) {
        let (old, new) = (&self.old.topology, &self.new.topology);
        let mut unclaimed: BTreeMap<_, _> = new
            .nodes()
            .iter()
            .filter(|node| old.node(node.guid).is_none())
            .map(|node| (node.guid, node))
            .collect();
        let by_name: BTreeMap<_, _> = unclaimed
            .values()
            .filter(|node| !is_factory_name(&node.name))
            .map(|node| (node.name.trim(), node.guid))
            .collect();
        let mut lost: Vec<_> = old
            .nodes()
            .iter()
            .filter(|node| new.node(node.guid).is_none() && !self.is_plan)
            .collect();
        lost.sort_by_key(|node| !node.is_switch());
        for node in lost {
            let now_at = |id: PortId| {
                Some(
                    new.port(PortId {
                        guid: *successors.get(&id.guid)?,
                        ..id
                    })?
                    .1
                    .remote?
                    .guid,
                )
            };
            let (remotes, mut votes) = (
                node.ports.iter().filter_map(|port| port.remote),
                BTreeMap::<_, usize>::new(),
            );
            remotes
                .clone()
                .filter_map(now_at)
                .for_each(|guid| *votes.entry(guid).or_default() += 1);
            let by_cables = votes
                .into_iter()
                .find(|&(_, count)| 2 * count > remotes.clone().count())
                .map(|(guid, _)| guid);
            let mut candidates = by_name
                .get(node.name.trim())
                .copied()
                .into_iter()
                .chain(by_cables);
            let heir = candidates.find(|guid| {
                unclaimed
                    .get(guid)
                    .is_some_and(|heir| heir.kind == node.kind)
            });
            let Some(heir) = heir.and_then(|guid| unclaimed.remove(&guid)) else {
                continue;
            };
            successors.insert(node.guid, heir.guid);
            if !node.is_sharp() {
                let (ends, words) = places(self.new, heir);
                let summary = format!(
                    "{} ({}) was replaced by {} ({}){words}",
                    node.name.trim(),
                    node.guid,
                    heir.name.trim(),
                    heir.guid
                );
                self.report(
                    ChangeKind::NodeReplaced,
                    summary,
                    vec![End::node(node)],
                    ends,
                );
            }
        }
    }
}

/// The node and the switch ports that it hangs on, also in words.
fn places(fabric: &Fabric, node: &Node) -> (Vec<End>, String) {
    let peers = node
        .ports
        .iter()
        .filter_map(|port| fabric.topology.port(port.remote?));
    let peers: Vec<_> = peers
        .filter(|(peer, _)| peer.is_switch() || !node.is_switch())
        .map(End::port)
        .collect();
    let mut words: Vec<_> = peers
        .iter()
        .take(PLACES_SHOWN)
        .map(End::to_string)
        .collect();
    words.extend(
        (peers.len() > PLACES_SHOWN).then(|| format!("{} more", peers.len() - PLACES_SHOWN)),
    );
    let words = if words.is_empty() {
        String::new()
    } else {
        format!("; it is on {}", words.join(", "))
    };
    ([End::node(node)].into_iter().chain(peers).collect(), words)
}

/// The nodes of `fabric` that `other` lacks, except where one of its gaps could hide them.
fn absent<'a>(fabric: &'a Fabric, other: &Fabric, counterparts: &Successors) -> Vec<&'a Node> {
    let graph = Graph::new(&fabric.topology);
    let missing = (0..graph.nodes.len())
        .filter(|&index| !counterparts.contains_key(&graph.nodes[index].guid));
    let is_behind_gap = |&index: &usize| {
        graph.edges[index].iter().any(|edge| {
            let guid = counterparts.get(&graph.nodes[edge.peer].guid);
            guid.is_some_and(|&guid| {
                other.hides_peer_of(PortId {
                    guid,
                    port: edge.peer_port,
                })
            })
        })
    };
    let pieces = graph
        .pieces(missing, |_, _| true)
        .into_iter()
        .filter(|piece| !piece.iter().any(is_behind_gap));
    pieces
        .flatten()
        .map(|index| &graph.nodes[index])
        .filter(|node| !node.is_sharp())
        .collect()
}
