//! Remembering each link, and noticing what has happened to it.

use std::time::{Duration, SystemTime};

use super::memory::{Memory, age};
use crate::model::{Change, End, Event, LastRemote, LinkRate, Node, Port, PortId, Topology};

/// After this long, a lower rate is the link's normal one.
const MEMORY_OF_BEST_RATE: Duration = Duration::from_secs(7 * 24 * 3600);

/// A port's link when it last had one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct LinkRecord {
    pub peer: PortId,
    /// `None` while it is down.
    pub rate: Option<LinkRate>,
    pub best_rate: Option<LinkRate>,
    pub is_down: bool,
    /// When it went down, or fell below its best rate.
    pub since: Option<SystemTime>,
}

fn updated(old: Option<LinkRecord>, port: &Port, now: SystemTime) -> Option<LinkRecord> {
    let Some(peer) = port.remote else {
        let has_fallen =
            old.is_some_and(|old| !old.is_down) && port.state.is_some() && !port.is_up();
        return old.map(|old| {
            if has_fallen {
                LinkRecord {
                    rate: None,
                    is_down: true,
                    since: Some(now),
                    ..old
                }
            } else {
                old
            }
        });
    };
    let (same, rate) = (old.filter(|old| old.peer == peer), port.rate());
    let since = same
        .filter(|old| !old.is_down)
        .and_then(|old| old.since)
        .unwrap_or(now);
    let is_better = |best: &LinkRate| {
        rate.is_some_and(|rate| rate.bps() < best.bps()) && age(since, now) < MEMORY_OF_BEST_RATE
    };
    let better = same.and_then(|old| old.best_rate).filter(is_better);
    Some(LinkRecord {
        peer,
        rate,
        best_rate: better.or(rate),
        is_down: false,
        since: better.map(|_| since),
    })
}

impl Memory {
    fn last_remote(&self, record: &LinkRecord) -> Option<LastRemote> {
        let node = self.nodes.get(&record.peer.guid)?;
        Some(LastRemote {
            id: record.peer,
            name: node.name.clone(),
            is_switch: node.is_switch,
            since: record.since,
        })
    }

    fn link_event(
        &self,
        end: (&Node, &Port),
        old: Option<LinkRecord>,
        new: &LinkRecord,
    ) -> Option<Event> {
        let (near, far) = (End::port(end), self.last_remote(new)?.end());
        let change = match old.filter(|old| !old.is_down && old.peer == new.peer) {
            _ if new.is_down => Change::LinkDown { near, far },
            None => Change::LinkUp {
                near,
                far,
                rate: new.rate,
            },
            Some(old) if old.rate == new.rate => return None,
            Some(old) => Change::LinkChanged {
                near,
                far,
                from: old.rate?,
                to: new.rate?,
            },
        };
        Some(Event::now(change))
    }

    /// `is_new` tells the nodes that were not known before, whose links are no news from their side.
    pub(super) fn recall_links(
        &mut self,
        topology: &mut Topology,
        is_new: impl Fn(&Node) -> bool,
        now: SystemTime,
        events: &mut Vec<Event>,
    ) {
        for (node, port) in topology.ports() {
            let id = node.port_id(port);
            let old = self.links.get(&id).copied();
            let Some(new) = updated(old, port, now) else {
                continue;
            };
            let peer = topology.node(new.peer.guid);
            if old != Some(new) {
                let peer_speaks = peer.is_some_and(|peer| {
                    !is_new(peer) && (!peer.is_switch(), new.peer) < (!node.is_switch(), id)
                });
                if !is_new(node) && !peer_speaks {
                    events.extend(self.link_event((node, port), old, &new));
                }
                self.links.insert(id, new);
                self.unsaved.links.insert(id);
            }
            if new.is_down
                && peer.is_none()
                && let Some(record) = self
                    .nodes
                    .get_mut(&new.peer.guid)
                    .filter(|record| !record.is_lost)
            {
                record.is_lost = true;
                self.unsaved.nodes.insert(new.peer.guid);
                let lost = End {
                    guid: Some(new.peer.guid),
                    port: None,
                    name: record.name.clone(),
                };
                events.push(Event::now(Change::NodeLost {
                    node: lost,
                    neighbor: End::port((node, port)),
                }));
            }
        }
        for node in topology.nodes_mut() {
            for port in &mut node.ports {
                let record = self.links.get(&PortId {
                    guid: node.guid,
                    port: port.number,
                });
                port.best_rate = record
                    .and_then(|record| record.best_rate)
                    .filter(|&best| port.rate().is_some_and(|rate| rate != best));
                port.last_remote = record
                    .filter(|_| port.remote.is_none() && port.state.is_some())
                    .and_then(|record| self.last_remote(record))
                    .map(Box::new);
            }
        }
    }
}
