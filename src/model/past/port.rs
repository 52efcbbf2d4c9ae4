//! One port's recent errors and falls, in bounded space.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FLAP_WINDOW, Fall, Tally, tally::is_zero};
use crate::model::Time;

/// The sweeps within one such part of the error window share a tally.
const TALLIES_PER_WINDOW: u32 = 10;
/// Beyond these, the oldest two become one.
const MAX_TALLIES: usize = 24;
const MAX_FALLS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PortPast {
    /// The oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Tally>,
    /// The oldest first. Both ends of a link have them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub falls: Vec<Fall>,
    /// How many falls are known that the port's LinkDownedCounter has yet to show.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub uncounted_falls: u32,
}

impl PortPast {
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.falls.is_empty() && self.uncounted_falls == 0
    }

    pub fn add_errors(&mut self, tally: Tally, error_window: Duration) {
        // A fall excuses a whole tally, so what was counted before it must be kept apart.
        let fell_at = self.falls.last().map(|fall| fall.until);
        let can_absorb = |last: &Tally| {
            tally.until.since(last.from) <= error_window / TALLIES_PER_WINDOW
                && fell_at.is_none_or(|time| time < last.until)
        };
        match self.errors.last_mut() {
            Some(last) if can_absorb(last) => last.absorb(&tally),
            _ => {
                // Every port of a large fabric may have one.
                self.errors.reserve_exact(1);
                self.errors.push(tally);
            }
        }
        if self.errors.len() > MAX_TALLIES {
            let second = self.errors.remove(1);
            self.errors[0].absorb(&second);
        }
    }

    pub fn add_fall(&mut self, fall: Fall) {
        self.falls.reserve_exact(1);
        self.falls.push(fall);
        if self.falls.len() > MAX_FALLS {
            let second = self.falls.remove(1);
            self.falls[0].absorb(&second);
        }
    }

    pub fn times_mut(&mut self) -> impl Iterator<Item = &mut Time> {
        let of_errors = self
            .errors
            .iter_mut()
            .flat_map(|it| [&mut it.from, &mut it.until]);
        let of_falls = self.falls.iter_mut().flat_map(|fall| {
            [&mut fall.from, &mut fall.until]
                .into_iter()
                .chain(&mut fall.returned)
        });
        of_errors.chain(of_falls)
    }

    /// Drops what has left its window, unless it came after `judged_at` and so awaits a check.
    /// What seems to lie in the future, since the clock was set back in a sweep, is moved to the present.
    pub fn age(&mut self, now: Time, judged_at: Time, error_window: Duration) {
        self.times_mut().for_each(|time| *time = now.min(*time));
        let counts = |time: Time, window| now.since(time) < window || time > judged_at;
        self.errors
            .retain(|tally| counts(tally.until, error_window));
        self.falls.retain_mut(|fall| {
            if !counts(fall.until, FLAP_WINDOW) {
                fall.count = 0;
            }
            // A fall excuses the errors around it for as long as those count.
            fall.count > 0
                || fall
                    .returned
                    .is_none_or(|returned| counts(returned, 2 * error_window))
        });
    }
}
