//! Flags that several commands share. Each overrides its key in the config.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::anyhow;

use super::{Failure, Outcome, logging};
use crate::{
    app::{
        config::{self, Config, Inputs},
        pipeline::Context,
    },
    input::{
        jobs::JobSource,
        values::{LogLevel, PmaWindow, Retries, SmpWindow, Threshold, Timeout},
    },
    mad::host::{PortPattern, UmadHost},
    model::Fabric,
    output::format::PrometheusSchema,
    state::{Boot, State},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "General")]
pub(super) struct GlobalOptions {
    /// The config file; a .yml or .yaml file is read as FabricMon's
    /// [default: /etc/ibmon/ibmon.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Only the fabric of this name
    #[arg(
        long = "fabric",
        global = true,
        value_name = "NAME",
        id = "only_fabric"
    )]
    pub fabric: Option<String>,
    /// error, warn, info, debug or trace [default: info]
    #[arg(long, global = true, value_name = "LEVEL")]
    pub log_level: Option<LogLevel>,
}

impl GlobalOptions {
    /// The file that `--config` names, else the default one if it exists.
    pub fn config_file(&self) -> Option<&Path> {
        if let Some(given) = &self.config {
            return Some(given);
        }
        let default = Path::new(config::DEFAULT_FILE);
        default.exists().then_some(default)
    }

    /// The config file's settings, or the built-in ones, with `--log-level` on top.
    pub fn read_config(&self) -> anyhow::Result<Config> {
        let mut config = match self.config_file() {
            Some(path) => config::load(path)?,
            None => Config::default(),
        };
        set(&mut config.log_level, self.log_level);
        config.only_fabric.clone_from(&self.fabric);
        Ok(config)
    }

    /// The config for any command but the daemon. Its log level takes effect.
    pub fn load_config(&self) -> Result<Config, Failure> {
        let mut config = self.read_config().map_err(Failure::Usage)?;
        logging::set_level(config.log_level);
        // Only the daemon is ever a shard.
        config.shard = Default::default();
        Ok(config)
    }

    /// For finding the daemon, which needs no root even where its config does.
    pub fn load_config_if_readable(&self) -> Result<Config, Failure> {
        match self.load_config() {
            Err(_) if self.config.is_none() => Ok(Config::default()),
            loaded => loaded,
        }
    }
}

/// Overrides a setting, if its flag was given.
pub(super) fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

