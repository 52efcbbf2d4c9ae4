//! Waiting for another process to get somewhere.

use std::{
    thread,
    time::{Duration, Instant},
};

/// It only turns a hang into a failure, so it is generous.
const LIMIT: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Calls `look` until it finds something. `what` names that in the failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < LIMIT {
        match look() {
            Some(found) => return found,
            None => thread::sleep(POLL_INTERVAL),
        }
    }
    panic!("never saw {what}");
}

/// The same as `eventually`, for a condition.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    eventually(what, || if is_so() { Some(()) } else { None });
}
