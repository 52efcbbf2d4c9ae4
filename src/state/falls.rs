//! Keeping each link's falls: those that sweeps saw, and those that only LinkDownedCounter shows.
//!
//! A fall that was seen, or counted at the other end, shows in a port's counter too once that is
//! read again. So a rise of the counter is news only as far as it exceeds the port's
//! `uncounted_falls`.

use std::collections::BTreeMap;

use super::{
    entry::Entry,
    memory::{Memory, NewFall},
    news::{LinkNews, LinkTurn},
};
use crate::model::{
    Counter, Fabric, Fall, FallCause, MissingNode, PortId, PortPast, ReadPort, SilentEnd, Time,
    Topology,
};

/// When a change that a sweep saw may have happened.
#[derive(Clone, Copy)]
pub(super) struct SweepTimes {
    /// The start of the sweep before.
    pub previous: Time,

    pub ended: Time,
}

impl SweepTimes {
    fn fall(self, count: u32) -> Fall {
        Fall::new(self.previous, self.ended, count)
    }
}

/// For a change that a sweep saw.
pub(super) fn note_seen(memory: &mut Memory, news: &LinkNews, times: SweepTimes) {
    if news.turn == LinkTurn::Fell {
        memory.new_falls.push(NewFall {
            ends: [news.near, news.far],
            fall: times.fall(1),
        });
    }
    for [id, other_end] in [[news.near, news.far], [news.far, news.near]] {
        // That end has been plugged in elsewhere, and has begun a new past there.
        if memory
            .links
            .get(&id)
            .is_some_and(|link| link.peer != other_end)
        {
            continue;
        }
        match news.turn {
            LinkTurn::Fell => add_uncounted(memory, id, times.fall(1)),
            LinkTurn::Returned { .. } => note_return(memory, id, times),
            LinkTurn::Cabled { .. } => {
                *memory.past_mut(id) = Default::default();
                let (time, repair) = (times.previous, None);
                memory.unsaved.entries.push(Entry::Renewed {
                    port: id,
                    time,
                    repair,
                });
                note_return(memory, id, times);
            }
            LinkTurn::Retrained { .. } | LinkTurn::Bounced { .. } => {}
        }
    }
}

fn add_uncounted(memory: &mut Memory, id: PortId, fall: Fall) {
    expect_in_counter(memory, id, fall.count);
    memory.past_mut(id).add_fall(fall);
}

/// A port that has never been read has no rise to come.
fn expect_in_counter(memory: &mut Memory, id: PortId, falls: u32) {
    if memory.accounts.contains_key(&id) {
        let past = memory.past_mut(id);
        past.uncounted_falls = past.uncounted_falls.saturating_add(falls);
    }
}

fn note_return(memory: &mut Memory, id: PortId, times: SweepTimes) {
    let is_open = |fall: &Fall| fall.returned.is_none() && fall.silent_end.is_none();
    if !end_falls(memory, id, times.ended, is_open) {
        // What the port counted before it had this cable says nothing of the cable.
        expect_in_counter(memory, id, u32::MAX);
        memory.past_mut(id).add_fall(Fall {
            returned: Some(times.ended),
            ..times.fall(0)
        });
    }
}

/// Returns whether there were any.
fn end_falls(
    memory: &mut Memory,
    id: PortId,
    now: Time,
    is_chosen: impl Fn(&Fall) -> bool,
) -> bool {
    let mut has_ended_any = false;
    for fall in memory
        .past_mut(id)
        .falls
        .iter_mut()
        .filter(|fall| is_chosen(fall))
    {
        fall.returned = Some(now);
        has_ended_any = true;
    }
    has_ended_any
}

/// Begins a fall for each link whose far end has gone silent, and ends the others of that kind.
pub(super) fn note_silences(
    memory: &mut Memory,
    topology: &Topology,
    missing: &[MissingNode],
    times: SweepTimes,
) {
    let mut silent = BTreeMap::new();
    for node in missing {
        for &link in &node.links {
            if topology
                .find_port(link.peer())
                .is_some_and(|peer| peer.port.is_up())
            {
                silent.insert(node.port_id(link), SilentEnd::Near);
                silent.insert(link.peer(), SilentEnd::Far);
            }
        }
    }
    let is_open = |fall: &Fall| fall.silent_end.is_some() && fall.returned.is_none();
    let with_open = memory
        .pasts
        .iter()
        .filter(|(_, past)| past.falls.iter().any(is_open));
    for id in with_open.map(|(&id, _)| id).collect::<Vec<_>>() {
        if silent.remove(&id).is_none()
            && let Some(end) = topology.find_port(id)
        {
            // The end that has been answering all along is the one to tell of a fall.
            let has_watched = end_falls(memory, id, times.ended, |fall| {
                is_open(fall) && fall.silent_end == Some(SilentEnd::Far)
            });
            end_falls(memory, id, times.ended, is_open);
            if has_watched && end.port.is_down() {
                note_fall_of_silent_link(memory, id, times);
            }
        }
    }
    for (id, end) in silent {
        memory.past_mut(id).add_fall(Fall {
            silent_end: Some(end),
            ..times.fall(0)
        });
    }
}