/// The same as `set`, for a path that the config need not have.
pub(super) fn set_path(setting: &mut Option<PathBuf>, flag: &Option<PathBuf>) {
    if let Some(path) = flag {
        *setting = Some(path.clone());
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Fabric")]
pub(super) struct FabricOptions {
    /// Use only this local device [default: every usable one]
    #[arg(short = 'C', long, value_name = "NAME")]
    ca: Option<String>,
    /// Use only this local port [default: every usable one]
    #[arg(short = 'P', long, value_name = "N")]
    port: Option<u8>,
    /// Names for nodes [default: ib-node-name-map in /etc/rdma, else in /etc/opensm]
    #[arg(long, value_name = "FILE")]
    pub node_name_map: Option<PathBuf>,
    /// A file that holds the fabric's M_Key
    #[arg(long, value_name = "FILE")]
    m_key_file: Option<PathBuf>,
    /// How long to wait for each answer; a bare number is in ms [default: 200ms]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Timeout>,
    /// How often to repeat a query that gets no answer [default: 3]
    #[arg(long, value_name = "N")]
    retries: Option<Retries>,
    /// Discovery requests in flight [default: 8]
    #[arg(long, value_name = "N")]
    smp_window: Option<SmpWindow>,
    /// Counter requests in flight [default: 128]
    #[arg(long, value_name = "N")]
    pma_window: Option<PmaWindow>,
    /// Keep totals, names and last peers here from run to run
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

impl FabricOptions {
    /// What `-C` and `-P` say, if either was given.
    pub fn chosen_port(&self) -> Option<PortPattern> {
        let is_chosen = self.ca.is_some() || self.port.is_some();
        is_chosen.then(|| PortPattern {
            ca: self.ca.clone(),
            port: self.port,
        })
    }

    pub fn apply(&self, config: &mut Config) {
        if let Some(pattern) = self.chosen_port() {
            config.sweep.include = vec![pattern];
        }
        // A device that is asked for by name is used even if the config excludes it.
        if self.ca.is_some() {
            config.sweep.exclude.clear();
        }
        set_path(&mut config.node_name_map, &self.node_name_map);
        set_path(&mut config.state.dir, &self.state_dir);
        config.on_every_fabric(|config| {
            set_path(&mut config.mad.m_key_file, &self.m_key_file);
            set(&mut config.mad.timeout, self.timeout);
            set(&mut config.mad.retries, self.retries);
            set(&mut config.mad.smp_window, self.smp_window);
            set(&mut config.mad.pma_window, self.pma_window);
        });
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Counters")]
pub(super) struct CounterOptions {
    /// Reset each counter that is at least this full: 25 to 100, or off [default: off]
    #[arg(long, value_name = "PERCENT|off")]
    pub reset_threshold: Option<Threshold>,
    /// The names and labels of Prometheus metrics [default: native]
    #[arg(long, value_name = "SCHEMA")]
    prometheus_schema: Option<PrometheusSchema>,
}

impl CounterOptions {
    pub fn apply(&self, config: &mut Config) {
        config.on_every_fabric(|it| set(&mut it.sweep.reset_threshold, self.reset_threshold));
        set(&mut config.prometheus.schema, self.prometheus_schema);
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct GapOptions {
    /// Exit 0 although part of the fabric could not be read
    #[arg(long, help_heading = "Output")]
    pub allow_gaps: bool,
}

impl GapOptions {
    pub fn outcome(&self, fabrics: &[Fabric]) -> Outcome {
        let is_whole =
            |fabric: &Fabric| fabric.is_complete() && fabric.measurements.phy_gaps.is_empty();
        if self.allow_gaps || fabrics.iter().all(is_whole) {
            Outcome::Complete
        } else {
            Outcome::HasGaps
        }
    }
}

/// `role` is what another run is told when it finds our locks taken.
pub(super) fn context(
    config: Config,
    state_dir: Option<&Path>,
    role: &'static str,
) -> Result<Context, Failure> {
    let state = match state_dir {
        Some(path) => open_state(&config, path, role)?,
        None => State::unkept(),
    };
    context_with_state(config, state, role)
}

/// Fails only if another process is using the directory.
pub(super) fn open_state(
    config: &Config,
    path: &Path,
    role: &'static str,
) -> Result<State, Failure> {
    let state = State::open(path, role, config.state.forget_after.get(), Boot::current());
    let mut state =
        state.map_err(|held| anyhow!("{held}; wait for it to end, or give another --state-dir"))?;
    state.keep_events = config.state.keep_events.get();
    Ok(state)
}

pub(super) fn context_with_state(
    config: Config,
    state: State,
    role: &'static str,
) -> Result<Context, Failure> {
    let inputs = Inputs::load(&config).map_err(Failure::Usage)?;
    Ok(Context::new(
        Arc::new(UmadHost),
        config,
        inputs,
        state,
        role,
    ))
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Physical layer")]
pub(super) struct PhyFlags {
    /// Also read bit error rates, modules, temperatures and fans, with NVIDIA's vendor MADs
    #[arg(long)]
    phy: bool,
    /// A file that holds the fabric's VS_Key, which guards those
    #[arg(long, value_name = "FILE")]
    vs_key_file: Option<PathBuf>,
}

impl PhyFlags {
    pub fn apply(&self, config: &mut Config) {
        config.on_every_fabric(|config| {
            config.phy.enabled |= self.phy;
            set_path(&mut config.phy.vs_key_file, &self.vs_key_file);
        });
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct JobFlags {
    /// Name the jobs that a fault touches: those of Slurm, of Kubernetes, or of a CSV file with the header
    /// id,user,name,start,hosts
    #[arg(long, value_name = "slurm|kubernetes|FILE", help_heading = "Jobs")]
    jobs: Option<JobSource>,
}

impl JobFlags {
    pub fn apply(&self, config: &mut Config) {
        set(&mut config.jobs.source, self.jobs.clone().map(Some));
    }
}
