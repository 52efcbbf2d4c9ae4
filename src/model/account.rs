//! What is kept of a port's earlier samples, and how far a new sample has moved from it.
//!
//! A counter that is lower than before was cleared, so all of it is new; otherwise only its rise
//! is. Who cleared it does not matter. Only a counter that overtakes its old value would hide a
//! clear, so ibmon notes its own resets before it makes them.
//!
//! Each form of a counter has a total of its own, and the counter's total is the higher. So what
//! both forms count is counted once, even when it falls between the readings of the two.

use std::time::{Duration, SystemTime};

use enum_map::EnumMap;

use super::{Counter, CounterSet, Counts, Form, Sample};

/// One port's running totals.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Account {
    pub forms: EnumMap<Form, FormAccount>,
    /// The narrow counters that were about to be reset when the run ended.
    pub resetting: CounterSet,
    /// When the last sample was taken.
    pub time: SystemTime,
    /// The same, since boot. `None` if it was before this boot.
    pub uptime: Option<Duration>,
}

/// What a port's counters of one form have counted.
#[derive(Debug, Clone, Default)]
pub(crate) struct FormAccount {
    /// For each counter, the value up to which it has been counted.
    baselines: Counts,
    /// To save memory, `None` while they equal the baselines, as they do until the first clear.
    totals: Option<Box<Counts>>,
    /// The counters that the last sample had. The others' baselines are older.
    pub current: CounterSet,
}

impl FormAccount {
    pub fn baselines(&self) -> &Counts {
        &self.baselines
    }

    pub fn totals(&self) -> &Counts {
        self.totals.as_deref().unwrap_or(&self.baselines)
    }

    /// The counter has counted `total` by the time that it shows `baseline`.
    pub fn set(&mut self, counter: Counter, baseline: u64, total: u64) {
        if total != baseline && self.totals.is_none() {
            self.totals = Some(Box::new(self.baselines.clone()));
        }
        self.baselines.set(counter, Some(baseline));
        if let Some(totals) = &mut self.totals {
            totals.set(counter, Some(total));
        }
    }
}

impl PartialEq for FormAccount {
    fn eq(&self, other: &Self) -> bool {
        self.baselines == other.baselines
            && self.totals() == other.totals()
            && self.current == other.current
    }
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

/// How one form of a counter has moved from its baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Step {
    Rose(u64),
    ClearedAndRose(u64),
}

impl Default for Account {
    /// For a port that has never been read.
    fn default() -> Self {
        Self {
            forms: EnumMap::default(),
            resetting: CounterSet::empty(),
            time: SystemTime::UNIX_EPOCH,
            uptime: None,
        }
    }
}

impl Account {
    pub fn total(&self, counter: Counter) -> Option<u64> {
        let totals = self.forms.values().map(|form| form.totals().get(counter));
        totals.max().flatten()
    }

    /// The totals of those counters.
    pub fn totals(&self, counters: CounterSet) -> Counts {
        let known = |counter| Some((counter, self.total(counter)?));
        counters.iter().filter_map(known).collect()
    }

    /// Whether the last sample had any counter.
    pub fn has_been_read(&self) -> bool {
        self.forms.values().any(|form| !form.current.is_empty())
    }

    /// How far the total rises. `None` unless some form of the counter is in both.
    pub fn rise(&self, counter: Counter, sample: &Sample) -> Option<Rise> {
        let reached = Form::BOTH.map(|form| self.total_by(form, counter, sample));
        let reached = reached.into_iter().max().flatten()?;
        let amount = reached.saturating_sub(self.total(counter)?);

        let believed = self.step(sample.believed_form(counter), counter, sample);
        let is_saturated = sample.is_saturated(counter);
        let has_stood_still = believed.is_none_or(|step| step == Step::Rose(0));
        Some(Rise {
            amount,
            is_lower_bound: is_saturated || !matches!(believed, Some(Step::Rose(_))),
            is_stuck: is_saturated && has_stood_still && amount == 0,
        })
    }

    /// What that form's total comes to with the sample. `None` unless both have it in that form.
    pub fn total_by(&self, form: Form, counter: Counter, sample: &Sample) -> Option<u64> {
        let (Step::Rose(new) | Step::ClearedAndRose(new)) = self.step(form, counter, sample)?;
        let total = self.forms[form].totals().get(counter)?;
        Some(total.saturating_add(new))
    }

    fn step(&self, form: Form, counter: Counter, sample: &Sample) -> Option<Step> {
        let baseline = self.forms[form].baselines.get(counter)?;
        let value = sample.get(form, counter)?;
        let was_resetting = form == Form::Narrow && self.resetting.contains(counter);
        // One that still has the very same value is likelier never to have been reset.
        if value < baseline || (value > baseline && was_resetting) {
            Some(Step::ClearedAndRose(value))
        } else {
            Some(Step::Rose(value - baseline))
        }
    }

    /// Whether a form of the counter is lower in the sample than its baseline.
    pub fn has_fallen(&self, counter: Counter, sample: &Sample) -> bool {
        self.forms.iter().any(|(form, account)| {
            match (sample.get(form, counter), account.baselines.get(counter)) {
                (Some(value), Some(baseline)) => value < baseline,
                _ => false,
            }
        })
    }

    /// The time from the last sample to this one, if that is known and more than zero.
    pub fn seconds_until(&self, sample: &Sample) -> Option<f64> {
        let interval = sample.uptime.checked_sub(self.uptime?)?;
        (!interval.is_zero()).then_some(interval.as_secs_f64())
    }
}
