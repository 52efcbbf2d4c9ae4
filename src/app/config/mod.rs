//! The configuration: one struct that a file fills and flags then override.
//!
//! packaging/ibmon.toml documents every key. A section whose subject lives in another folder, such
//! as `[http]`, is defined there.

mod advice;
mod check;
mod drain;
mod fabricmon;
mod fabrics;
mod inputs;
mod jobs;
mod load;
mod mad;
mod outputs;
mod phy;
mod policy;
mod shard;
mod shipped;
mod state;
mod sweep;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Context;
use check::CheckConfig;
pub(crate) use check::load_baseline;
pub(crate) use inputs::{Checks, Inputs, TABLE_LIMIT_MIB};
pub(crate) use jobs::JobsConfig;
pub(crate) use load::load;
pub(crate) use mad::MadConfig;
use outputs::ForcegraphConfig;
pub(crate) use outputs::SnapshotsConfig;
pub(crate) use phy::PhyConfig;
use serde::Deserialize;
pub(crate) use shard::ShardConfig;
pub(crate) use shipped::{DEFAULT_FILE, DEFAULT_TEXT};
pub(crate) use state::StateConfig;
pub(crate) use sweep::{CounterScope, SweepConfig};

use crate::{
    input::{
        parse::NameMap,
        values::{FabricName, LogLevel, Threshold},
    },
    judge::Settings,
    mad::host::{PortFilter, PortPattern},
    model::{Source, printable},
    output::{format::PrometheusOptions, notify::NotifyConfig, writer::InfluxConfig},
    state::history::HistoryConfig,
    ui::web::HttpConfig,
};

/// Each field is a key or a section of the TOML file.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub log_level: LogLevel,
    pub node_name_map: Option<PathBuf>,
    pub sweep: SweepConfig,
    /// The local ports of each named fabric.
    pub fabrics: BTreeMap<FabricName, fabrics::FabricConfig>,
    pub mad: MadConfig,
    pub phy: PhyConfig,
    pub jobs: JobsConfig,
    pub drain: drain::DrainConfig,
    pub policy: policy::PolicyConfig,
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
    /// The file as each fabric with settings of its own reads it. `of_fabric` takes those from here.
    #[serde(skip)]
    pub own: BTreeMap<String, Config>,
    /// What `--fabric` says.
    #[serde(skip)]
    pub only_fabric: Option<String>,
}

impl Config {
    /// Reads the files that the checks need.
    pub fn check_settings(&self, names: &NameMap) -> anyhow::Result<Settings> {
        self.check.settings(
            names,
            self.phy.limits(),
            self.drain.clean_for.get(),
            self.policy.policy(),
        )
    }

    /// For a flag, which beats the file on every fabric.
    pub fn on_every_fabric(&mut self, change: impl Fn(&mut Self)) {
        change(self);
        self.own.values_mut().for_each(change);
    }

    pub fn set_resets(&mut self, threshold: Threshold) {
        self.on_every_fabric(|it| it.sweep.reset_threshold = threshold);
    }

    pub fn read_every_counter(&mut self) {
        self.on_every_fabric(|it| it.sweep.counters = CounterScope::All);
    }

    pub fn may_reset(&self) -> bool {
        let mut all = self.own.values().chain([self]);
        all.any(|it| it.sweep.reset_threshold != Threshold::Off)
    }

    /// The names of the fabrics that have settings of their own.
    pub fn fabrics_apart(&self) -> impl Iterator<Item = &str> {
        self.own.keys().map(String::as_str)
    }

    pub fn of_fabric(&self, name: &str) -> Self {
        let own = self.own.get(name).unwrap_or(self);
        Self {
            sweep: SweepConfig {
                reset_threshold: own.sweep.reset_threshold,
                counters: own.sweep.counters,
                ..self.sweep.clone()
            },
            mad: own.mad.clone(),
            phy: own.phy.clone(),
            check: own.check.clone(),
            policy: own.policy.clone(),
            ..self.clone()
        }
    }

    /// Whether `--fabric` leaves that one in.
    pub fn is_about(&self, fabric: &str) -> bool {
        self.only_fabric.as_ref().is_none_or(|only| only == fabric)
    }

    /// The local ports of `--fabric`, for a command that sweeps nothing. Without it, the list is empty.
    pub fn ports_of_only_fabric(&self) -> anyhow::Result<Vec<PortPattern>> {
        let Some(name) = &self.only_fabric else {
            return Ok(Vec::new());
        };
        if let Some(fabric) = self.fabrics.get(&FabricName(name.clone())) {
            return Ok(fabric.ports.clone());
        }
        let port: Option<PortPattern> = name.parse().ok().filter(|_| name.contains(':'));
        let unknown = || {
            format!(
                "the config has no fabric {}; list its ports under [fabrics]",
                printable(name)
            )
        };
        Ok(vec![port.with_context(unknown)?])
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
        for (name, fabric) in &self.fabrics {
            if fabric.ports.iter().any(matches_a_source) {
                return Some(name.get().to_owned());
            }
        }
        None
    }

    /// Whether a fabric that is being swept under this config can go on under `other`.
    pub fn sweeps_like(&self, other: &Self) -> bool {
        let is_alike = |a: &Self, b: &Self| {
            a.sweep == b.sweep
                && a.mad == b.mad
                && a.phy == b.phy
                && a.policy.audit_interval() == b.policy.audit_interval()
        };
        let mut apart = self.fabrics_apart().chain(other.fabrics_apart());
        self.node_name_map == other.node_name_map
            && self.fabrics == other.fabrics
            && is_alike(self, other)
            && apart.all(|name| is_alike(&self.of_fabric(name), &other.of_fabric(name)))
            && self.jobs.rename == other.jobs.rename
    }
}
