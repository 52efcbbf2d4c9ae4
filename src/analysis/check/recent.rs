//! The errors of the last minutes, and the link failures of the last hour.
//!
//! This is a sliding window of time slots for each port. A port has a slot only for a time in
//! which it counted errors, so a healthy port costs nothing.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::model::{Counter, Fabric, Guid, PortId, Rates, Reading};

const FLAP_WINDOW_SECONDS: f64 = 3600.0;
/// Sweeps within this time share a slot, which bounds the memory when they are frequent.
const SLOT_SECONDS: f64 = 30.0;
/// The most errors that a link is taken to make while it goes down and trains again.
const ERRORS_OF_TRAINING: u32 = 1000;

/// The counters whose rises the rules ask for.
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

/// How much each of the `KEPT` counters rose, in that order.
#[derive(Clone, Copy)]
struct Rises([u32; KEPT.len()]);

impl Rises {
    fn of(rates: &Rates) -> Self {
        Self(KEPT.map(|counter| u32::try_from(rates.rise(counter)).unwrap_or(u32::MAX)))
    }

    fn of_link_failures(count: u32) -> Self {
        Self(KEPT.map(|counter| match counter {
            Counter::LinkDowned => count,
            _ => 0,
        }))
    }

    fn get(&self, counter: Counter) -> u32 {
        let position = KEPT.iter().position(|&kept| kept == counter);
        position.map_or(0, |position| self.0[position])
    }

    fn link_failures(&self) -> u32 {
        self.get(Counter::LinkDowned)
    }

    fn add(&mut self, more: Self) {
        for (sum, rise) in self.0.iter_mut().zip(more.0) {
            *sum = sum.saturating_add(rise);
        }
    }
}

/// What one port counted in one or more sweeps. The times are on `Recent::clock`.
struct Slot {
    first_sweep: f64,
    last_sweep: f64,
    rises: Rises,
}

impl Slot {
    /// The `first_sweep` of a slot that comes from the memo. It is so long ago that no sweep of
    /// this run joins that slot.
    const EARLIER_RUN: f64 = f64::MIN;

    fn is_from_earlier_run(&self) -> bool {
        self.first_sweep < 0.0
    }

    fn has_link_failures(&self) -> bool {
        self.rises.link_failures() > 0
    }

    fn age(&self, clock: f64) -> f64 {
        clock - self.last_sweep
    }
}

/// The times that one port's link went down within one slot, as the memo keeps them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredFailures", into = "StoredFailures")]
pub(super) struct LinkFailures {
    id: PortId,
    seconds_ago: f64,
    count: u32,
}

/// In format 1 of the state database, `LinkFailures` is an array.
type StoredFailures = (Guid, u8, f64, u32);

impl From<StoredFailures> for LinkFailures {
    fn from((guid, port, seconds_ago, count): StoredFailures) -> Self {
        Self {
            id: PortId { guid, port },
            seconds_ago,
            count,
        }
    }
}

impl From<LinkFailures> for StoredFailures {
    fn from(failures: LinkFailures) -> Self {
        let PortId { guid, port } = failures.id;
        (guid, port, failures.seconds_ago, failures.count)
    }
}

/// How often a link went down within the last hour.
pub(super) struct Flaps {
    pub failures: u64,
    /// The time over which that is known.
    pub seconds: f64,
}

#[derive(Default)]
pub(super) struct Recent {
    /// The seconds that this run has watched.
    clock: f64,
    /// Whether it began with link failures from earlier runs.
    is_resumed: bool,
    /// Each port's slots, the oldest first.
    ports: BTreeMap<PortId, VecDeque<Slot>>,
}

impl Recent {
    /// Starts from the `link_failures` of an earlier run.
    pub fn resume(earlier: &[LinkFailures]) -> Self {
        let mut ports = BTreeMap::<PortId, VecDeque<Slot>>::new();
        for failures in earlier {
            ports.entry(failures.id).or_default().push_back(Slot {
                first_sweep: Slot::EARLIER_RUN,
                last_sweep: -failures.seconds_ago,
                rises: Rises::of_link_failures(failures.count),
            });
        }
        Self {
            clock: 0.0,
            is_resumed: !earlier.is_empty(),
            ports,
        }
    }

    /// What the next run needs, so that flaps add up from run to run.
    pub fn link_failures(&self) -> Vec<LinkFailures> {
        let mut failures = Vec::new();
        for (&id, slots) in &self.ports {
            for slot in slots.iter().filter(|slot| slot.has_link_failures()) {
                failures.push(LinkFailures {
                    id,
                    seconds_ago: slot.age(self.clock),
                    count: slot.rises.link_failures(),
                });
            }
        }
        failures
    }

