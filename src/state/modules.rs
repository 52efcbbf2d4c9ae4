//! Noticing that a cable has been replaced, by the serial of what is plugged into each port.

use std::{sync::Arc, time::Duration};

use super::memory::{Memory, ModuleRecord};
use crate::model::{Change, End, Event, Measurements, PortId, Time, plant::Plant};

/// The two ends of one new cable may be read this far apart.
const ONE_REPLACEMENT: Duration = Duration::from_mins(10);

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
            };
            memory.unsaved.modules.insert(id);
            if let Some(old) = memory.modules.insert(id, record) {
                events.extend(on_replacement(memory, plant, id, old, now));
            }
        }
        let Some(known) = memory
            .modules
            .get_mut(&id)
            .filter(|known| known.replaced.is_some())
        else {
            continue;
        };
        let counts = measured.phy.as_ref().and_then(|phy| phy.counts);
        // In the sweep that first shows the new serial, the counts may be from before the swap.
        if known.first_counts.is_none() && counts.is_some() && known.replaced != Some(now) {
            known.first_counts = counts;
            memory.unsaved.modules.insert(id);
        }
        let module = Arc::make_mut(module);
        module.replaced = known.replaced;
        module.since_replaced = counts
            .zip(known.first_counts)
            .and_then(|(counts, first)| counts.since(&first));
    }
    events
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
        start_afresh(memory, end.id());
    }
    let far_replaced = far.and_then(|far| memory.modules.get(&far.id())?.replaced);
    let is_told = far_replaced.is_some_and(|time| now.since(time) < ONE_REPLACEMENT);
    if is_told && far_replaced > old.replaced {
        return None;
    }
    let change = Change::CableReplaced {
        ends: ends.iter().map(|&end| End::at(end)).collect(),
        old_serial: old.serial,
        new_serial: memory.modules.get(&id)?.serial.clone(),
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

/// The old cable's errors and falls say nothing of the new one. A fall that no longer counts still
/// excuses the errors of the training that followed it.
fn start_afresh(memory: &mut Memory, id: PortId) {
    if memory.pasts.contains_key(&id) {
        let past = memory.past_mut(id);
        past.errors.clear();
        for fall in &mut past.falls {
            fall.count = 0;
        }
    }
}
