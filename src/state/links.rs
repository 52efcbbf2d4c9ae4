//! Remembering each link, and noticing what has happened to it.

use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::{
    entry::Entry,
    memory::{LinkRecord, Memory, age},
    news::{LinkNews, LinkTurn},
};
use crate::model::{Guid, LastRemote, Lid, Port, PortId, PortRef, Time, Topology};

/// After this long, a lower rate is the link's normal one.
const MEMORY_OF_BEST_RATE: Duration = Duration::from_secs(7 * 24 * 3600);

/// What learning a topology's links has brought.
#[derive(Default)]
pub(super) struct LearnedLinks {
    pub news: Vec<LinkNews>,
    /// Whether any record is new or changed, even in something that is no news.
    pub has_changed: bool,
}

/// `newcomers` are the nodes that were not known before, whose links are no news from their side.
pub(super) fn learn_links(
    memory: &mut Memory,
    topology: &Topology,
    newcomers: &FxHashSet<Guid>,
    now: SystemTime,
) -> LearnedLinks {
    let mut learned = LearnedLinks::default();
    let mut told = FxHashSet::default();
    // A link has a record at each end. The switch's end tells its news, or else the lower ID.
    let on_switches = topology.all_ports().filter(|end| end.node.is_switch());
    let on_others = topology.all_ports().filter(|end| !end.node.is_switch());
    for end in on_switches.chain(on_others) {
        let old = memory.links.get(&end.id()).copied();
        let Some(new) = updated(old, end.port, now).filter(|&new| old != Some(new)) else {
            continue;
        };
        if !newcomers.contains(&end.node.guid) {
            for news in news_of(end, old, &new) {
                if told.insert(news.identity()) {
                    learned.news.push(news);
                }
            }
        }
        let (port, time) = (end.id(), Time::new(now));
        let entries = &mut memory.unsaved.entries;
        if let Some(old) = old.and_then(|it| it.lid).filter(|&it| Some(it) != new.lid) {
            entries.push(Entry::LidChanged { port, old, time });
        }
        if let Some(old) = old.map(|it| it.peer).filter(|&it| it != new.peer) {
            entries.push(Entry::PeerChanged { port, old, time });
        }
        memory.links.insert(end.id(), new);
        memory.unsaved.links.insert(end.id());
        learned.has_changed = true;
    }
    for news in &learned.news {
        if news.turn == LinkTurn::Fell {
            mark_far_end_down(memory, news, now);
        }
    }
    learned
}

/// The far end may be out of reach. Its record must not make the fall news again when it is back.
fn mark_far_end_down(memory: &mut Memory, news: &LinkNews, now: SystemTime) {
    if let Some(record) = memory.links.get_mut(&news.far)
        && record.peer == news.near
        && !record.is_down
    {
        *record = gone_down(*record, now);
        memory.unsaved.links.insert(news.far);
    }
}

fn gone_down(record: LinkRecord, now: SystemTime) -> LinkRecord {
    LinkRecord {
        rate: None,
        is_down: true,
        since: Some(now),
        ..record
    }
}

/// The record of a port's link, given the port as it is now. `None` if it has never had one.
fn updated(old: Option<LinkRecord>, port: &Port, now: SystemTime) -> Option<LinkRecord> {
    if let Some(peer) = port.remote {
        let same_link = old.filter(|old| old.peer == peer);
        let mut record = record_of_live_link(same_link, peer, port, now);
        // A port has no LID between its link's return and the subnet manager's next sweep.
        record.lid = record.lid.or(old.and_then(|old| old.lid));
        return Some(record);
    }
    let old = old?;
    if port.is_down() && !old.is_down {
        return Some(gone_down(old, now));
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
        lid: port.lid.map(Lid::get),
        port_guid: port.guid,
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

/// Empty if the two records differ in nothing worth telling.
fn news_of(end: PortRef, old: Option<LinkRecord>, new: &LinkRecord) -> Vec<LinkNews> {
    let news = |far, turn| LinkNews {
        near: end.id(),
        far,
        turn,
    };
    let rate = new.rate;
    let Some(old) = old else {
        return vec![news(new.peer, LinkTurn::Cabled { rate })];
    };
    if old.peer != new.peer {
        let unplugged = (!old.is_down).then(|| news(old.peer, LinkTurn::Fell));
        return unplugged
            .into_iter()
            .chain([news(new.peer, LinkTurn::Cabled { rate })])
            .collect();
    }
    let turn = match (old.rate, rate) {
        _ if new.is_down && old.is_down => return Vec::new(),
        _ if new.is_down => LinkTurn::Fell,
        _ if old.is_down => LinkTurn::Returned { rate },
        (Some(from), Some(to)) if from != to => LinkTurn::Retrained { from, to },
        _ => return Vec::new(),
    };
    vec![news(new.peer, turn)]
}

/// Gives each port its lost peer or its better rate.
pub(super) fn add_past_to_ports(memory: &Memory, topology: &mut Topology) {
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
        label: node.panel.and_then(|panel| panel.label(record.peer.port)),
        id: record.peer,
        name: node.name.clone(),
        is_switch: node.is_switch,
        since: record.since,
    })
}
