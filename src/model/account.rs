//! What is kept of a port's earlier samples, and how far a new sample has moved from it.
//!
//! A counter that is lower than before was cleared, so all of it is new; otherwise only its rise
//! is. Who cleared it does not matter. Only a counter that overtakes its old value would hide a
//! clear, so ibmon notes its own resets before it makes them.

use std::time::{Duration, SystemTime};

use super::{Counter, CounterSet, Counts, Sample};

/// One port's running totals.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Account {
    /// For each counter, the value up to which it has been counted.
    pub baselines: Counts,
    pub totals: Counts,
    /// The counters whose baselines came from 64-bit fields.
    pub wide: CounterSet,
    /// The counters that the last sample had. The others' baselines are older.
    pub current: CounterSet,
    /// The counters that were about to be reset when the run ended.
    pub resetting: CounterSet,
    /// When the last sample was taken.
    pub time: SystemTime,
    /// The same, since boot. `None` if it was before this boot.
    pub uptime: Option<Duration>,
}

/// How much a counter has counted since its baseline.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rise {
    pub amount: u64,
    /// It saturated or was cleared meanwhile, so it may have counted more.
    pub is_lower_bound: bool,
    /// Saturated at both ends of the interval, so nothing at all is known.
    pub is_stuck: bool,
}

impl Default for Account {
    /// For a port that has never been read.
    fn default() -> Self {
        Self {
            baselines: Counts::default(),
            totals: Counts::default(),
            wide: CounterSet::empty(),
            current: CounterSet::empty(),
            resetting: CounterSet::empty(),
            time: SystemTime::UNIX_EPOCH,
            uptime: None,
        }
    }
}

impl Account {
    /// The narrow and wide forms of a counter may be cleared apart, so they cannot be compared.
    fn comparable_baseline(&self, counter: Counter, sample: &Sample) -> Option<u64> {
        if self.wide.contains(counter) != sample.wide.contains(counter) {
            return None;
        }
        self.baselines.get(counter)
    }

    /// `None` if the counter is not in both, in the same form.
    pub fn rise(&self, counter: Counter, sample: &Sample) -> Option<Rise> {
        let baseline = self.comparable_baseline(counter, sample)?;
        let value = sample.counters.get(counter)?;
        let is_saturated = sample.saturated.contains(counter);
        // One that still has the very same value is likelier never to have been reset.
        let was_cleared =
            value < baseline || (value > baseline && self.resetting.contains(counter));
        Some(Rise {
            amount: if was_cleared { value } else { value - baseline },
            is_lower_bound: is_saturated || was_cleared,
            is_stuck: is_saturated && value == baseline,
        })
    }

    /// Whether the counter is lower in the sample than its baseline.
    pub fn has_fallen(&self, counter: Counter, sample: &Sample) -> bool {
        let baseline = self.comparable_baseline(counter, sample);
        match (sample.counters.get(counter), baseline) {
            (Some(value), Some(baseline)) => value < baseline,
            _ => false,
        }
    }

    /// The time from the last sample to this one, if that is known and more than zero.
    pub fn seconds_until(&self, sample: &Sample) -> Option<f64> {
        let interval = sample.uptime.checked_sub(self.uptime?)?;
        (!interval.is_zero()).then_some(interval.as_secs_f64())
    }
}
