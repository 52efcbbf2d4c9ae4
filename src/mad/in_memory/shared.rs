//! The state that a test's `Lab` shares with the transports that ibmon has opened on it.

use std::time::{Duration, SystemTime};

use super::{
    seen::{Fate, Seen},
    world::World,
};
use crate::mad::{MAD_SIZE, host::uptime};

/// Gets each request with the bytes of its reply, which it may change.
type Tamper = Box<dyn FnMut(&Seen, &mut [u8; MAD_SIZE]) -> Fate + Send>;

/// A change to the world that waits for its moment.
pub(super) struct PlannedChange {
    pub requests_left: u32,
    pub change: Box<dyn FnOnce(&mut World) + Send>,
}

#[derive(Default)]
pub(super) struct Shared {
    pub world: World,
    /// Rises whenever a test takes hold of the world, and so may have changed it.
    pub world_version: u64,
    /// Answered or not.
    pub vendor_requests: usize,
    /// It passes only while a transport waits, or when a test says so.
    pub virtual_time: Duration,
    /// The wall time at which the virtual clock read zero. `None` while the real clocks are in use.
    pub virtual_epoch: Option<SystemTime>,
    pub tamper: Option<Tamper>,
    pub planned: Option<PlannedChange>,
    /// The requests so far, if a test has asked for them.
    pub record: Option<Vec<Seen>>,
    /// The real time that answering has taken.
    pub busy: Duration,
}

impl Shared {
    /// To be called before each request is delivered.
    pub fn count_request(&mut self) {
        match &mut self.planned {
            Some(planned) if planned.requests_left > 0 => planned.requests_left -= 1,
            _ => self.make_planned_change(),
        }
    }

    pub fn make_planned_change(&mut self) {
        if let Some(planned) = self.planned.take() {
            (planned.change)(&mut self.world);
            self.world_version += 1;
        }
    }

    pub fn is_real_time(&self) -> bool {
        self.virtual_epoch.is_none()
    }

    pub fn now(&self) -> Duration {
        if self.is_real_time() {
            uptime()
        } else {
            self.virtual_time
        }
    }

    pub fn time(&self) -> SystemTime {
        match self.virtual_epoch {
            Some(epoch) => epoch + self.virtual_time,
            None => SystemTime::now(),
        }
    }
}
