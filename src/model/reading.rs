//! One port's counters at one moment.

use std::time::{Duration, SystemTime};

use super::{Counter, CounterSet, spelt_enum};

/// A value for each counter that the device has. A counter that it lacks is absent, not zero.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Counts {
    values: [u64; Counter::COUNT],
    present: CounterSet,
}

impl Counts {
    /// The value in the IBTA's unit: `PortXmitData` and `PortRcvData` count 4 octets.
    pub fn get(&self, counter: Counter) -> Option<u64> {
        self.present.contains(counter).then(|| self.values[counter as usize])
    }

    /// Every counter that is present.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, u64)> + Clone {
        self.present.iter().map(|counter| (counter, self.values[counter as usize]))
    }

    pub(crate) fn present(&self) -> CounterSet {
        self.present
    }

    pub(crate) fn set(&mut self, counter: Counter, value: Option<u64>) {
        self.values[counter as usize] = value.unwrap_or(0);
        self.present.set(counter, value.is_some());
    }
}

impl FromIterator<(Counter, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (Counter, u64)>>(values: I) -> Self {
        let mut counts = Self::default();
        values.into_iter().for_each(|(counter, value)| counts.set(counter, Some(value)));
        counts
    }
}

spelt_enum! {
    pub(crate) enum Rate {
        TransmitBytes = "transmit_bytes_per_second",
        ReceiveBytes = "receive_bytes_per_second",
        TransmitPackets = "transmit_packets_per_second",
        ReceivePackets = "receive_packets_per_second",
        Errors = "errors_per_second",
        Utilization = "utilization",
        WaitTicks = "wait_ticks_per_second",
        Stalled = "stalled",
    }
}

/// What changed between a port's last two readings.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rates {
    pub seconds: f64,
    /// The error counters that rose, if any did.
    pub rises: Option<Box<Counts>>,
    /// Its traffic counters fell, as they do when the device restarts.
    pub was_cleared: bool,
    values: [Option<f64>; Rate::ALL.len()],
    lower_bounds: [bool; Rate::ALL.len()],
}

impl Rates {
    pub fn over(seconds: f64) -> Self {
        Self { seconds, ..Self::default() }
    }

    pub fn get(&self, rate: Rate) -> Option<f64> {
        self.values[rate as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rate, f64)> {
        Rate::ALL.iter().filter_map(|&rate| Some((rate, self.get(rate)?)))
    }

    pub fn rise(&self, counter: Counter) -> u64 {
        self.rises.as_ref().and_then(|rises| rises.get(counter)).unwrap_or(0)
    }

    pub fn is_lower_bound(&self, rate: Rate) -> bool {
        self.lower_bounds[rate as usize]
    }

    pub fn set(&mut self, rate: Rate, value: f64, is_lower_bound: bool) {
        self.values[rate as usize] = Some(value);
        self.lower_bounds[rate as usize] = is_lower_bound;
    }
}

/// A count from an optional attribute.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Detail {
    pub meaning: &'static str,
    pub count: u64,
    pub is_discard: bool,
}

/// One port's counters, as read in one sweep.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub(crate) time: SystemTime,
    /// The same moment on the clock that counts from boot and never jumps.
    pub(crate) uptime: Duration,
    pub(crate) counters: Counts,
    /// The counters that came from 64-bit fields.
    pub(crate) wide: CounterSet,
    pub(crate) saturated: CounterSet,
    pub(crate) totals: Option<Box<Counts>>,
    pub(crate) rates: Option<Box<Rates>>,
    pub(crate) details: Option<Box<[Detail]>>,
}

impl Reading {
    pub(crate) fn new(time: SystemTime, uptime: Duration) -> Self {
        let none = CounterSet::default();
        Self {
            time,
            uptime,
            counters: Counts::default(),
            wide: none,
            saturated: none,
            totals: None,
            rates: None,
            details: None,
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
        self.totals.as_deref()
    }

    /// Whether the counter is stuck at its maximum, which makes it and its total lower bounds.
    pub fn is_saturated(&self, counter: Counter) -> bool {
        self.saturated.contains(counter)
    }

    pub(crate) fn totals_or_counters(&self) -> &Counts {
        self.totals().unwrap_or(&self.counters)
    }

    pub(crate) fn record(&mut self, counter: Counter, value: u64, wide: bool) {
        let max = counter.spec().narrow.filter(|_| !wide).map_or(u64::MAX, |narrow| narrow.max());
        self.counters.set(counter, Some(value));
        self.wide.set(counter, wide);
        self.saturated.set(counter, value == max);
    }

    pub(crate) fn discard(&mut self, counter: Counter) {
        self.counters.set(counter, None);
        self.wide.set(counter, false);
        self.saturated.set(counter, false);
    }
}
