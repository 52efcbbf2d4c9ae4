//! What is remembered of the fabrics, and which parts of it have not been stored yet.

use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::LinkRecord;
use crate::{
    collect::Ledger,
    model::{Change, End, Event, Guid, PortId, Topology, is_factory_name},
};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct NodeRecord {
    /// The last name that was no factory name, if it ever had one.
    pub name: String,
    pub fabric: Option<String>,
    pub seen: SystemTime,
    pub is_switch: bool,
    pub is_lost: bool,
}

/// The keys whose entries were changed or removed.
#[derive(Debug, Default)]
pub(super) struct Unsaved {
    pub accounts: FxHashSet<PortId>,
    pub nodes: FxHashSet<Guid>,
    pub links: FxHashSet<PortId>,
    pub memos: FxHashSet<String>,
    pub events: Vec<crate::model::LoggedEvent>,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    pub accounts: Ledger,
    pub nodes: FxHashMap<Guid, NodeRecord>,
    pub links: FxHashMap<PortId, LinkRecord>,
    /// JSON, by fabric.
    pub memos: FxHashMap<String, String>,
    pub unsaved: Unsaved,
}

pub(super) fn age(time: SystemTime, now: SystemTime) -> Duration {
    now.duration_since(time).unwrap_or_default()
}

impl Memory {
    /// The name of the fabric that most of these nodes were last seen on. Switches decide, since
    /// an adapter can be on two fabrics.
    pub fn fabric_name(&self, topology: &Topology) -> Option<String> {
        let has_switches = topology.nodes().iter().any(|node| node.is_switch());
        let mut votes = FxHashMap::<&str, usize>::default();
        for node in topology
            .nodes()
            .iter()
            .filter(|node| node.is_switch() == has_switches)
        {
            if let Some(name) = self
                .nodes
                .get(&node.guid)
                .and_then(|record| record.fabric.as_deref())
            {
                *votes.entry(name).or_default() += 1;
            }
        }
        votes
            .into_iter()
            .max_by_key(|&(name, count)| (count, name))
            .map(|(name, _)| name.to_owned())
    }

    /// Learns from a fresh topology, and adds to it what only memory can tell.
    pub fn recall(
        &mut self,
        topology: &mut Topology,
        fabric: Option<&str>,
        now: SystemTime,
        refresh: Duration,
    ) -> Vec<Event> {
        let (mut events, mut newcomers) = (Vec::new(), FxHashSet::default());
        let has_switches = topology.nodes().iter().any(|node| node.is_switch());
        for node in topology.nodes_mut() {
            let known = self.nodes.get(&node.guid);
            // A switch's name changes only when someone means it to.
            let is_nameless =
                is_factory_name(&node.name) && (node.is_host() || node.description.is_none());
            node.earlier_name = known
                .map(|known| &known.name)
                .filter(|name| is_nameless && !is_factory_name(name))
                .cloned();
            let record = NodeRecord {
                name: node.label().to_owned(),
                fabric: match fabric.filter(|_| node.is_switch() == has_switches) {
                    Some(name) => Some(name.to_owned()),
                    None => known.and_then(|known| known.fabric.clone()),
                },
                seen: known
                    .map(|known| known.seen)
                    .filter(|&seen| age(seen, now) < refresh)
                    .unwrap_or(now),
                is_switch: node.is_switch(),
                is_lost: false,
            };
            newcomers.extend(known.is_none().then_some(node.guid));
            if known.is_some_and(|known| known.is_lost) {
                events.push(Event::now(Change::NodeBack {
                    node: End::node(node),
                }));
            }
            if known != Some(&record) {
                self.nodes.insert(node.guid, record);
                self.unsaved.nodes.insert(node.guid);
            }
        }
        self.recall_links(
            topology,
            |node| newcomers.contains(&node.guid),
            now,
            &mut events,
        );
        events
    }

    /// Drops what was last seen before `cutoff`, unless `present` holds it.
    pub fn forget(&mut self, cutoff: SystemTime, present: &Topology) {
        let is_up = |id| present.port(id).is_some_and(|(_, port)| port.is_up());
        let accounts = self
            .accounts
            .extract_if(|&id, account| account.time < cutoff && !is_up(id));
        self.unsaved.accounts.extend(accounts.map(|(id, _)| id));
        let nodes = self
            .nodes
            .extract_if(|&guid, node| node.seen < cutoff && present.node(guid).is_none());
        self.unsaved.nodes.extend(nodes.map(|(guid, _)| guid));
        let is_stale =
            |link: &LinkRecord| link.is_down && link.since.is_some_and(|since| since < cutoff);
        let links = self.links.extract_if(|near, link| {
            is_stale(link)
                || [near.guid, link.peer.guid]
                    .iter()
                    .any(|guid| !self.nodes.contains_key(guid))
        });
        self.unsaved.links.extend(links.map(|(id, _)| id));
    }
}
