//! Keeping each link's falls: those that sweeps saw, and those that only LinkDownedCounter shows.
//!
//! A fall that was seen shows in the counter too, once the port can be read again. So a rise of the
//! counter is news only as far as it exceeds the falls known for the same time.

use std::{collections::BTreeMap, time::Duration};

use super::{
    memory::Memory,
    news::{LinkNews, LinkTurn},
};
use crate::model::{
    Counter, Fabric, Fall, LinkRef, MissingNode, PortId, Reading, SilentEnd, Time, Topology,
};

/// Two clocks date a reading, and they round apart. No link falls and trains again this fast.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// When a change that a sweep saw may have happened.
#[derive(Clone, Copy)]
pub(super) struct SweepTimes {
    /// The end of the sweep before.
    pub previous: Time,
    pub began: Time,
    pub ended: Time,
}

/// For a change that a sweep saw.
pub(super) fn note_seen(memory: &mut Memory, news: &LinkNews, times: SweepTimes) {
    let now = times.ended;
    let fall = Fall::new(times.previous, now, 1);
    // It ends before this sweep's readings, so that whatever is counted after them is the cable's.
    let plugging = Fall {
        until: times.began,
        count: 0,
        returned: Some(now),
        ..fall
    };
    for id in [news.near, news.far] {
        // That end has been plugged in elsewhere, and has begun a new past there.
        let other_end = if id == news.near { news.far } else { news.near };
        if memory
            .links
            .get(&id)
            .is_some_and(|link| link.peer != other_end)
        {
            continue;
        }
        match news.turn {
            LinkTurn::Fell => memory.past_mut(id).add_fall(fall),
            LinkTurn::Returned { .. } => {
                let past = memory.past_mut(id);
                let mut open = past.falls.iter_mut().filter(|fall| fall.returned.is_none());
                match open.rfind(|fall| fall.silent_end.is_none()) {
                    Some(fall) => fall.returned = Some(now),
                    None => past.add_fall(plugging),
                }
            }
            LinkTurn::Cabled { .. } => {
                let past = memory.past_mut(id);
                past.errors.clear();
                past.falls = vec![plugging];
            }
            LinkTurn::Retrained { .. } | LinkTurn::Bounced { .. } => {}
        }
    }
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
        if silent.remove(&id).is_none() && topology.find_port(id).is_some() {
            for fall in memory
                .past_mut(id)
                .falls
                .iter_mut()
                .filter(|fall| is_open(fall))
            {
                fall.returned = Some(times.ended);
            }
        }
    }
    for (id, end) in silent {
        let fall = Fall {
            silent_end: Some(end),
            ..Fall::new(times.previous, times.ended, 0)
        };
        memory.past_mut(id).add_fall(fall);
    }
}

/// Enters the falls that only the counters show, and returns them.
pub(super) fn note_counted(memory: &mut Memory, fabric: &Fabric) -> Vec<LinkNews> {
    let mut times_by_link = BTreeMap::<PortId, u64>::new();
    for entry in fabric.ports_read() {
        let Some(rates) = &entry.reading.rates else {
            continue;
        };
        if rates.rise(Counter::LinkDowned) == 0 {
            continue;
        }
        let Some(link) = fabric.topology.link_at(entry.id()) else {
            continue;
        };
        if let Some(fall) = unknown_fall(memory, entry.id(), entry.reading) {
            for end in link.ends() {
                memory.past_mut(end.id()).add_fall(fall);
            }
            let link = link.oriented();
            *times_by_link.entry(link.near.id()).or_default() += u64::from(fall.count);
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
            for id in [Some(entry.id()), entry.port.remote].into_iter().flatten() {
                note_restart(memory, id, from);
            }
        }
    }
    let bounces = times_by_link.into_iter();
    bounces
        .filter_map(|(near, times)| Some(bounce(fabric.topology.link_at(near)?, times)))
        .collect()
}

fn bounce(link: LinkRef, times: u64) -> LinkNews {
    let times = u32::try_from(times).unwrap_or(u32::MAX);
    LinkNews {
        near: link.near.id(),
        far: link.far.id(),
        turn: LinkTurn::Bounced {
            times,
            rate: link.rate(),
        },
    }
}

fn unknown_fall(memory: &Memory, id: PortId, reading: &Reading) -> Option<Fall> {
    let from = reading.compared_with()?;
    let mut count = reading.rates.as_ref()?.rise(Counter::LinkDowned);
    let known = memory.pasts.get(&id).map_or(&[][..], |past| &past.falls);
    for fall in known
        .iter()
        .filter(|fall| fall.until.since(from) > CLOCK_SLACK)
    {
        // What the port counted before it had this cable says nothing of the cable.
        if fall.count == 0 && fall.silent_end.is_none() {
            return None;
        }
        count = count.saturating_sub(fall.count.into());
    }
    let until = Time::new(reading.time);
    (count > 0).then(|| Fall {
        returned: Some(until),
        ..Fall::new(from, until, u32::try_from(count).unwrap_or(u32::MAX))
    })
}

fn note_restart(memory: &mut Memory, id: PortId, from: Time) {
    let past = memory.pasts.get(&id);
    if past.is_some_and(|past| past.falls.iter().any(|fall| fall.lasted_past(from))) {
        for fall in &mut memory.past_mut(id).falls {
            fall.with_restart |= fall.lasted_past(from);
        }
    }
}