/// It is no news if the link never answered after its last fall, but it is a fall all the same.
fn note_fall_of_silent_link(memory: &mut Memory, id: PortId, times: SweepTimes) {
    let is_noted = memory
        .past_mut(id)
        .falls
        .iter()
        .any(|fall| fall.until == times.ended && fall.count > 0);
    if !is_noted && let Some(far) = memory.links.get(&id).map(|link| link.peer) {
        note_seen(
            memory,
            &LinkNews {
                near: id,
                far,
                turn: LinkTurn::Fell,
            },
            times,
        );
    }
}

/// Enters the falls that only the counters show, and returns them.
pub(super) fn note_counted(memory: &mut Memory, fabric: &Fabric) -> Vec<LinkNews> {
    let mut unknown = BTreeMap::new();
    for entry in fabric.ports_read() {
        unknown.extend(unknown_fall(memory, entry).map(|fall| (entry.id(), fall)));
    }

    let mut news = Vec::new();
    while let Some((id, fall)) = unknown.pop_first() {
        // The peer may have stopped answering since.
        let Some(link) = memory.links.get(&id).copied() else {
            continue;
        };
        let at_peer = unknown.remove(&link.peer);
        let count_at_peer = at_peer.map_or(0, |fall| fall.count);
        let most = at_peer
            .filter(|other| other.count > fall.count)
            .unwrap_or(fall);
        expect_in_counter(memory, id, most.count - fall.count);
        expect_in_counter(memory, link.peer, most.count - count_at_peer);

        let mut ends = [id, link.peer];
        ends.sort_by_key(|&id| (!memory.is_switch(id.guid), id));
        for id in ends {
            memory.past_mut(id).add_fall(most);
        }
        memory.new_falls.push(NewFall { ends, fall: most });
        // To the log a link stays down until its far end has answered again.
        if !link.is_down {
            let [near, far] = ends;
            news.push(LinkNews {
                near,
                far,
                turn: LinkTurn::Bounced {
                    times: most.count,
                    rate: link.rate,
                },
            });
        }
    }

    // After all the falls, since the other end may have counted them.
    for entry in fabric.ports_read() {
        if entry
            .reading
            .rates
            .as_ref()
            .is_some_and(|rates| rates.was_cleared)
            && let Some(from) = entry.reading.compared_with()
        {
            let is_of_host = !memory.is_switch(entry.id().guid);
            let began = note_restart(memory, entry.id(), from, is_of_host);
            if let Some(peer) = entry.port.remote {
                // The peer may have counted the fall just after this port was last read.
                let from = began.map_or(from, |began| began.min(from));
                note_restart(memory, peer, from, is_of_host);
            }
            let unread_peer = entry.port.remote.filter(|&id| fabric.reading(id).is_none());
            if let Some(peer) = unread_peer.filter(|id| memory.accounts.contains_key(id)) {
                memory.past_mut(peer).has_peer_restarted = true;
            }
        }
    }
    news
}

/// Whatever the port's counter was going to show, it has shown now.
fn unknown_fall(memory: &mut Memory, entry: ReadPort) -> Option<Fall> {
    let known = memory
        .pasts
        .get(&entry.id())
        .map_or(0, |past| past.uncounted_falls);
    let until = Time::new(entry.reading.time);
    let with_restart = memory
        .pasts
        .get(&entry.id())
        .is_some_and(|past| past.has_peer_restarted);
    if with_restart {
        memory.past_mut(entry.id()).has_peer_restarted = false;
    }
    if known > 0 {
        let past = memory.past_mut(entry.id());
        past.uncounted_falls = 0;
        end_training(past, entry.reading.compared_with().unwrap_or(until), until);
    }
    let rise = entry.reading.rates.as_ref()?.rise(Counter::LinkDowned);
    let count = u32::try_from(rise)
        .unwrap_or(u32::MAX)
        .saturating_sub(known);
    if count == 0 {
        return None;
    }
    let peer = memory.links.get(&entry.id()).map(|link| link.peer);
    let is_to_host = peer.is_some_and(|peer| !memory.is_switch(peer.guid));
    Some(Fall {
        returned: Some(until),
        with_restart,
        with_host_restart: with_restart && is_to_host,
        ..Fall::new(entry.reading.compared_with()?, until, count)
    })
}

/// The first reading after a fall, and no later one, holds what the port counted as its link fell
/// and trained. The fall itself may be too old to have been kept.
fn end_training(past: &mut PortPast, read_before: Time, read_at: Time) {
    match past
        .falls
        .iter_mut()
        .rfind(|fall| fall.silent_end.is_none())
    {
        Some(last) => last.returned = last.returned.and(Some(read_at)),
        None => past.add_fall(Fall {
            returned: Some(read_at),
            ..Fall::new(read_before, read_at, 0)
        }),
    }
}

/// Returns the earliest time at which a fall that the restart explains may have happened.
fn note_restart(memory: &mut Memory, port: PortId, from: Time, is_of_host: bool) -> Option<Time> {
    let falls = memory.pasts.get(&port)?.falls.iter();
    let explained = falls.filter(|fall| fall.lasted_past(from));
    let first = *explained.min_by_key(|fall| fall.until)?;
    let since = first.until;
    for fall in &mut memory.past_mut(port).falls {
        if fall.lasted_past(from) {
            fall.with_restart = true;
            fall.with_host_restart |= is_of_host;
        }
    }
    let cause = FallCause::of_restart(is_of_host);
    memory
        .unsaved
        .entries
        .push(Entry::Restarted { port, since, cause });
    Some(first.from)
}
