//! One port's counters at one moment.

use std::time::{Duration, SystemTime};

use super::{Counter, CounterSet, Counts, spelt_enum};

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
    values: [f64; Rate::ALL.len()],
    /// A bit for each rate.
    known: u16,
    lower_bounds: u16,
}

impl Rates {
    pub fn over(seconds: f64) -> Self {
        Self {
            seconds,
            ..Self::default()
        }
    }

    pub fn get(&self, rate: Rate) -> Option<f64> {
        (self.known >> rate as u16 & 1 == 1).then(|| self.values[rate as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rate, f64)> {
        Rate::ALL
            .iter()
            .filter_map(|&rate| Some((rate, self.get(rate)?)))
    }

    pub fn rise(&self, counter: Counter) -> u64 {
        self.rises
            .as_ref()
            .and_then(|rises| rises.get(counter))
            .unwrap_or(0)
    }

    pub fn is_lower_bound(&self, rate: Rate) -> bool {
        self.lower_bounds >> rate as u16 & 1 == 1
    }

    pub fn set(&mut self, rate: Rate, value: f64, is_lower_bound: bool) {
        let bit = 1 << rate as u16;
        self.values[rate as usize] = value;
        self.known |= bit;
        self.lower_bounds = if is_lower_bound {
            self.lower_bounds | bit
        } else {
            self.lower_bounds & !bit
        };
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
    has_totals: bool,
    /// `None` where they equal the counters, as they do until the first clear.
    totals: Option<Box<Counts>>,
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
            has_totals: false,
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
        self.has_totals.then(|| self.totals_or_counters())
    }

    pub(crate) fn set_totals(&mut self, totals: Option<Counts>) {
        self.has_totals = totals.is_some();
        self.totals = totals
            .filter(|totals| *totals != self.counters)
            .map(Box::new);
    }

    /// Whether the counter is stuck at its maximum, which makes it and its total lower bounds.
    pub fn is_saturated(&self, counter: Counter) -> bool {
        self.saturated.contains(counter)
    }

    pub(crate) fn totals_or_counters(&self) -> &Counts {
        self.totals.as_deref().unwrap_or(&self.counters)
    }

    pub(crate) fn record(&mut self, counter: Counter, value: u64, wide: bool) {
        let max = counter
            .spec()
            .narrow
            .filter(|_| !wide)
            .map_or(u64::MAX, |narrow| narrow.max());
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
