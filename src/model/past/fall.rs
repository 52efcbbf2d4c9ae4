//! The times that a link went down, or was up and of no use.

use std::{ops::Not, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Time;

/// For how long a fall counts towards flapping.
pub(crate) const FLAP_WINDOW: Duration = Duration::from_hours(1);

/// The link went down at some time between `from` and `until`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "fall")]
pub(crate) struct Fall {
    pub from: Time,
    pub until: Time,
    /// How often, as far as it counts towards flapping. It is 0 if it is too old for that, the link
    /// stayed up, or a new cable was plugged in.
    pub count: u32,
    /// When the link was first seen up again. Absent while it is down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Time>,
    /// The counters at one end started again meanwhile, as they do when a device restarts.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub with_restart: bool,
    /// That end was an adapter's, so the fabric is not to blame.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub with_host_restart: bool,
    /// Set if the link stayed up, and the device at one end stopped answering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silent_end: Option<SilentEnd>,
}

/// An end of a link, as seen from the port whose past it is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "silent_end")]
pub(crate) enum SilentEnd {
    Near,
    Far,
}

impl Fall {
    /// One that has not ended.
    pub fn new(from: Time, until: Time, count: u32) -> Self {
        Self {
            from,
            until,
            count,
            returned: None,
            with_restart: false,
            with_host_restart: false,
            silent_end: None,
        }
    }

    /// Whether the link may still have been down after that time.
    pub fn lasted_past(&self, time: Time) -> bool {
        /// Two clocks date a reading, and they round and drift apart.
        const CLOCK_SLACK: Duration = Duration::from_millis(20);
        self.returned
            .is_none_or(|returned| returned.since(time) > CLOCK_SLACK)
    }

    /// Takes in the next fall.
    pub fn absorb(&mut self, next: &Self) {
        self.from = self.from.min(next.from);
        self.until = next.until;
        self.count = self.count.saturating_add(next.count);
        self.returned = next.returned;
        self.with_restart |= next.with_restart;
        self.with_host_restart |= next.with_host_restart;
        self.silent_end = None;
    }
}
