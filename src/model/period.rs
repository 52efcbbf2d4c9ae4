//! Stretches of time: the one that a question is about, and the parts of it that nobody watched.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{count_of, local_time, zone_at};

/// From one time to another, both included. A moment has the same time twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Period {
    pub fn length(self) -> Duration {
        let length = self.until.duration_since(self.since);
        length.try_into().unwrap_or_default()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.since <= other.until && other.since <= self.until
    }

    /// The part of it that is also in `other`.
    pub fn within(self, other: Self) -> Option<Self> {
        self.overlaps(other).then(|| Self {
            since: self.since.max(other.since),
            until: self.until.min(other.until),
        })
    }

    /// The parts of it that none of `others` covers.
    pub fn without(self, others: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let covered = joined(others.into_iter().filter_map(|other| other.within(self)));
        if covered.is_empty() {
            return vec![self];
        }
        let mut rest = Vec::new();
        let mut since = self.since;
        for part in covered {
            let until = part.since;
            rest.push(Self { since, until });
            since = part.until;
        }
        rest.push(Self { since, ..self });
        rest.retain(|part| part.since < part.until);
        rest
    }
}

impl std::fmt::Display for Period {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [since, until] = [self.since, self.until].map(local_time);
        if since == until {
            return write!(f, "at {since}");
        }
        write!(f, "from {since} to {until}")
    }
}

/// In order, and with those that overlap or touch made one.
fn joined(periods: impl Iterator<Item = Period>) -> Vec<Period> {
    let mut periods: Vec<Period> = periods.collect();
    periods.sort_unstable();
    periods.dedup_by(|next, last| {
        let is_joined = next.since <= last.until;
        if is_joined {
            last.until = last.until.max(next.until);
        }
        is_joined
    });
    periods
}

/// The period of an answer, with how much of it ibmon can vouch for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WatchedPeriod {
    #[serde(flatten)]
    pub period: Period,
    pub watched_seconds: f64,
    /// In order.
    pub unwatched: Vec<Period>,
}

impl WatchedPeriod {
    pub fn new(period: Period, unwatched: impl IntoIterator<Item = Period>) -> Self {
        let unwatched = joined(unwatched.into_iter());
        let lost: Duration = unwatched.iter().map(|part| part.length()).sum();
        Self {
            period,
            watched_seconds: period.length().saturating_sub(lost).as_secs_f64(),
            unwatched,
        }
    }
}

/// It stands in a first line, so it names only the longest.
pub(crate) fn words_on_unwatched(periods: &[Period]) -> String {
    let Some(longest) = periods.iter().max_by_key(|it| it.length()) else {
        return String::new();
    };
    let zone = zone_at(longest.until);
    let mut words = format!("no sweep vouches for the time {longest} {zone}");
    if periods.len() > 1 {
        words += &format!(", nor for {}", count_of(periods.len() - 1, "shorter break"));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period([since, until]: [i64; 2]) -> Period {
        Period {
            since: Timestamp::from_second(since).unwrap(),
            until: Timestamp::from_second(until).unwrap(),
        }
    }

    #[test]
    fn of_several_breaks_the_longest_is_named() {
        let breaks = [[0, 60], [600, 4200], [5000, 5060]].map(period);
        let words = words_on_unwatched(&breaks);
        assert!(words.contains(&breaks[1].to_string()), "{words}");
        assert!(words.ends_with(", nor for 2 shorter breaks"), "{words}");
    }

    #[test]
    fn what_nothing_covers_is_left_in_order() {
        let covered = [[40, 50], [0, 15], [20, 30], [25, 40]].map(period);
        let rest = period([10, 60]).without(covered);
        assert_eq!(rest, [[15, 20], [50, 60]].map(period));
        assert_eq!(period([17, 17]).without(covered), [period([17, 17])]);
        assert_eq!(period([20, 20]).without(covered), []);
    }
}
