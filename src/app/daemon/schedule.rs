//! When to sweep and when to discover. Time is an argument.

use std::time::Duration;

/// Early discoveries may take at most about this share of the time.
const DISCOVERY_DUTY: u32 = 4;
/// The hold shrinks this many times slower than the quiet lasts.
const QUIET_FORGIVES: u32 = 8;

#[derive(Debug)]
pub(super) struct Schedule {
    interval: Duration,
    discover_interval: Duration,
    next_sweep: Duration,
    discovered_at: Duration,
    /// How long after a discovery a sign of change must wait. It grows while signs keep coming.
    hold: Duration,
    has_sign: bool,
    /// Whether a sign brought on the discovery that is running.
    is_early: bool,
    /// This shard's place, and the number of shards, which all see a sign at once.
    turn: (u32, u32),
    /// The last discovery was one that the other shards made at about the same time.
    is_in_step: bool,
    took: Duration,
    /// When the sign that is waiting may be followed, as far as the other shards go.
    turn_at: Duration,
}

impl Schedule {
    /// For a fabric that has just been discovered.
    pub fn new(
        interval: Duration,
        discover_interval: Duration,
        now: Duration,
        took: Duration,
        turn: (u32, u32),
    ) -> Self {
        Self {
            interval,
            discover_interval,
            next_sweep: now,
            discovered_at: now,
            hold: Duration::ZERO,
            has_sign: false,
            is_early: false,
            turn,
            took,
            turn_at: now,
            is_in_step: true,
        }
    }

    pub fn next_sweep(&self) -> Duration {
        self.next_sweep
    }

    /// A sweep that overran skips the beats that it missed, so the fabric gets a rest.
    pub fn on_swept(&mut self, now: Duration) {
        let missed = now
            .saturating_sub(self.next_sweep)
            .div_duration_f64(self.interval) as u32;
        self.next_sweep += self.interval * missed.saturating_add(1);
    }

    pub fn next_discovery(&self) -> Duration {
        let lead = self.discover_interval * self.turn.0 * u32::from(self.is_in_step) / self.turn.1;
        let regular = self.discovered_at + self.discover_interval - lead;
        if self.has_sign {
            self.turn_at
                .max(self.discovered_at + self.hold)
                .min(regular)
        } else {
            regular
        }
    }

    pub fn on_sign(&mut self, now: Duration) {
        if !std::mem::replace(&mut self.has_sign, true) {
            self.hold = self
                .hold
                .saturating_sub(now.saturating_sub(self.discovered_at) / QUIET_FORGIVES);
            self.turn_at = now.max(self.discovered_at + self.hold) + self.took * self.turn.0;
        }
    }

    pub fn on_discovery_started(&mut self) {
        self.is_early = std::mem::take(&mut self.has_sign);
    }

    pub fn on_discovered(&mut self, now: Duration, took: Duration) {
        (self.discovered_at, self.took, self.is_in_step) = (now, took, self.is_early);
        self.hold = match self.is_early {
            true => (2 * self.hold + self.interval)
                .max(DISCOVERY_DUTY * took)
                .min(self.discover_interval),
            false => self.hold / 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// The seconds at which discoveries start in an hour, with sweeps 10 s apart.
    fn discoveries(has_sign: impl Fn(u32) -> bool) -> Vec<u32> {
        discoveries_of((0, 1), has_sign)
    }

    fn discoveries_of(turn: (u32, u32), has_sign: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut schedule =
            Schedule::new(10 * SECOND, 300 * SECOND, Duration::ZERO, 10 * SECOND, turn);
        let mut started = Vec::new();
        for second in (0..3600).step_by(10) {
            if has_sign(second) {
                schedule.on_sign(second * SECOND);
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
        assert_eq!(discoveries(|second| second == 50)[..3], [50, 350, 650]);
    }

    #[test]
    fn endless_change_backs_off_to_the_regular_pace_and_quiet_forgives() {
        assert_eq!(discoveries(|_| true)[..7], [0, 10, 40, 110, 250, 530, 830]);
        assert!(discoveries(|second| second % 30 == 0).len() < 20);
        assert!(discoveries(|second| second < 1000 || second == 3000).contains(&3000));
    }

    #[test]
    fn shards_take_turns() {
        let firsts =
            [0, 1, 2].map(|turn| discoveries_of((turn, 3), |second| second == 50)[..3].to_vec());
        assert_eq!(firsts, [[50, 350, 650], [60, 260, 560], [70, 170, 470]]);
    }

    #[test]
    fn an_overrun_skips_beats() {
        let mut schedule = Schedule::new(10 * SECOND, 300 * SECOND, Duration::ZERO, SECOND, (0, 1));
        schedule.on_swept(25 * SECOND);
        assert_eq!(schedule.next_sweep(), 30 * SECOND);
    }
}
