//! One port's counters at one moment, with their totals and rates.

use std::time::{Duration, SystemTime};

use super::{Counter, CounterSet, Counts, Rates, Sample, Time};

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
    /// One with neither totals nor rates.
    pub(crate) fn new(time: SystemTime, counters: Counts, saturated: CounterSet) -> Self {
        Self {
            time,
            counters,
            saturated,
            has_totals: false,
            totals: None,
            rates: None,
        }
    }

    pub(crate) fn of(sample: &Sample) -> Self {
        Self::new(sample.time, sample.counters(), sample.saturated())
    }

    /// Adds what follows from the port's earlier samples.
    pub(crate) fn with_past(self, totals: Option<Counts>, rates: Option<Rates>) -> Self {
        Self {
            has_totals: totals.is_some(),
            totals: totals
                .filter(|totals| *totals != self.counters)
                .map(Box::new),
            rates: rates.map(Box::new),
            ..self
        }
    }

    /// When the device answered.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// What the device said. Of a counter that it keeps in two widths, this is the higher value.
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
