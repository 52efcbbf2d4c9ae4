//! One port's recent errors and falls, in bounded space.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FLAP_WINDOW, Fall, SilentEnd, Tally, tally::is_zero};
use crate::model::{Counter, Time};

/// The sweeps within one such part of the error window share a tally.
const TALLIES_PER_WINDOW: u32 = 10;
/// Beyond these, the oldest two become one.
const MAX_TALLIES: usize = 24;
const MAX_FALLS: usize = 64;
/// A fault that returns later than this after a repair is taken for a new one.
const MEMORY_OF_REPAIR: Duration = Duration::from_hours(30 * 24);
/// The most bit errors that are put down to a link's going down and training.
pub(crate) const ERRORS_OF_TRAINING: u64 = 1000;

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
    /// The far end has restarted since this port was last read, which explains the falls that it will show.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_peer_restarted: bool,
    /// When its cable was last repaired or replaced. What happened before then no longer counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renewed: Option<Time>,
}

impl PortPast {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The old cable's errors and falls say nothing of the new one. A fall that no longer counts
    /// still excuses the errors of the training that followed it.
    pub fn start_afresh(&mut self, now: Time) {
        self.renewed = Some(now);
        self.errors.clear();
        for fall in &mut self.falls {
            fall.count = 0;
        }
    }

    /// Whether what happened at some time after `from` may be the old cable's, or the technician's doing.
    pub fn may_predate_renewal(&self, from: Time) -> bool {
        self.renewed.is_some_and(|renewed| from < renewed)
    }

    /// A link makes errors while it goes down and trains, and hosts reboot all the time. Many
    /// errors are excused only if the counters at one end started again, or this device hung
    /// meanwhile.
    pub fn excuses(&self, tally: &Tally) -> bool {
        let symbol_errors = tally.counts.get(Counter::SymbolErrors);
        let errors = symbol_errors.max(tally.counts.get(Counter::RcvErrors));
        self.falls.iter().any(|fall| {
            let overlaps = fall.from < tally.until && fall.lasted_past(tally.from);
            overlaps
                && match fall.silent_end {
                    None => fall.with_restart || errors <= ERRORS_OF_TRAINING,
                    // What was read until the silence showed was counted before it.
                    Some(end) => end == SilentEnd::Near && fall.until < tally.until,
                }
        })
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

    pub fn add_fall(&mut self, mut fall: Fall) {
        if self.may_predate_renewal(fall.from) {
            fall.count = 0;
        }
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
        of_errors.chain(of_falls).chain(&mut self.renewed)
    }

    /// Drops what has left its window, unless it came after `judged_at` and so awaits a check.
    /// What seems to lie in the future, since the clock was set back in a sweep, is moved to the present.
    pub fn age(&mut self, now: Time, judged_at: Time, error_window: Duration) {
        self.times_mut().for_each(|time| *time = now.min(*time));
        self.renewed
            .take_if(|time| now.since(*time) > MEMORY_OF_REPAIR);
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
