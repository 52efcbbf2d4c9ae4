//! Links between nodes that both fabrics have.

use std::collections::{BTreeMap, BTreeSet};

use super::{ChangeKind, Comparison, nodes::Successors};
use crate::model::{End, Link, PortId, link_rate};

/// Each end's peer, by the new fabric's GUIDs.
type Peers = BTreeMap<PortId, PortId>;

fn ids(link: Link) -> [PortId; 2] {
    link.map(|(node, port)| node.port_id(port))
}

fn remove(peers: &mut Peers, end: PortId) {
    peers.remove(&end).and_then(|peer| peers.remove(&peer));
}

impl Comparison<'_> {
    /// The port may be one that the new fabric does not list.
    fn end(&self, id: PortId) -> End {
        End {
            guid: Some(id.guid),
            port: Some(id.port),
            name: self.new.topology.name_of(id.guid),
        }
    }

    pub(super) fn compare_links(&mut self, successors: &Successors) {
        let (old, new) = (self.old, self.new);
        let is_cable = |link: &Link| !link.iter().any(|(node, _)| node.is_sharp());
        let (mut lost, mut kept) = (Vec::new(), BTreeSet::new());
        for link in old.topology.links().filter(is_cable) {
            let [Some(a), Some(b)] = ids(link).map(|id| {
                Some(PortId {
                    guid: *successors.get(&id.guid)?,
                    ..id
                })
            }) else {
                continue;
            };
            match new.topology.port(a).zip(new.topology.port(b)) {
                Some((near, far)) if near.1.remote == Some(b) => {
                    kept.extend([a, b]);
                    self.compare_rates(link, [near, far]);
                }
                _ => lost.push([a, b]),
            }
        }
        let predecessors: Successors = successors.iter().map(|(&old, &new)| (new, old)).collect();
        let added = new.topology.links().filter(is_cable).map(ids);
        let added: Vec<_> = added
            .filter(|ends| {
                !kept.contains(&ends[0])
                    && ends.iter().all(|id| predecessors.contains_key(&id.guid))
            })
            .collect();
        let both_ways = |links: &[[PortId; 2]]| -> Peers {
            links.iter().flat_map(|&[a, b]| [(a, b), (b, a)]).collect()
        };
        let (mut was, mut is, mut moved) = (both_ways(&lost), both_ways(&added), Vec::new());

        for &[a, b] in &lost {
            if let Some(&now) = is.get(&b)
                && let Some(&other) = was
                    .get(&now)
                    .filter(|&other| is.get(&a) == Some(other) && was.contains_key(&a))
            {
                moved.extend([b, other]);
                let [a_, b_, now_, other_] = [a, b, now, other].map(|id| self.end(id));
                let verb = self.was();
                let summary = format!(
                    "the cables on {a_} and {now_} are swapped: {b_} {verb} on the first, and {other_} on the second"
                );
                self.report(
                    ChangeKind::LinksSwapped,
                    summary,
                    vec![a_.clone(), b_.clone(), now_.clone(), other_.clone()],
                    vec![a_, other_, now_, b_],
                );
                [a, now].into_iter().for_each(|end| remove(&mut was, end));
                [a, now].into_iter().for_each(|end| remove(&mut is, end));
            }
        }
        // A host's end stays put more often than a switch's, so it is tried first.
        for [fixed, from] in lost
            .iter()
            .map(|&[a, b]| [b, a])
            .chain(lost.iter().copied())
        {
            if let Some(&to) = is.get(&fixed).filter(|_| was.contains_key(&fixed)) {
                [&mut was, &mut is]
                    .into_iter()
                    .for_each(|peers| remove(peers, fixed));
                moved.push(fixed);
                let [fixed, from, to] = [fixed, from, to].map(|id| self.end(id));
                let summary = format!("{fixed} is cabled to {to}; it {} on {from}", self.was());
                self.report(
                    ChangeKind::LinkMoved,
                    summary,
                    vec![fixed.clone(), from],
                    vec![fixed, to],
                );
            }
        }
        for id in moved {
            let before = old.topology.link(PortId {
                guid: predecessors[&id.guid],
                ..id
            });
            before
                .zip(new.topology.link(id))
                .into_iter()
                .for_each(|(before, after)| self.compare_rates(before, after));
        }
        let is_open = |fabric: &crate::model::Fabric, id| {
            fabric.hides_peer_of(id)
                && fabric
                    .topology
                    .port(id)
                    .is_none_or(|(_, port)| port.remote.is_none())
        };
        for ends in lost
            .into_iter()
            .filter(|ends| was.contains_key(&ends[0]) && !ends.iter().any(|&id| is_open(new, id)))
        {
            let [a, b] = ends.map(|id| self.end(id));
            self.report(
                ChangeKind::LinkLost,
                format!("the link between {a} and {b} is missing"),
                vec![a, b],
                Vec::new(),
            );
        }
        let was_open = |id: &PortId| {
            is_open(
                old,
                PortId {
                    guid: predecessors[&id.guid],
                    ..*id
                },
            )
        };
        for ends in added
            .into_iter()
            .filter(|ends| is.contains_key(&ends[0]) && !ends.iter().any(was_open))
        {
            let [a, b] = ends.map(|id| self.end(id));
            let summary = format!(
                "the link between {a} and {b} is {}",
                if self.is_plan {
                    "not in the plan"
                } else {
                    "new"
                }
            );
            self.report(ChangeKind::LinkAdded, summary, Vec::new(), vec![a, b]);
        }
    }

    fn compare_rates(&mut self, old: Link, new: Link) {
        let parts = |link: Link| {
            link_rate(link).map_or((link[0].1.width, link[0].1.speed), |rate| {
                (Some(rate.width), Some(rate.speed))
            })
        };
        let (before, after) = (parts(old), parts(new));
        if before.0.zip(after.0).is_some_and(|(a, b)| a != b)
            || before.1.zip(after.1).is_some_and(|(a, b)| a != b)
        {
            let label = |(width, speed)| {
                crate::model::Port {
                    width,
                    speed,
                    ..Default::default()
                }
                .link_label()
                .unwrap_or_default()
            };
            let ([a, b], verb) = (new.map(End::port), self.was());
            let summary = format!(
                "the link between {a} and {b} runs at {}; it {verb} {}",
                label(after),
                label(before).trim_matches(['?', ' '])
            );
            self.report(
                ChangeKind::LinkChanged,
                summary,
                old.map(End::port).into(),
                vec![a, b],
            );
        }
    }
}
