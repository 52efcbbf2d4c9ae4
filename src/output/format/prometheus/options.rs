//! The `[prometheus]` section of the config.

use serde::Deserialize;

use crate::model::{Counter, CounterGroup};

// Whose names and labels the metrics have. The variants have no doc comments, because clap would
// show them in `--help`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum PrometheusSchema {
    Native,
    InfinibandExporter,
}

/// Metrics of ports that can be left out together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MetricGroup {
    Traffic,
    /// Packets, split into unicast and multicast.
    Cast,
    Errors,
    Wait,
    /// State, width, rate and peer.
    Link,
}

impl MetricGroup {
    pub(super) fn of(counter: Counter) -> Self {
        match counter.spec().group {
            CounterGroup::Traffic => Self::Traffic,
            CounterGroup::Cast => Self::Cast,
            CounterGroup::Errors => Self::Errors,
            CounterGroup::Wait => Self::Wait,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PrometheusOptions {
    pub schema: PrometheusSchema,
    pub leave_out: Vec<MetricGroup>,
    /// Whether the series of ports carry the names of nodes, as well as their GUIDs.
    pub name_labels: bool,
    /// Only a few series for each port that has no finding.
    pub lean: bool,
    /// Whether a port's counters carry the time of their reading.
    pub timestamps: bool,
}

impl Default for PrometheusOptions {
    fn default() -> Self {
        Self {
            schema: PrometheusSchema::Native,
            leave_out: Vec::new(),
            name_labels: true,
            lean: false,
            timestamps: true,
        }
    }
}

impl PrometheusOptions {
    pub(super) fn includes(&self, group: MetricGroup) -> bool {
        !self.leave_out.contains(&group)
    }

    /// The counters that are not left out.
    pub(super) fn counters(&self) -> impl Iterator<Item = Counter> {
        let all = Counter::ALL.iter().copied();
        all.filter(|&counter| self.includes(MetricGroup::of(counter)))
    }
}
