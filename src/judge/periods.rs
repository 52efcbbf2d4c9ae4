//! Sorting a port's tallies into the periods over which they are judged.
//!
//! What was counted within the error window is judged together. A tally that covers a longer time,
//! as after downtime, is judged over that time. So is one that `ibmon counters` took earlier, and
//! that no check has seen.

use std::time::Duration;

use crate::model::{Counter, ErrorCounts, Past, Tally};

/// What a port counted in one stretch of time.
#[derive(Clone, Copy)]
pub(super) struct Period {
    counts: ErrorCounts,
    pub seconds: f64,
    /// The share of its counts that one error window would hold. It is at most 1.
    share_in_window: f64,
}

impl Period {
    pub fn rise(&self, counter: Counter) -> u64 {
        self.counts.get(counter)
    }

    /// The rise as it compares with a limit on the count in one error window.
    pub fn rise_per_window(&self, counter: Counter) -> u64 {
        (self.rise(counter) as f64 * self.share_in_window).round() as u64
    }
}

pub(super) fn periods<'a>(
    tallies: impl Iterator<Item = &'a Tally>,
    past: &Past,
    window: Duration,
) -> Vec<Period> {
    let mut periods = Vec::new();
    let mut recent: Option<Tally> = None;
    for tally in tallies {
        if past.time.since(tally.until) < window && tally.span() <= window {
            match &mut recent {
                Some(sum) => sum.absorb(tally),
                None => recent = Some(*tally),
            }
        } else {
            let span = tally.span().max(window);
            periods.push(Period {
                counts: tally.counts,
                seconds: span.as_secs_f64(),
                share_in_window: window.div_duration_f64(span),
            });
        }
    }
    if let Some(recent) = recent {
        let watched = past.time.since(past.watched_since).min(window);
        periods.push(Period {
            counts: recent.counts,
            seconds: watched.max(past.time.since(recent.from)).as_secs_f64(),
            share_in_window: 1.0,
        });
    }
    periods
}
