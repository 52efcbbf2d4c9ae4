//! The `[history]` section of the config.

use std::time::Duration;

use serde::Deserialize;

use crate::input::values::{Bounded, Interval, Retention};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HistoryConfig {
    pub keep: Retention,
    pub step: Interval,
    pub max_mib: Bounded<0, 65_536>,
}

impl Default for HistoryConfig {
    fn default() -> Self {
        Self {
            keep: Retention(Duration::from_secs(24 * 3600)),
            step: Interval(Duration::from_secs(300)),
            max_mib: Bounded(256),
        }
    }
}
