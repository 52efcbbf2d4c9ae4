//! The `[sweep]` section: how often to read the fabrics, what to read, and from which ports.

use std::time::Duration;

use serde::Deserialize;

use crate::{
    input::values::{Interval, Threshold},
    mad::host::PortPattern,
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SweepConfig {
    /// Between readings of the counters.
    pub interval: Interval,
    /// Between whole discoveries of the topology.
    pub discover_interval: Interval,
    pub reset_threshold: Threshold,
    pub counters: CounterScope,
    /// The local ports to sweep from, if not all.
    pub include: Vec<PortPattern>,
    pub exclude: Vec<PortPattern>,
}

impl Default for SweepConfig {
    fn default() -> Self {
        Self {
            interval: Interval(Duration::from_secs(10)),
            discover_interval: Interval(Duration::from_mins(5)),
            reset_threshold: Threshold::Off,
            counters: CounterScope::All,
            include: Vec::new(),
            exclude: Vec::new(),
        }
    }
}

/// Whose counters are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CounterScope {
    All,
    Switches,
}
