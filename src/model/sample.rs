//! What a device said about one port's counters, in each of the forms that it keeps them in.
//!
//! A device may claim a 64-bit counter that never counts, or that holds nonsense. So an error
//! counter is read in both forms, and the higher one is believed.

use std::time::{Duration, SystemTime};

use enum_map::{Enum, EnumMap};
use enumset::EnumSetType;

use super::{Counter, CounterGroup, CounterSet, Counts};

/// Which attribute a value is from. The two forms of a counter can be cleared apart.
#[derive(Debug, Enum, EnumSetType)]
pub(crate) enum Form {
    /// PortCounters, whose counters have 4 to 32 bits and stick at their maximum.
    Narrow,
    /// PortCountersExtended, whose counters have 64 bits.
    Wide,
}

impl Form {
    pub const BOTH: [Self; 2] = [Self::Narrow, Self::Wide];
}

/// What a device said about one port, before anything is known of its past.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Sample {
    pub time: SystemTime,
    /// The same moment on the clock that counts from boot and never jumps.
    pub uptime: Duration,
    values: EnumMap<Form, Counts>,
}

impl Sample {
    /// One with no counters yet.
    pub fn new(time: SystemTime, uptime: Duration) -> Self {
        Self {
            time,
            uptime,
            values: EnumMap::default(),
        }
    }

    /// Takes a value as the device gave it, unless no counter could have reached it.
    pub fn set(&mut self, form: Form, counter: Counter, value: u64) {
        let fits_narrow = counter
            .spec()
            .narrow
            .is_some_and(|narrow| value <= narrow.max());
        if !counter.can_reach(value) || (form == Form::Narrow && !fits_narrow) {
            return;
        }
        self.values[form].set(counter, Some(value));
        // Narrow traffic and wait counters fill in seconds, and add nothing to wide ones that work.
        let is_wide_counting = self.get(Form::Wide, counter).is_some_and(|wide| wide > 0);
        if is_wide_counting && counter.spec().group != CounterGroup::Errors {
            self.values[Form::Narrow].set(counter, None);
        }
    }

    /// Drops both forms of those counters.
    pub fn discard(&mut self, counters: CounterSet) {
        for values in self.values.values_mut() {
            for counter in counters {
                values.set(counter, None);
            }
        }
    }

    pub fn get(&self, form: Form, counter: Counter) -> Option<u64> {
        self.values[form].get(counter)
    }

    pub fn in_form(&self, form: Form) -> &Counts {
        &self.values[form]
    }

    /// The counters that it has in either form.
    pub fn present(&self) -> CounterSet {
        self.values[Form::Narrow].present() | self.values[Form::Wide].present()
    }

    /// The form that has counted more. If they agree it is the wide one, which cannot fill up.
    pub fn believed_form(&self, counter: Counter) -> Form {
        if self.get(Form::Narrow, counter) > self.get(Form::Wide, counter) {
            Form::Narrow
        } else {
            Form::Wide
        }
    }

    /// Each counter in its believed form.
    pub fn counters(&self) -> Counts {
        let mut counters = self.values[Form::Wide].clone();
        for (counter, value) in self.believed_narrow() {
            counters.set(counter, Some(value));
        }
        counters
    }

    /// The narrow counters that no wide one keeps up with.
    pub fn believed_narrow(&self) -> impl Iterator<Item = (Counter, u64)> {
        let narrow = self.values[Form::Narrow].iter();
        narrow.filter(|&(counter, _)| self.believed_form(counter) == Form::Narrow)
    }

    /// Whether the believed form is stuck at its maximum.
    pub fn is_saturated(&self, counter: Counter) -> bool {
        let max = counter.spec().narrow.map(|narrow| narrow.max());
        self.believed_form(counter) == Form::Narrow && self.get(Form::Narrow, counter) == max
    }

    pub fn saturated(&self) -> CounterSet {
        let narrow = self.values[Form::Narrow].present().iter();
        narrow
            .filter(|&counter| self.is_saturated(counter))
            .collect()
    }
}
