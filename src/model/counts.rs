//! A value for each counter, kept small: a daemon holds several for every port.

use super::{Counter, CounterSet};

/// The error counters come first, and have at most 16 bits on most devices.
const ERRORS: usize = Counter::XmitData as usize;

/// A value for each counter that the device has. A counter that it lacks is absent, not zero.
#[derive(Debug, Clone, Default)]
pub struct Counts {
    small_errors: [u16; ERRORS],
    /// Takes their place once one has not fitted.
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

    pub(crate) fn present(&self) -> CounterSet {
        self.present
    }

    fn value(&self, counter: Counter) -> u64 {
        match (counter as usize, &self.large_errors) {
            (index @ ERRORS.., _) => self.others[index - ERRORS],
            (index, Some(large)) => large[index],
            (index, None) => self.small_errors[index].into(),
        }
    }

    pub(crate) fn set(&mut self, counter: Counter, value: Option<u64>) {
        self.present.set(counter, value.is_some());
        let value = value.unwrap_or(0);
        match (counter as usize, u16::try_from(value)) {
            (index @ ERRORS.., _) => self.others[index - ERRORS] = value,
            (index, Ok(small)) if self.large_errors.is_none() => self.small_errors[index] = small,
            (index, _) => {
                self.large_errors
                    .get_or_insert_with(|| Box::new(self.small_errors.map(u64::from)))[index] =
                    value
            }
        }
    }
}

impl PartialEq for Counts {
    fn eq(&self, other: &Self) -> bool {
        let has_small_errors = self.large_errors.is_none() && other.large_errors.is_none();
        (self.present, self.others) == (other.present, other.others)
            && if has_small_errors {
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
        values
            .into_iter()
            .for_each(|(counter, value)| counts.set(counter, Some(value)));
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
