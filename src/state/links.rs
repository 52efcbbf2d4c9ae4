//! Remembering each link, and noticing what has happened to it.

use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::memory::{LinkRecord, Memory, age};
use crate::model::{Change, End, Event, Guid, LastRemote, Port, PortId, PortRef, Topology};

/// After this long, a lower rate is the link's normal one.
const MEMORY_OF_BEST_RATE: Duration = Duration::from_secs(7 * 24 * 3600);

/// Learns the links, and gives each port its lost peer or its better rate. `newcomers` are the
/// nodes that were not known before, whose links are no news from their side.
pub(super) fn recall_links(
    memory: &mut Memory,
    topology: &mut Topology,
    newcomers: &FxHashSet<Guid>,
    now: SystemTime,
    events: &mut Vec<Event>,
) {
    for end in topology.all_ports() {
        let old = memory.links.get(&end.id()).copied();
        let Some(new) = updated(old, end.port, now) else {
            continue;
        };
        if old != Some(new) {
            if is_reporting_end(end, new.peer, topology, newcomers) {
                events.extend(link_change(memory, end, old, &new).map(Event::now));
            }
            memory.links.insert(end.id(), new);
            memory.unsaved.links.insert(end.id());
        }
        if new.is_down && topology.node(new.peer.guid).is_none() {
            events.extend(mark_lost(memory, new.peer.guid, end).map(Event::now));
        }
    }
    add_past_to_ports(memory, topology);
}

/// The record of a port's link, given the port as it is now. `None` if it has never had one.
fn updated(old: Option<LinkRecord>, port: &Port, now: SystemTime) -> Option<LinkRecord> {
    if let Some(peer) = port.remote {
        let same_link = old.filter(|old| old.peer == peer);
        return Some(record_of_live_link(same_link, peer, port, now));
    }
    let old = old?;
    // A port whose state could not be read is not known to be down.
    let is_down = port.state.is_some() && !port.is_up();
    if is_down && !old.is_down {
        return Some(LinkRecord {
            rate: None,
            is_down: true,
            since: Some(now),
            ..old
        });
    }
    Some(old)
}

fn record_of_live_link(
    old: Option<LinkRecord>,
    peer: PortId,
    port: &Port,
    now: SystemTime,
) -> LinkRecord {
    let rate = port.rate();
    let at_its_best = LinkRecord {
        peer,
        rate,
        best_rate: rate,
        is_down: false,
        since: None,
    };
    let Some(old) = old else {
        return at_its_best;
    };
    let slower_since = if old.is_down { None } else { old.since };
    let slower_since = slower_since.unwrap_or(now);
    if let Some(best) = old.best_rate
        && let Some(rate) = rate
        && rate.bps() < best.bps()
        && age(slower_since, now) < MEMORY_OF_BEST_RATE
    {
        return LinkRecord {
            best_rate: Some(best),
            since: Some(slower_since),
            ..at_its_best
        };
    }
    at_its_best
}

/// A link has a record at each end, and only one end reports its changes: a node that was known
/// before, and of two such the switch, or else the lower ID.
fn is_reporting_end(
    end: PortRef,
    peer: PortId,
    topology: &Topology,
    newcomers: &FxHashSet<Guid>,
) -> bool {
    if newcomers.contains(&end.node.guid) {
        return false;
    }
    match topology.node(peer.guid) {
        Some(peer_node) if !newcomers.contains(&peer.guid) => {
            let own_rank = (!end.node.is_switch(), end.id());
            let peer_rank = (!peer_node.is_switch(), peer);
            own_rank <= peer_rank
        }
        _ => true,
    }
}

/// `None` if the two records differ in nothing worth telling.
fn link_change(
    memory: &Memory,
    end: PortRef,
    old: Option<LinkRecord>,
    new: &LinkRecord,
) -> Option<Change> {
    let near = End::at(end);
    let far = last_remote(memory, new)?.end();
    if new.is_down {
        return Some(Change::LinkDown { near, far });
    }
    let Some(old) = old.filter(|old| !old.is_down && old.peer == new.peer) else {
        let rate = new.rate;
        return Some(Change::LinkUp { near, far, rate });
    };
    let from = old.rate?;
    let to = new.rate?;
    (from != to).then_some(Change::LinkChanged {
        near,
        far,
        from,
        to,
    })
}

/// `None` if the node is unknown, or known to be lost already.
fn mark_lost(memory: &mut Memory, guid: Guid, neighbor: PortRef) -> Option<Change> {
    let record = memory.nodes.get_mut(&guid)?;
    if record.is_lost {
        return None;
    }
    record.is_lost = true;
    memory.unsaved.nodes.insert(guid);
    Some(Change::NodeLost {
        node: End {
            guid: Some(guid),
            port: None,
            name: record.name.clone(),
        },
        neighbor: End::at(neighbor),
    })
}

fn add_past_to_ports(memory: &Memory, topology: &mut Topology) {
    for node in topology.nodes_mut() {
        for port in &mut node.ports {
            port.best_rate = None;
            port.last_remote = None;
            let id = PortId {
                guid: node.guid,
                port: port.number,
            };
            let Some(record) = memory.links.get(&id) else {
                continue;
            };
            if port.rate().is_some() && port.rate() != record.best_rate {
                port.best_rate = record.best_rate;
            }
            if port.remote.is_none() && port.state.is_some() {
                port.last_remote = last_remote(memory, record).map(Box::new);
            }
        }
    }
}

fn last_remote(memory: &Memory, record: &LinkRecord) -> Option<LastRemote> {
    let node = memory.nodes.get(&record.peer.guid)?;
    Some(LastRemote {
        id: record.peer,
        name: node.name.clone(),
        is_switch: node.is_switch,
        since: record.since,
    })
}
