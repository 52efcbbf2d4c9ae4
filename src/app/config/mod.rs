//! The configuration: one struct that a file fills and flags then override.

mod check;
mod fabricmon;
mod inputs;
mod load;
mod outputs;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub(crate) use check::load_baseline;
pub(crate) use inputs::{Inputs, TABLE_LIMIT_MIB};
pub(crate) use load::{DEFAULT_FILE, DEFAULT_TEXT, load};
pub(crate) use outputs::SnapshotsConfig;
use serde::Deserialize;

use crate::{
    input::values::{
        Bounded, FabricName, Interval, LogLevel, PmaWindow, Retention, Retries, SmpWindow,
        Threshold, Timeout,
    },
    mad::{
        MKey,
        engine::EngineOptions,
        host::{PmaAddressing, PortFilter, PortPattern},
    },
    model::Source,
    output::{format::PrometheusOptions, writer::InfluxConfig},
    state::history::HistoryConfig,
    ui::web::HttpConfig,
};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub log_level: LogLevel,
    pub node_name_map: Option<PathBuf>,
    pub sweep: SweepConfig,
    /// The local ports of each named fabric.
    pub fabrics: BTreeMap<FabricName, Vec<PortPattern>>,
    pub mad: MadConfig,
    pub state: StateConfig,
    pub check: check::CheckConfig,
    pub shard: ShardConfig,
    pub history: HistoryConfig,
    pub http: HttpConfig,
    pub prometheus: PrometheusOptions,
    pub snapshots: SnapshotsConfig,
    pub forcegraph: outputs::ForcegraphConfig,
    pub influxdb: Vec<InfluxConfig>,
}

impl Config {
    pub fn port_filter(&self) -> PortFilter {
        PortFilter {
            include: self.sweep.include.clone(),
            exclude: self.sweep.exclude.clone(),
        }
    }

    pub fn fabric_name(&self, sources: &[Source]) -> Option<String> {
        let is_ours = |patterns: &[PortPattern]| {
            patterns
                .iter()
                .any(|pattern| sources.iter().any(|source| pattern.matches(source)))
        };
        self.fabrics
            .iter()
            .find(|(_, patterns)| is_ours(patterns))
            .map(|(name, _)| name.0.clone())
    }

    /// Whether a fabric that is being swept under this config can go on under `other`.
    pub fn sweeps_like(&self, other: &Self) -> bool {
        (&self.node_name_map, &self.sweep, &self.fabrics, &self.mad)
            == (
                &other.node_name_map,
                &other.sweep,
                &other.fabrics,
                &other.mad,
            )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CounterScope {
    All,
    Switches,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SweepConfig {
    pub interval: Interval,
    pub discover_interval: Interval,
    pub reset_threshold: Threshold,
    pub counters: CounterScope,
    pub include: Vec<PortPattern>,
    pub exclude: Vec<PortPattern>,
}

impl Default for SweepConfig {
    fn default() -> Self {
        Self {
            interval: Interval(Duration::from_secs(10)),
            discover_interval: Interval(Duration::from_secs(300)),
            reset_threshold: Threshold::Off,
            counters: CounterScope::All,
            include: Vec::new(),
            exclude: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MadConfig {
    pub timeout: Timeout,
    pub retries: Retries,
    pub smp_window: SmpWindow,
    pub pma_window: PmaWindow,
    pub m_key_file: Option<PathBuf>,
    /// Only FabricMon's file holds the key itself.
    #[serde(skip)]
    pub m_key: MKey,
    pub guid2mkey: Option<PathBuf>,
    pub neighbors: Option<PathBuf>,
    pub pkey: Option<Bounded<1, 0xFFFF>>,
    pub sl: Bounded<0, 15>,
}

impl Default for MadConfig {
    fn default() -> Self {
        let engine = EngineOptions::default();
        Self {
            timeout: Timeout(engine.timeout),
            retries: Bounded(engine.retries),
            smp_window: Bounded(engine.smp_window as u32),
            pma_window: Bounded(engine.pma_window as u32),
            m_key_file: None,
            m_key: MKey::default(),
            guid2mkey: None,
            neighbors: None,
            pkey: None,
            sl: Bounded(0),
        }
    }
}

impl MadConfig {
    pub fn engine(&self) -> EngineOptions {
        EngineOptions {
            timeout: self.timeout.0,
            retries: self.retries.0,
            smp_window: self.smp_window.0 as usize,
            pma_window: self.pma_window.0 as usize,
        }
    }

    pub fn addressing(&self) -> PmaAddressing {
        PmaAddressing {
            pkey: self.pkey.map(|pkey| pkey.0 as u16),
            sl: self.sl.0 as u8,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StateConfig {
    pub dir: Option<PathBuf>,
    pub forget_after: Retention,
    pub keep_events: Retention,
}

impl Default for StateConfig {
    fn default() -> Self {
        Self {
            dir: None,
            forget_after: Retention(Duration::from_secs(90 * 24 * 3600)),
            keep_events: Retention(Duration::from_secs(30 * 24 * 3600)),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShardConfig {
    pub plan: Option<PathBuf>,
    pub sampler: Option<String>,
}
