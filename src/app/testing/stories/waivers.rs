//! The limits of the manual that a story may lean on, and how often each was needed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use strum::{EnumCount, IntoEnumIterator};

#[derive(Clone, Copy, strum::EnumCount, strum::EnumIter, strum::Display)]
pub(super) enum Waiver {
    #[strum(to_string = "silent peers took turns")]
    PeersTakeTurns,
    #[strum(to_string = "a check from cron saw a switch or a link fail in its midst")]
    FailureDuringCheck,
    #[strum(to_string = "a switch recovered in a sweep, too late to be read in it")]
    RecoveryDuringSweep,
    #[strum(to_string = "one finding stood for switches of which some are gone and some silent")]
    MixedOutage,
    #[strum(to_string = "flapping may have stayed open while its counter was full")]
    FallCounterIsFull,
    #[strum(to_string = "a silence passed to the other shard, a sweep late")]
    PassedToShard,
}

static USES: [AtomicUsize; Waiver::COUNT] = [const { AtomicUsize::new(0) }; _];

impl Waiver {
    /// Counts a use if `applies`, and returns that.
    pub fn used_if(self, applies: bool) -> bool {
        USES[self as usize].fetch_add(applies.into(), Relaxed);
        applies
    }
}

/// A line for each waiver, with its uses in this process.
pub fn waivers_used() -> Vec<String> {
    let line = |waiver: Waiver| format!("{:8} {waiver}", USES[waiver as usize].load(Relaxed));
    Waiver::iter().map(line).collect()
}
