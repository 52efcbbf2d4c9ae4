//! One port's counters at one moment: first as the device gave them, then with totals and rates.

use std::time::{Duration, SystemTime};

use super::{Counter, CounterSet, Counts, Rates, Time};

/// What a device said about one port, before anything is known of its past.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sample {
    pub time: SystemTime,
    /// The same moment on the clock that counts from boot and never jumps.
    pub uptime: Duration,
    pub counters: Counts,
    /// The counters that came from 64-bit fields.
    pub wide: CounterSet,
    /// The counters that are stuck at their maximum.
    pub saturated: CounterSet,
}

impl Sample {
    /// One with no counters yet.
    pub fn new(time: SystemTime, uptime: Duration) -> Self {
        Self {
            time,
            uptime,
            counters: Counts::default(),
            wide: CounterSet::empty(),
            saturated: CounterSet::empty(),
        }
    }

    /// Takes a value from a 64-bit field of PortCountersExtended.
    pub fn set_wide(&mut self, counter: Counter, value: u64) {
        self.wide.insert(counter);
        self.set(counter, value, u64::MAX);
    }

    /// Takes a value from PortCounters, unless the 64-bit form of that counter has come already.
    pub fn set_narrow(&mut self, counter: Counter, value: u64) {
        if !self.wide.contains(counter) {
            let max = counter
                .spec()
                .narrow
                .map_or(u64::MAX, |narrow| narrow.max());
            self.set(counter, value, max);
        }
    }

    fn set(&mut self, counter: Counter, value: u64, max: u64) {
        self.counters.set(counter, Some(value));
        if value == max {
            self.saturated.insert(counter);
        } else {
            self.saturated.remove(counter);
        }
    }

    pub fn discard(&mut self, counter: Counter) {
        self.counters.set(counter, None);
        self.wide.remove(counter);
        self.saturated.remove(counter);
    }
}

/// One port's counters, as read in one sweep.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub(crate) time: SystemTime,

    pub(crate) counters: Counts,
    pub(crate) saturated: CounterSet,
    has_totals: bool,
    /// To save memory, `None` where they equal the counters, as they do until the first clear.
    totals: Option<Box<Counts>>,
    /// `None` unless the port has been read before.
    pub(crate) rates: Option<Box<Rates>>,
}

impl Reading {
    /// A sample, with what the port's earlier samples add to it.
    pub(crate) fn new(sample: Sample, totals: Option<Counts>, rates: Option<Rates>) -> Self {
        Self {
            time: sample.time,

            has_totals: totals.is_some(),
            totals: totals
                .filter(|totals| *totals != sample.counters)
                .map(Box::new),
            counters: sample.counters,
            saturated: sample.saturated,
            rates: rates.map(Box::new),
        }
    }

    /// When the device answered.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// What the device said.
    pub fn counters(&self) -> &Counts {
        &self.counters
    }

    /// Counts that never fall, whatever resets the device. They exist where state is kept.
    pub fn totals(&self) -> Option<&Counts> {
        self.has_totals.then(|| self.totals_or_counters())
    }

    /// Whether the counter is stuck at its maximum, which makes it and its total lower bounds.
    pub fn is_saturated(&self, counter: Counter) -> bool {
        self.saturated.contains(counter)
    }

    /// The time of the earlier reading that its rates go back to.
    pub(crate) fn compared_with(&self) -> Option<Time> {
        let interval = Duration::try_from_secs_f64(self.rates.as_ref()?.seconds).ok()?;
        self.time.checked_sub(interval).map(Time::new)
    }

    pub(crate) fn totals_or_counters(&self) -> &Counts {
        self.totals.as_deref().unwrap_or(&self.counters)
    }
}

// `state` turns a sweep's samples into readings in place.
const _: () = assert!(size_of::<Option<Reading>>() <= size_of::<Option<Sample>>());
