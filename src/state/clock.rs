//! Telling the steps of the wall clock from the time that has passed.
//!
//! The memory dates things by the wall clock. When that steps against the time since boot, every date
//! takes the same step, so no grace or window changes its length. Across a reboot nothing measures
//! the time, so a clock that is far ahead looks like a long pause. What may be erased therefore goes
//! by a horizon, which follows the wall clock only as fast as time is seen to pass.

use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::model::Time;

/// The two clocks are read one after the other, and a busy host may pause in between.
const SMALLEST_STEP: SignedDuration = SignedDuration::from_secs(2);
/// How many times as fast as time the horizon may move, so that it makes up for a real pause.
const CATCHING_UP: i32 = 4;

/// The two clocks, as they were last read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Clock {
    wall: Option<Time>,
    /// `None` after a reboot.
    uptime: Option<Duration>,
    /// The sum of all its steps.
    pub steps: SignedDuration,
    pub horizon: Time,
}

impl Clock {
    /// Returns the step that the wall clock has taken since the last reading, if any.
    pub fn read(&mut self, wall: Time, uptime: Duration) -> Option<SignedDuration> {
        let last_uptime = self.uptime.replace(uptime);
        let Some(last_wall) = self.wall.replace(wall) else {
            self.horizon = wall;
            return None;
        };
        let by_wall = wall.timestamp().duration_since(last_wall.timestamp());
        let since_last = last_uptime.and_then(|last| uptime.checked_sub(last));
        let measured = SignedDuration::try_from(since_last.unwrap_or(uptime)).ok()?;
        let step = match since_last {
            Some(_) => by_wall - measured,
            None => by_wall.min(SignedDuration::ZERO),
        };
        let step = (step.abs() >= SMALLEST_STEP).then_some(step);

        if let Some(step) = step {
            // A step back makes all dates older, unless it undoes a step forward.
            let beyond_undoing = step + self.steps.max(SignedDuration::ZERO);
            self.horizon = self
                .horizon
                .shifted(beyond_undoing.min(SignedDuration::ZERO));
            self.steps += step;
        }
        let furthest = self.horizon.shifted(measured.saturating_mul(CATCHING_UP));
        self.horizon = furthest.min(wall);
        step
    }
}
