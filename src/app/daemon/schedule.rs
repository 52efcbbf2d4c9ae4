//! When to sweep and when to discover. The time is an argument, counted from boot.
//!
//! A hint of change brings a discovery forward. While hints keep coming, each such discovery holds
//! the next one back for longer (exponential backoff), up to the regular interval.

use std::time::Duration;

/// The hold is at least this many times as long as a discovery, which limits their share of the
/// time.
const HOLD_PER_DISCOVERY_TIME: u32 = 4;
/// The hold shrinks by a second for each this many seconds without a hint.
const QUIET_PER_HOLD_FORGIVEN: u32 = 8;

/// A shard's place among them all. They all see a change at once, and take turns to discover it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Turn {
    /// From 0.
    pub place: u32,
    pub shards: u32,
}

impl Turn {
    pub const ALONE: Self = Self {
        place: 0,
        shards: 1,
    };
}

#[derive(Debug)]
pub(super) struct Schedule {
    interval: Duration,
    discover_interval: Duration,
    turn: Turn,
    next_sweep: Duration,
    discovered_at: Duration,
    /// How long the last discovery took.
    discovery_time: Duration,
    /// How long after a discovery a hint of change must wait.
    hold: Duration,
    /// When the hint that is waiting may be followed, if one is waiting.
    early_discovery_at: Option<Duration>,
    /// Whether a hint brought on the discovery that is running.
    is_discovery_early: bool,
    /// The last discovery was one that the other shards made at about the same time.
    is_in_step_with_others: bool,
}

impl Schedule {
    /// For a fabric that has just been discovered.
    pub fn new(
        interval: Duration,
        discover_interval: Duration,
        now: Duration,
        discovery_time: Duration,
        turn: Turn,
    ) -> Self {
        Self {
            interval,
            discover_interval,
            turn,
            next_sweep: now,
            discovered_at: now,
            discovery_time,
            hold: Duration::ZERO,
            early_discovery_at: None,
            is_discovery_early: false,
            is_in_step_with_others: true,
        }
    }

    pub fn next_sweep(&self) -> Duration {
        self.next_sweep
    }

    /// A sweep that overran skips the beats that it missed, so the fabric gets a rest.
    pub fn on_swept(&mut self, now: Duration) {
        let since_due = now.saturating_sub(self.next_sweep);
        let missed = since_due.div_duration_f64(self.interval) as u32;
        self.next_sweep += self.interval * missed.saturating_add(1);
    }

    pub fn next_discovery(&self) -> Duration {
        let mut regular = self.discovered_at + self.discover_interval;
        if self.is_in_step_with_others {
            // Each shard cuts one interval short by its share, which spreads them evenly.
            regular -= self.discover_interval * self.turn.place / self.turn.shards;
        }
        match self.early_discovery_at {
            Some(early) => early.max(self.end_of_hold()).min(regular),
            None => regular,
        }
    }

    fn end_of_hold(&self) -> Duration {
        self.discovered_at + self.hold
    }

    pub fn on_change_hint(&mut self, now: Duration) {
        if self.early_discovery_at.is_some() {
            return;
        }
        let quiet = now.saturating_sub(self.discovered_at);
        self.hold = self.hold.saturating_sub(quiet / QUIET_PER_HOLD_FORGIVEN);
        let wait_for_turn = self.discovery_time * self.turn.place;
        self.early_discovery_at = Some(now.max(self.end_of_hold()) + wait_for_turn);
    }

    pub fn on_discovery_started(&mut self) {
        self.is_discovery_early = self.early_discovery_at.take().is_some();
    }

    pub fn on_discovered(&mut self, now: Duration, discovery_time: Duration) {
        self.discovered_at = now;
        self.discovery_time = discovery_time;
        self.is_in_step_with_others = self.is_discovery_early;
        self.hold = if self.is_discovery_early {
            (2 * self.hold + self.interval)
                .max(HOLD_PER_DISCOVERY_TIME * discovery_time)
                .min(self.discover_interval)
        } else {
            self.hold / 2
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn schedule(discovery_time: Duration, turn: Turn) -> Schedule {
        Schedule::new(
            10 * SECOND,
            300 * SECOND,
            Duration::ZERO,
            discovery_time,
            turn,
        )
    }

    /// The seconds at which discoveries start in an hour, with sweeps 10 s apart.
    fn discoveries(turn: Turn, has_hint: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut schedule = schedule(10 * SECOND, turn);
        let mut started = Vec::new();
        for second in (0..3600).step_by(10) {
            if has_hint(second) {
                schedule.on_change_hint(second * SECOND);
            }
            if schedule.next_discovery() <= second * SECOND {
                started.push(second);
                schedule.on_discovery_started();
                schedule.on_discovered(second * SECOND, SECOND);
            }
        }
        started
    }

    #[test]
    fn one_change_is_seen_at_once() {
        let started = discoveries(Turn::ALONE, |second| second == 50);
        assert_eq!(started[..3], [50, 350, 650]);
    }

    #[test]
    fn endless_change_backs_off_to_the_regular_pace_and_quiet_forgives() {
        let always = discoveries(Turn::ALONE, |_| true);
        assert_eq!(always[..7], [0, 10, 40, 110, 250, 530, 830]);

        let every_30_seconds = discoveries(Turn::ALONE, |second| second % 30 == 0);
        assert!(every_30_seconds.len() < 20);

        let after_quiet = discoveries(Turn::ALONE, |second| second < 1000 || second == 3000);
        assert!(after_quiet.contains(&3000));
    }

    #[test]
    fn shards_take_turns() {
        let of_shard = |place| discoveries(Turn { place, shards: 3 }, |second| second == 50);
        assert_eq!(of_shard(0)[..3], [50, 350, 650]);
        assert_eq!(of_shard(1)[..3], [60, 260, 560]);
        assert_eq!(of_shard(2)[..3], [70, 170, 470]);
    }

    #[test]
    fn an_overrun_skips_beats() {
        let mut schedule = schedule(SECOND, Turn::ALONE);
        schedule.on_swept(25 * SECOND);
        assert_eq!(schedule.next_sweep(), 30 * SECOND);
    }
}
