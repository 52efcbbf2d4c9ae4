//! The errors of the last minutes, and the link failures of the last hour. A healthy port costs nothing.

use std::collections::{BTreeMap, VecDeque};

use super::Settings;
use crate::model::{Counter, Fabric, Guid, PortId, Reading};

const FLAP_WINDOW_SECONDS: f64 = 3600.0;
const SLOT_SECONDS: f64 = 30.0;

const KEPT: [Counter; 8] = [
    Counter::LinkDowned,
    Counter::SymbolErrors,
    Counter::RcvErrors,
    Counter::LinkErrorRecovery,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverruns,
    Counter::RcvRemotePhysicalErrors,
    Counter::XmitDiscards,
];

struct Slot {
    opened: f64,
    closed: f64,
    rises: [u32; KEPT.len()],
}

#[derive(Default)]
pub(super) struct Recent {
    /// The seconds that have been watched.
    clock: f64,
    /// It holds link failures from earlier runs.
    is_resumed: bool,
    ports: BTreeMap<PortId, VecDeque<Slot>>,
}

/// A link makes errors while it goes down and trains, and hosts reboot all the time. Many errors are
/// put down to that only if the host's own counters started again.
fn is_reboot(fabric: &Fabric, id: PortId, errors: u32) -> bool {
    const ERRORS_OF_TRAINING: u32 = 1000;
    let Some(link) = fabric
        .topology
        .link(id)
        .filter(|link| link.iter().any(|(node, _)| node.is_host()))
    else {
        return false;
    };
    let rates = link.map(|(node, port)| {
        (
            node.is_host(),
            fabric
                .reading(node.port_id(port))
                .and_then(|reading| reading.rates.as_deref()),
        )
    });
    let has_bounced = rates
        .iter()
        .any(|(_, rates)| rates.is_some_and(|rates| rates.rise(Counter::LinkDowned) > 0));
    let has_restarted = rates
        .iter()
        .any(|&(is_host, rates)| is_host && rates.is_none_or(|rates| rates.was_cleared));
    has_bounced && (has_restarted || errors <= ERRORS_OF_TRAINING)
}

/// A port, how many seconds ago its link went down, and how often.
pub(super) type Failure = (Guid, u8, f64, u32);

impl Recent {
    pub fn resume(failures: &[Failure]) -> Self {
        let mut recent = Self {
            is_resumed: !failures.is_empty(),
            ..Self::default()
        };
        for &(guid, port, age, count) in failures {
            let mut rises = [0; KEPT.len()];
            rises[0] = count;
            recent
                .ports
                .entry(PortId { guid, port })
                .or_default()
                .push_back(Slot {
                    opened: f64::MIN,
                    closed: -age,
                    rises,
                });
        }
        recent
    }

    pub fn failures(&self) -> Vec<Failure> {
        let slots = self.ports.iter().flat_map(|(id, slots)| {
            slots
                .iter()
                .map(|slot| (id.guid, id.port, self.clock - slot.closed, slot.rises[0]))
        });
        slots.filter(|failure| failure.3 > 0).collect()
    }

    /// How often the link went down within the hour, and over how many seconds that is known. A run
    /// counts the failures of earlier runs only if it has seen one itself.
    pub fn flaps(&self, id: PortId, reading: Option<&Reading>) -> (u64, f64) {
        let slots = || {
            self.ports
                .get(&id)
                .into_iter()
                .flatten()
                .filter(|slot| slot.rises[0] > 0)
        };
        let is_stale = self.is_resumed && slots().all(|slot| slot.opened < 0.0);
        let earliest = slots()
            .map(|slot| self.clock - slot.closed)
            .fold(0.0, f64::max);
        (
            if is_stale {
                0
            } else {
                self.rise(id, Counter::LinkDowned, FLAP_WINDOW_SECONDS)
            },
            self.seconds(reading, FLAP_WINDOW_SECONDS).max(earliest),
        )
    }

    /// Returns the seconds since the last sweep.
    pub fn add(&mut self, fabric: &Fabric, settings: &Settings) -> f64 {
        let intervals = fabric
            .read_ports()
            .filter_map(|(_, _, reading)| Some(reading.rates.as_ref()?.seconds));
        let elapsed = intervals.reduce(f64::min).unwrap_or(0.0);
        self.clock += elapsed;
        for (node, port, reading) in fabric.read_ports() {
            let Some(rates) = reading.rates.as_ref().filter(|rates| rates.rises.is_some()) else {
                continue;
            };
            let mut rises =
                KEPT.map(|counter| u32::try_from(rates.rise(counter)).unwrap_or(u32::MAX));
            if is_reboot(fabric, node.port_id(port), rises[1].max(rises[2])) {
                rises[1..].fill(0);
            }
            let slots = self.ports.entry(node.port_id(port)).or_default();
            match slots
                .back_mut()
                .filter(|last| self.clock - last.opened < SLOT_SECONDS)
            {
                Some(last) => {
                    last.closed = self.clock;
                    last.rises
                        .iter_mut()
                        .zip(rises)
                        .for_each(|(sum, rise)| *sum = sum.saturating_add(rise));
                }
                None => slots.push_back(Slot {
                    opened: self.clock,
                    closed: self.clock,
                    rises,
                }),
            }
        }
        let window = |slot: &Slot| {
            settings
                .error_window
                .as_secs_f64()
                .max(if slot.rises[0] > 0 {
                    FLAP_WINDOW_SECONDS
                } else {
                    0.0
                })
        };
        self.ports.retain(|_, slots| {
            slots.retain(|slot| self.clock - slot.closed < window(slot));
            !slots.is_empty()
        });
        elapsed
    }

    /// The ports that have counted anything.
    pub fn ports(&self) -> impl Iterator<Item = PortId> {
        self.ports.keys().copied()
    }

    pub fn rise(&self, id: PortId, counter: Counter, window: f64) -> u64 {
        let Some((slots, column)) = self
            .ports
            .get(&id)
            .zip(KEPT.iter().position(|&kept| kept == counter))
        else {
            return 0;
        };
        slots
            .iter()
            .filter(|slot| self.clock - slot.closed < window)
            .map(|slot| u64::from(slot.rises[column]))
            .sum()
    }

    /// How much of `window` was watched. One interval between two runs may be longer than it.
    pub fn seconds(&self, reading: Option<&Reading>, window: f64) -> f64 {
        reading
            .and_then(|reading| reading.rates.as_ref())
            .map_or(0.0, |rates| rates.seconds)
            .max(self.clock.min(window))
    }
}
