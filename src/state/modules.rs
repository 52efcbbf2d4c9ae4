//! Noticing that a cable has been replaced, by the serial of what is plugged into each port.

use std::{sync::Arc, time::Duration};

use super::{
    entry::Entry,
    memory::{Memory, ModuleRecord, Noted},
};
use crate::model::{
    BitCounts, Change, End, ErrorStage, Event, Light, Measurements, Module, PortId, Stay, Time,
    plant::{Plant, Presence},
};

/// The two ends of one new cable may be read this far apart.
const ONE_REPLACEMENT: Duration = Duration::from_mins(10);
/// A stay is written to this often, even with nothing new.
const LONGEST_PAUSE: Duration = Duration::from_hours(24);
/// All stays fall due in the same sweep. Those beyond this many wait for the next.
const MOST_ROUTINE_ENTRIES: usize = 4096;

/// Also marks each module that has taken another's place.
pub(super) fn follow(
    memory: &mut Memory,
    plant: &Plant,
    measurements: &mut Measurements,
    now: Time,
) -> Vec<Event> {
    let mut events = Vec::new();
    for (&id, measured) in &mut measurements.ports {
        let Some(module) = &mut measured.module else {
            continue;
        };
        let Some(serial) = &module.serial else {
            continue;
        };
        if memory
            .modules
            .get(&id)
            .is_none_or(|known| known.serial != *serial)
        {
            let record = ModuleRecord {
                serial: serial.clone(),
                replaced: memory.modules.contains_key(&id).then_some(now),
                first_counts: None,
                noted: None,
            };
            memory.unsaved.modules.insert(id);
            if let Some(old) = memory.modules.insert(id, record) {
                events.extend(on_replacement(memory, plant, id, old, now));
            }
        }
        let phy = measured.phy.as_ref();
        mark_if_replaced(memory, id, module, phy.and_then(|phy| phy.counts), now);
        // The port's own average may be mostly the old cable's.
        let effective_ber = match module.replaced {
            Some(_) => module
                .since_replaced
                .as_ref()
                .and_then(|it| it.rate(ErrorStage::Effective)),
            None => phy.and_then(|phy| phy.effective_ber),
        };
        note_in_stay(memory, plant, id, module, effective_ber, now);
    }
    events
}

fn mark_if_replaced(
    memory: &mut Memory,
    id: PortId,
    module: &mut Arc<Module>,
    counts: Option<BitCounts>,
    now: Time,
) {
    let Some(known) = memory
        .modules
        .get_mut(&id)
        .filter(|known| known.replaced.is_some())
    else {
        return;
    };
    // In the sweep that first shows the new serial, the counts may be from before the swap.
    if known.first_counts.is_none() && counts.is_some() && known.replaced != Some(now) {
        known.first_counts = counts.map(Box::new);
        memory.unsaved.modules.insert(id);
    }
    let module = Arc::make_mut(module);
    module.replaced = known.replaced;
    module.since_replaced = counts
        .zip(known.first_counts.as_deref())
        .and_then(|(counts, first)| counts.since(first).map(Box::new));
}

fn on_replacement(
    memory: &mut Memory,
    plant: &Plant,
    id: PortId,
    old: ModuleRecord,
    now: Time,
) -> Option<Event> {
    let topology = plant.whole();
    let near = topology.find_port(id)?;
    let far = near
        .port
        .remote
        .and_then(|remote| topology.find_port(remote));
    let mut ends: Vec<_> = [near].into_iter().chain(far).collect();
    // Either end may be read first.
    ends.sort_by_key(|end| !end.node.is_switch());
    for end in &ends {
        memory.renew(end.id(), now, None);
    }
    let far_replaced = far.and_then(|far| memory.modules.get(&far.id())?.replaced);
    let is_told = far_replaced.is_some_and(|time| now.since(time) < ONE_REPLACEMENT);
    if is_told && far_replaced > old.replaced {
        return None;
    }
    let change = Change::CableReplaced {
        ends: ends.iter().map(|&end| End::at(end)).collect(),
        old_serial: old.serial.into(),
        new_serial: memory.modules.get(&id)?.serial.to_string(),
    };
    Some(Event {
        hosts: ends
            .iter()
            .filter_map(|end| plant.host_of(end.node.guid))
            .map(str::to_owned)
            .collect(),
        ..Event::new(now, change)
    })
}

/// A stay is written to only when it has something new to hold.
fn note_in_stay(
    memory: &mut Memory,
    plant: &Plant,
    port: PortId,
    module: &Module,
    effective_ber: Option<f64>,
    now: Time,
) {
    let Some(known) = memory.modules.get_mut(&port) else {
        return;
    };
    // A link that is down has no light.
    let is_linked = plant
        .cable_at(port)
        .is_some_and(|it| it.presence == Presence::Linked);
    let noted = Noted {
        time: now,
        rx_power_dbm: module.lowest_rx_power_dbm().filter(|_| is_linked),
        effective_ber,
    };
    let is_due = |last: Noted| {
        let has_room = memory.unsaved.entries.len() < MOST_ROUTINE_ENTRIES;
        is_news(noted, last) || (has_room && now.since(last.time) >= LONGEST_PAUSE)
    };
    if !known.noted.is_none_or(is_due) {
        return;
    }
    known.noted = Some(noted);
    let reading = Stay {
        end: plant.end_at(port),
        peer: plant.peer_of(port).map(|peer| plant.end_at(peer)),
        since: Some(now.timestamp()),
        until: None,
        down_since: None,
        replaced_by: None,
        vendor: module.vendor.as_deref().map(str::to_owned),
        part: module.part.as_deref().map(str::to_owned),
        length_m: module.length_m,
        errors: 0,
        falls: 0,
        rx_power_dbm: noted.rx_power_dbm.map(|power| Light {
            first: power,
            lowest: power,
            last: power,
        }),
        worst_effective_ber: noted.effective_ber,
        repairs: Vec::new(),
    };
    memory.unsaved.entries.push(Entry::ModuleRead {
        port,
        serial: known.serial.to_string(),
        reading: Box::new(reading),
    });
}

fn is_news(now: Noted, last: Noted) -> bool {
    const SMALLEST_CHANGE_DB: f64 = 0.5;
    let has_light_changed = now.rx_power_dbm.is_some_and(|power| {
        last.rx_power_dbm
            .is_none_or(|old| (power - old).abs() >= SMALLEST_CHANGE_DB)
    });
    let has_rate_doubled = now.effective_ber > last.effective_ber.map(|rate| 2.0 * rate);
    has_light_changed || has_rate_doubled
}
