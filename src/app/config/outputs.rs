//! The sections that say which files the daemon writes.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::input::values::{Interval, Retention};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SnapshotsConfig {
    pub dir: Option<PathBuf>,
    /// No timestamped snapshots are written without it.
    pub keep: Option<Retention>,
    pub every: Interval,
    pub compress: bool,
}

impl Default for SnapshotsConfig {
    fn default() -> Self {
        Self {
            dir: None,
            keep: None,
            every: Interval(Duration::from_secs(300)),
            compress: true,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ForcegraphConfig {
    pub dir: Option<PathBuf>,
}
