//! The configuration: one struct that a file fills and flags then override.
//!
//! packaging/ibmon.toml documents every key. A section whose subject lives in another folder, such
//! as `[http]`, is defined there.

mod advice;
mod check;
mod fabricmon;
mod inputs;
mod jobs;
mod load;
mod mad;
mod outputs;
mod phy;
mod shard;
mod shipped;
mod state;
mod sweep;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::PathBuf};

use serde::Deserialize;

use crate::{
    input::{
        parse::NameMap,
        values::{FabricName, LogLevel},
    },
    judge::Settings,
    mad::host::{PortFilter, PortPattern},
    model::Source,
    output::{format::PrometheusOptions, notify::NotifyConfig, writer::InfluxConfig},
    state::history::HistoryConfig,
    ui::web::HttpConfig,
};
use check::CheckConfig;
use outputs::ForcegraphConfig;

pub(crate) use check::load_baseline;
pub(crate) use inputs::{Inputs, TABLE_LIMIT_MIB};
pub(crate) use jobs::JobsConfig;
pub(crate) use load::load;
pub(crate) use mad::MadConfig;
pub(crate) use outputs::SnapshotsConfig;
pub(crate) use phy::PhyConfig;
pub(crate) use shard::ShardConfig;
pub(crate) use shipped::{DEFAULT_FILE, DEFAULT_TEXT};
pub(crate) use state::StateConfig;
pub(crate) use sweep::{CounterScope, SweepConfig};

/// Each field is a key or a section of the TOML file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub log_level: LogLevel,
    pub node_name_map: Option<PathBuf>,
    pub sweep: SweepConfig,
    /// The local ports of each named fabric.
    pub fabrics: BTreeMap<FabricName, Vec<PortPattern>>,
    pub mad: MadConfig,
    pub phy: PhyConfig,
    pub jobs: JobsConfig,
    pub state: StateConfig,
    pub check: CheckConfig,
    pub shard: ShardConfig,
    pub history: HistoryConfig,
    pub http: HttpConfig,
    pub prometheus: PrometheusOptions,
    pub snapshots: SnapshotsConfig,
    pub forcegraph: ForcegraphConfig,
    pub influxdb: Vec<InfluxConfig>,
    pub notify: Vec<NotifyConfig>,
}

impl Config {
    /// Reads the files that the checks need.
    pub fn check_settings(&self, names: &NameMap) -> anyhow::Result<Settings> {
        self.check.settings(names, self.phy.limits())
    }

    /// Which of this host's ports may be swept from.
    pub fn port_filter(&self) -> PortFilter {
        PortFilter {
            include: self.sweep.include.clone(),
            exclude: self.sweep.exclude.clone(),
        }
    }

    /// The name that `[fabrics]` gives to the fabric that those local ports are on.
    pub fn fabric_name(&self, sources: &[Source]) -> Option<String> {
        let matches_a_source =
            |pattern: &PortPattern| sources.iter().any(|source| pattern.matches(source));
        for (name, patterns) in &self.fabrics {
            if patterns.iter().any(matches_a_source) {
                return Some(name.get().to_owned());
            }
        }
        None
    }

    /// Whether a fabric that is being swept under this config can go on under `other`.
    pub fn sweeps_like(&self, other: &Self) -> bool {
        self.node_name_map == other.node_name_map
            && self.sweep == other.sweep
            && self.fabrics == other.fabrics
            && self.mad == other.mad
            && self.phy == other.phy
            && self.jobs.rename == other.jobs.rename
    }
}
