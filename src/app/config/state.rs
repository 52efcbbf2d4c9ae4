//! The `[state]` section: where the totals and events are kept, and for how long.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::input::values::Retention;

const DAY: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StateConfig {
    pub dir: Option<PathBuf>,
    /// For how long a port that is no longer seen is remembered.
    pub forget_after: Retention,
    pub keep_events: Retention,
}

impl Default for StateConfig {
    fn default() -> Self {
        Self {
            dir: None,
            forget_after: Retention(90 * DAY),
            keep_events: Retention(30 * DAY),
        }
    }
}
