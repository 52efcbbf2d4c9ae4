//! A value for each counter, kept small: a daemon holds several for every port.

use super::{Counter, CounterGroup, CounterSet};

/// The error counters come first, and have at most 16 bits on most devices.
const ERRORS: usize = Counter::XmitData as usize;

/// A value for each counter that the device has. A counter that it lacks is absent, not zero.
#[derive(Debug, Clone, Default)]
pub struct Counts {
    small_errors: [u16; ERRORS],
    /// Replaces `small_errors` once a value has not fitted in 16 bits.
    large_errors: Option<Box<[u64; ERRORS]>>,
    others: [u64; Counter::COUNT - ERRORS],
    present: CounterSet,
}

impl Counts {
    /// The value in the IBTA's unit: `PortXmitData` and `PortRcvData` count 4 octets.
    pub fn get(&self, counter: Counter) -> Option<u64> {
        self.present.contains(counter).then(|| self.value(counter))
    }

    /// Every counter that is present.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, u64)> + Clone {
        self.present
            .iter()
            .map(|counter| (counter, self.value(counter)))
    }

    /// The error counters that are not zero.
    pub(crate) fn errors(&self) -> impl Iterator<Item = (Counter, u64)> {
        let is_error = |counter: Counter| counter.spec().group == CounterGroup::Errors;
        self.iter()
            .filter(move |&(counter, count)| is_error(counter) && count > 0)
    }

    pub(crate) fn present(&self) -> CounterSet {
        self.present
    }

    fn value(&self, counter: Counter) -> u64 {
        let index = counter as usize;
        if index >= ERRORS {
            return self.others[index - ERRORS];
        }
        match &self.large_errors {
            Some(large) => large[index],
            None => self.small_errors[index].into(),
        }
    }

    /// `None` makes the counter absent.
    pub(crate) fn set(&mut self, counter: Counter, value: Option<u64>) {
        match value {
            Some(_) => self.present.insert(counter),
            None => self.present.remove(counter),
        };
        let value = value.unwrap_or(0);
        let index = counter as usize;
        if index >= ERRORS {
            self.others[index - ERRORS] = value;
        } else if let Some(large) = &mut self.large_errors {
            large[index] = value;
        } else if let Ok(small) = u16::try_from(value) {
            self.small_errors[index] = small;
        } else {
            let mut large = self.small_errors.map(u64::from);
            large[index] = value;
            self.large_errors = Some(Box::new(large));
        }
    }
}

impl PartialEq for Counts {
    fn eq(&self, other: &Self) -> bool {
        if self.present != other.present || self.others != other.others {
            return false;
        }
        if self.large_errors.is_none() && other.large_errors.is_none() {
            self.small_errors == other.small_errors
        } else {
            self.iter().eq(other.iter())
        }
    }
}

impl Eq for Counts {}

impl FromIterator<(Counter, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (Counter, u64)>>(values: I) -> Self {
        let mut counts = Self::default();
        for (counter, value) in values {
            counts.set(counter, Some(value));
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_count_can_outgrow_16_bits_and_return() {
        let small: Counts = Counter::ALL
            .iter()
            .map(|&counter| (counter, 65_535 - counter as u64))
            .collect();
        let mut counts = small.clone();
        counts.set(Counter::LinkDowned, Some(u64::MAX));
        let changed = counts
            .iter()
            .filter(|&(counter, value)| small.get(counter) != Some(value));
        assert_eq!(
            changed.collect::<Vec<_>>(),
            [(Counter::LinkDowned, u64::MAX)]
        );
        assert_ne!(counts, small);
        counts.set(Counter::LinkDowned, small.get(Counter::LinkDowned));
        assert_eq!(counts, small);
    }
}
