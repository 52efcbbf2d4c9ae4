//! Talking to systemd, and feeding its watchdog only while every sweeping thread makes progress.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use sd_notify::NotifyState;

/// How often the watchdog is offered a message within its time limit.
const CHECKS_PER_WATCHDOG_LIMIT: u32 = 4;

/// Does nothing outside systemd.
pub(super) fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

/// Says that a reload has begun, and when.
pub(super) fn notify_reloading() {
    let mut states = vec![NotifyState::Reloading];
    if let Ok(now) = NotifyState::monotonic_usec_now() {
        states.push(now);
    }
    notify(&states);
}

/// One thread's sign of life. It beats for each MAD that completes, and while it rests between
/// sweeps.
#[derive(Clone)]
pub(super) struct Heartbeat {
    has_beaten: Arc<AtomicBool>,
}

impl Heartbeat {
    pub fn beat(&self) {
        self.has_beaten.store(true, Ordering::Relaxed);
    }
}

/// The heartbeats of all the threads that the watchdog stands for.
#[derive(Clone, Default)]
pub(crate) struct Heartbeats {
    flags: Arc<Mutex<Vec<Weak<AtomicBool>>>>,
}

impl Heartbeats {
    /// The new heartbeat is watched until its last clone is dropped.
    pub(super) fn add(&self) -> Heartbeat {
        let has_beaten = Arc::new(AtomicBool::new(true));
        let mut flags = self.flags.lock();
        flags.retain(|flag| flag.strong_count() > 0);
        flags.push(Arc::downgrade(&has_beaten));
        Heartbeat { has_beaten }
    }

    /// Whether each has beaten since this last returned `true`.
    fn have_all_beaten(&self) -> bool {
        let live: Vec<_> = self.flags.lock().iter().filter_map(Weak::upgrade).collect();
        if !live.iter().all(|flag| flag.load(Ordering::Relaxed)) {
            return false;
        }
        for flag in live {
            flag.store(false, Ordering::Relaxed);
        }
        true
    }
}

/// Runs for ever, unless systemd has set no watchdog.
pub(super) async fn feed_watchdog(heartbeats: Heartbeats) {
    let Some(limit) = sd_notify::watchdog_enabled() else {
        return;
    };
    loop {
        tokio::time::sleep(limit / CHECKS_PER_WATCHDOG_LIMIT).await;
        if heartbeats.have_all_beaten() {
            notify(&[NotifyState::Watchdog]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stuck_thread_starves_the_watchdog() {
        let all = Heartbeats::default();
        let busy = all.add();
        let stuck = all.add();
        assert!(all.have_all_beaten());
        busy.beat();
        assert!(!all.have_all_beaten());
        drop(stuck);
        assert!(all.have_all_beaten());
    }
}
