//! The times that a link went down.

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
    /// How often. It is 0 where a new cable was plugged in, which disturbs a port as much.
    pub count: u32,
    /// When the link was first seen up again. Absent while it is down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Time>,
    /// The counters at one end started again meanwhile, as they do when a device restarts.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub with_restart: bool,
}

impl Fall {
    /// Whether the link may still have been down after that time.
    pub fn lasted_past(&self, time: Time) -> bool {
        self.returned.is_none_or(|returned| returned > time)
    }

    /// Takes in the next fall.
    pub fn absorb(&mut self, next: &Self) {
        self.from = self.from.min(next.from);
        self.until = next.until;
        self.count = self.count.saturating_add(next.count);
        self.returned = next.returned;
        self.with_restart |= next.with_restart;
    }
}
