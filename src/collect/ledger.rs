//! Totals that never fall and never count twice. Pure: no clock and no I/O.
//!
//! There is one rule. A counter that is lower than before was cleared, so all of it is new;
//! otherwise only its rise is. Who cleared it does not matter, so nothing needs to survive a crash
//! but the last reading and the total.

use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::model::{
    Counter, CounterGroup, CounterSet, Counts, Node, Port, PortId, Rate, Rates, Reading,
};

/// Boxed, since a hash table's empty slots would each cost a whole account.
pub(crate) type Ledger = FxHashMap<PortId, Box<Account>>;

/// One port's running totals.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Account {
    /// For each counter, the value up to which it has been counted.
    pub baselines: Counts,
    pub totals: Counts,
    /// The counters whose baselines came from 64-bit fields.
    pub wide: CounterSet,
    /// The counters that the last reading had. The others' baselines are older.
    pub current: CounterSet,
    pub time: SystemTime,
    /// `None` if the last reading was before this boot.
    pub uptime: Option<Duration>,
}

/// How a reading compares with the last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Surprise {
    /// It was cleared, or it is another device's.
    pub is_unlike_last: bool,
    pub link_went_down: bool,
    pub has_new_errors: bool,
    pub has_new_discards: bool,
}

#[derive(Debug, Clone, Copy)]
struct Rise {
    amount: u64,
    is_lower_bound: bool,
    /// Saturated at both ends of the interval, so nothing at all is known.
    is_stuck: bool,
}

impl Account {
    pub fn new() -> Self {
        let none = CounterSet::default();
        let (baselines, totals) = Default::default();
        Self {
            baselines,
            totals,
            wide: none,
            current: none,
            time: SystemTime::UNIX_EPOCH,
            uptime: None,
        }
    }

    /// The narrow and wide forms of a counter may be cleared apart, so they cannot be compared.
    fn baseline(&self, counter: Counter, reading: &Reading) -> Option<u64> {
        self.baselines
            .get(counter)
            .filter(|_| self.wide.contains(counter) == reading.wide.contains(counter))
    }

    fn rise(&self, counter: Counter, reading: &Reading) -> Option<Rise> {
        let (baseline, value) = (
            self.baseline(counter, reading)?,
            reading.counters.get(counter)?,
        );
        let is_saturated = reading.is_saturated(counter);
        Some(Rise {
            amount: value.checked_sub(baseline).unwrap_or(value),
            is_lower_bound: is_saturated || value < baseline,
            is_stuck: is_saturated && value == baseline,
        })
    }

    fn seconds_until(&self, reading: &Reading) -> Option<f64> {
        Some(reading.uptime.checked_sub(self.uptime?)?.as_secs_f64())
            .filter(|&seconds| seconds > 0.0)
    }

    pub fn judge(&self, port: &Port, reading: &Reading) -> Surprise {
        let rise = |counter| self.rise(counter, reading).map_or(0, |rise| rise.amount);
        let has_fallen = reading
            .counters
            .iter()
            .any(|(counter, value)| Some(value) < self.baseline(counter, reading));
        let most_bits = self
            .seconds_until(reading)
            .zip(port.data_rate_bps())
            .map(|(seconds, bps)| 2.0 * seconds * bps as f64);
        let bits = rise(Counter::XmitData).max(rise(Counter::RcvData)) as f64 * 32.0;
        Surprise {
            is_unlike_last: has_fallen || most_bits.is_some_and(|most| bits > most),
            link_went_down: rise(Counter::LinkDowned) > 0,
            has_new_errors: rise(Counter::SymbolErrors) > 0 || rise(Counter::RcvErrors) > 0,
            has_new_discards: rise(Counter::XmitDiscards) > 0,
        }
    }