    /// Takes in a sweep, and returns the seconds since the one before it.
    pub fn add(&mut self, fabric: &Fabric, settings: &Settings) -> f64 {
        let elapsed = seconds_since_last_sweep(fabric);
        self.clock += elapsed;
        for entry in fabric.ports_read() {
            if let Some(rates) = &entry.reading.rates
                && rates.rises.is_some()
            {
                let mut rises = Rises::of(rates);
                if is_reboot(fabric, entry.id(), rises) {
                    rises = Rises::of_link_failures(rises.link_failures());
                }
                self.record(entry.id(), rises);
            }
        }
        self.forget_old(settings.error_window.as_secs_f64());
        elapsed
    }

    fn record(&mut self, id: PortId, rises: Rises) {
        let slots = self.ports.entry(id).or_default();
        match slots.back_mut() {
            Some(newest) if self.clock - newest.first_sweep < SLOT_SECONDS => {
                newest.last_sweep = self.clock;
                newest.rises.add(rises);
            }
            _ => slots.push_back(Slot {
                first_sweep: self.clock,
                last_sweep: self.clock,
                rises,
            }),
        }
    }

    fn forget_old(&mut self, error_window: f64) {
        let is_needed = |slot: &Slot| {
            let age = slot.age(self.clock);
            age < error_window || (slot.has_link_failures() && age < FLAP_WINDOW_SECONDS)
        };
        self.ports.retain(|_, slots| {
            slots.retain(is_needed);
            !slots.is_empty()
        });
    }

    /// The ports that have counted anything, in order.
    pub fn ports(&self) -> impl Iterator<Item = PortId> {
        self.ports.keys().copied()
    }

    fn slots_of(&self, id: PortId) -> impl Iterator<Item = &Slot> + Clone {
        self.ports.get(&id).into_iter().flatten()
    }

    /// How much that counter rose within the last `window` seconds.
    pub fn rise(&self, id: PortId, counter: Counter, window: f64) -> u64 {
        self.slots_of(id)
            .filter(|slot| slot.age(self.clock) < window)
            .map(|slot| u64::from(slot.rises.get(counter)))
            .sum()
    }

    /// How much of `window` was watched. One interval between two runs may be longer than it.
    pub fn seconds_watched(&self, reading: Option<&Reading>, window: f64) -> f64 {
        let rates = reading.and_then(|reading| reading.rates.as_ref());
        let last_interval = rates.map_or(0.0, |rates| rates.seconds);
        last_interval.max(self.clock.min(window))
    }

    /// A run counts the failures of earlier runs only if it has seen one itself.
    pub fn flaps(&self, id: PortId, reading: Option<&Reading>) -> Flaps {
        let mut with_failures = self.slots_of(id).filter(|slot| slot.has_link_failures());
        let ages = with_failures.clone().map(|slot| slot.age(self.clock));
        let oldest_age = ages.fold(0.0, f64::max);
        let failures = if self.is_resumed && with_failures.all(Slot::is_from_earlier_run) {
            0
        } else {
            self.rise(id, Counter::LinkDowned, FLAP_WINDOW_SECONDS)
        };
        let watched = self.seconds_watched(reading, FLAP_WINDOW_SECONDS);
        Flaps {
            failures,
            seconds: watched.max(oldest_age),
        }
    }
}

/// The shortest interval of any port, since one that missed a sweep has a longer one.
fn seconds_since_last_sweep(fabric: &Fabric) -> f64 {
    fabric
        .ports_read()
        .filter_map(|entry| entry.reading.rates.as_ref())
        .map(|rates| rates.seconds)
        .reduce(f64::min)
        .unwrap_or(0.0)
}

/// Whether that port's errors in this sweep are put down to a host's reboot.
///
/// A link makes errors while it goes down and trains, and hosts reboot all the time. Many errors
/// are excused only if the host's own counters started again.
fn is_reboot(fabric: &Fabric, id: PortId, rises: Rises) -> bool {
    let Some(link) = fabric.topology.link_at(id) else {
        return false;
    };
    if !link.near.node.is_host() && !link.far.node.is_host() {
        return false;
    }
    let mut link_went_down = false;
    let mut host_restarted = false;
    for end in link.ends() {
        let reading = fabric.reading(end.id());
        let rates = reading.and_then(|reading| reading.rates.as_deref());
        if rates.is_some_and(|rates| rates.rise(Counter::LinkDowned) > 0) {
            link_went_down = true;
        }
        if end.node.is_host() && rates.is_none_or(|rates| rates.was_cleared) {
            host_restarted = true;
        }
    }
    let symbol_errors = rises.get(Counter::SymbolErrors);
    let errors = symbol_errors.max(rises.get(Counter::RcvErrors));
    link_went_down && (host_restarted || errors <= ERRORS_OF_TRAINING)
}
