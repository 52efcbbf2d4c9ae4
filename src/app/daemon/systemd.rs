//! Talking to systemd, and a watchdog that is fed only while every sweeping thread gets on.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use sd_notify::NotifyState;

/// Does nothing outside systemd.
pub(super) fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        tracing::debug!("cannot notify systemd: {error}");
    }
}

/// A thread beats for each MAD that completes, and while it rests between sweeps.
#[derive(Clone)]
pub(super) struct Heartbeat(Arc<AtomicBool>);

impl Heartbeat {
    pub fn beat(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[derive(Clone, Default)]
pub(crate) struct Heartbeats(Arc<Mutex<Vec<Weak<AtomicBool>>>>);

impl Heartbeats {
    /// It is watched until its last clone is dropped.
    pub(super) fn add(&self) -> Heartbeat {
        let (heartbeat, mut all) = (Arc::new(AtomicBool::new(true)), self.0.lock());
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&heartbeat));
        Heartbeat(heartbeat)
    }

    /// Whether each has beaten since this last returned `true`.
    fn have_all_beaten(&self) -> bool {
        let live: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        let have_beaten = live
            .iter()
            .all(|heartbeat| heartbeat.load(Ordering::Relaxed));
        live.iter()
            .filter(|_| have_beaten)
            .for_each(|heartbeat| heartbeat.store(false, Ordering::Relaxed));
        have_beaten
    }
}

pub(super) async fn feed_watchdog(heartbeats: Heartbeats) {
    let Some(limit) = sd_notify::watchdog_enabled() else {
        return;
    };
    loop {
        tokio::time::sleep(limit / 4).await;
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
        let (busy, stuck) = (all.add(), all.add());
        assert!(all.have_all_beaten());
        busy.beat();
        assert!(!all.have_all_beaten());
        drop(stuck);
        assert!(all.have_all_beaten());
    }
}