    /// Counts a reading in, and gives it its totals and rates. Returns whether a counter changed.
    pub fn enter(&mut self, node: &Node, port: &Port, reading: &mut Reading) -> bool {
        // Counted after a later one, a reading would look like a clear.
        let is_late = self.uptime.is_some_and(|uptime| reading.uptime < uptime);
        let before = (self.baselines.clone(), self.wide, self.current);
        if !is_late {
            reading.rates = self.rates(node, port, reading).map(Box::new);
            for (counter, value) in reading.counters.iter() {
                let total = self.totals.get(counter).unwrap_or(0);
                let total = match self.rise(counter, reading) {
                    Some(rise) => total.saturating_add(rise.amount),
                    // They may overlap by any amount, so only the larger is sure.
                    None => total.max(value),
                };
                self.totals.set(counter, Some(total));
                self.baselines.set(counter, Some(value));
                self.wide.remove(counter);
                if reading.wide.contains(counter) {
                    self.wide.insert(counter);
                }
            }
            (self.current, self.time, self.uptime) = (
                reading.counters.present(),
                reading.time,
                Some(reading.uptime),
            );
        }
        let totals = self
            .totals
            .iter()
            .filter(|&(counter, _)| reading.counters.present().contains(counter));
        reading.set_totals(Some(totals.collect()));
        (&self.baselines, self.wide, self.current) != (&before.0, before.1, before.2)
    }

    /// For counters that were seen lower after the last reading. Without this, one that overtook
    /// its old value before the next reading would hide the clear.
    pub fn note_cleared(&mut self, counters: CounterSet) {
        (counters & self.baselines.present())
            .iter()
            .for_each(|counter| self.baselines.set(counter, Some(0)));
    }

    fn rates(&self, node: &Node, port: &Port, reading: &Reading) -> Option<Rates> {
        let seconds = self.seconds_until(reading)?;
        let mut rates = Rates::over(seconds);
        let rise = |counter| {
            self.rise(counter, reading)
                .filter(|_| self.current.contains(counter))
        };
        for (rate, counter) in [
            (Rate::TransmitBytes, Counter::XmitData),
            (Rate::ReceiveBytes, Counter::RcvData),
            (Rate::TransmitPackets, Counter::XmitPkts),
            (Rate::ReceivePackets, Counter::RcvPkts),
            (Rate::WaitTicks, Counter::XmitWait),
        ] {
            if let Some(rise) = rise(counter).filter(|rise| !rise.is_stuck) {
                rates.set(
                    rate,
                    rise.amount as f64 * f64::from(counter.scale()) / seconds,
                    rise.is_lower_bound,
                );
            }
        }

        let errors = CounterGroup::Errors.counters().iter().filter_map(rise);
        let count: f64 = errors.clone().map(|rise| rise.amount as f64).sum();
        let is_blind = count == 0.0 && errors.clone().any(|rise| rise.is_stuck);
        if errors.clone().next().is_some() && !is_blind {
            rates.set(
                Rate::Errors,
                count / seconds,
                errors.clone().any(|rise| rise.is_lower_bound),
            );
        }

        if count > 0.0 {
            let amounts = CounterGroup::Errors
                .counters()
                .iter()
                .filter_map(|counter| Some((counter, rise(counter)?.amount)));
            rates.rises = Some(Box::new(amounts.filter(|entry| entry.1 > 0).collect()));
        }
        rates.was_cleared = reading
            .counters
            .get(Counter::RcvPkts)
            .is_some_and(|value| Some(value) < self.baseline(Counter::RcvPkts, reading));
        if let Some(((ticks, bytes), bps)) = rates
            .get(Rate::WaitTicks)
            .zip(node.bytes_per_wait_tick(port))
            .zip(port.data_rate_bps())
        {
            rates.set(
                Rate::Stalled,
                (8.0 * ticks * bytes / bps as f64).min(1.0),
                rates.is_lower_bound(Rate::WaitTicks),
            );
        }

        let directions = [Rate::TransmitBytes, Rate::ReceiveBytes];
        let busier = directions
            .iter()
            .filter_map(|&rate| rates.get(rate))
            .reduce(f64::max);
        if let Some((bytes, bps)) = busier.zip(port.data_rate_bps()) {
            let is_lower_bound = directions
                .iter()
                .any(|&rate| rates.get(rate).is_none() || rates.is_lower_bound(rate));
            rates.set(Rate::Utilization, bytes * 8.0 / bps as f64, is_lower_bound);
        }
        Some(rates)
    }
}
