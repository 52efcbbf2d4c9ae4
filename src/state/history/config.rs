//! The `[history]` section of the config.

use std::time::Duration;

use serde::Deserialize;

use crate::input::values::{Bounded, Interval, Retention};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HistoryConfig {
    /// For how long a step stays on disk.
    pub keep: Retention,
    /// The time over which rates are averaged for the disk.
    pub step: Interval,
    /// The largest that the file may grow. With 0, nothing is stored.
    pub max_mib: Bounded<0, 65_536>,
}

impl Default for HistoryConfig {
    fn default() -> Self {
        Self {
            keep: Retention(Duration::from_hours(24)),
            step: Interval(Duration::from_mins(5)),
            max_mib: Bounded(256),
        }
    }
}
