//! The sections that say which files the daemon writes.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::input::values::{Interval, Retention};

/// The `[snapshots]` section.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SnapshotsConfig {
    pub dir: Option<PathBuf>,
    /// For how long timestamped snapshots are kept. None are written without it.
    pub keep: Option<Retention>,
    /// The time between timestamped snapshots.
    pub every: Interval,
    pub compress: bool,
}

impl Default for SnapshotsConfig {
    fn default() -> Self {
        Self {
            dir: None,
            keep: None,
            every: Interval(Duration::from_mins(5)),
            compress: true,
        }
    }
}

/// The `[forcegraph]` section, for the topology in the form that FabricMon gave to d3.js.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ForcegraphConfig {
    pub dir: Option<PathBuf>,
}
