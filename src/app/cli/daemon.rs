//! `ibmon daemon`: its flags, and the config and state directory that it starts with.

use std::{path::PathBuf, sync::Arc};

use anyhow::ensure;

use super::{
    CommandResult, Failure, Outcome, logging,
    options::{
        CounterOptions, FabricOptions, GlobalOptions, JobFlags, PhyFlags, context, set, set_path,
    },
    state_dir::default_state_dir,
};
use crate::{
    app::{
        config::{Config, Inputs},
        daemon,
        pipeline::{Context, Jobs, Mode},
    },
    input::values::{Interval, Listen},
    output::writer::Writer,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Where to serve HTTP [default: 127.0.0.1:9315]
    #[arg(long, value_name = "ADDR|off")]
    listen: Option<Listen>,
    /// Time between sweeps [default: 10s]
    #[arg(long, value_name = "TIME")]
    interval: Option<Interval>,
    /// Time between discoveries, when there is no sign of change [default: 5m]
    #[arg(long, value_name = "TIME")]
    discover_interval: Option<Interval>,
    /// Write latest.json here after each sweep
    #[arg(long, value_name = "DIR")]
    snapshot_dir: Option<PathBuf>,
    /// Read only one sampler's ports of this plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// That sampler
    #[arg(long, value_name = "NAME")]
    sampler: Option<String>,
    #[command(flatten)]
    counters: CounterOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    fabric: FabricOptions,
}

/// What only the daemon needs of a config, and only flags and file together can settle.
pub(super) fn check(config: &Config) -> anyhow::Result<()> {
    ensure!(
        config.snapshots.keep.is_none() || config.snapshots.dir.is_some(),
        "in [snapshots], `keep` needs `dir` or --snapshot-dir"
    );
    ensure!(
        config.state.forget_after.get() >= 2 * config.sweep.interval.get(),
        "in [state], make `forget_after` at least twice the sweep interval"
    );
    ensure!(
        config.drain.scheduler.is_some() || !config.drain.act,
        "in [drain], `act` needs `scheduler`"
    );
    ensure!(
        config.drain.scheduler.is_none() || config.shard.plan.is_none(),
        "a shard sees only part of each host, so leave [drain] to a daemon without a plan"
    );
    daemon::check_outputs(config)
}

fn configure(global: &GlobalOptions, args: &Args) -> anyhow::Result<Config> {
    let mut config = global.read_config()?;
    args.fabric.apply(&mut config);
    args.counters.apply(&mut config);
    args.phy.apply(&mut config);
    args.jobs.apply(&mut config);
    set(&mut config.http.listen, args.listen);
    set(&mut config.sweep.interval, args.interval);
    set(&mut config.sweep.discover_interval, args.discover_interval);
    set_path(&mut config.snapshots.dir, &args.snapshot_dir);
    set_path(&mut config.shard.plan, &args.plan);
    set(&mut config.shard.sampler, args.sampler.clone().map(Some));
    check(&config)?;
    Ok(config)
}

pub(super) fn run(
    global: &GlobalOptions,
    args: &Args,
    writers: Vec<Box<dyn Writer>>,
) -> CommandResult {
    let config = configure(global, args).map_err(Failure::Usage)?;
    logging::set_level(config.log_level);
    let state_dir = match &config.state.dir {
        Some(directory) => directory.clone(),
        None => default_state_dir().map_err(Failure::Usage)?,
    };
    let context = Context {
        mode: Mode::Continuous,
        jobs: Arc::new(Jobs::new(Some(state_dir.clone()))),
        ..context(config, Some(&state_dir), "ibmon daemon")?
    };
    tracing::info!("keeping state in {}", state_dir.display());
    let reload = || {
        let config = configure(global, args)?;
        let inputs = Inputs::load(&config)?;
        Ok((config, inputs))
    };
    let on_reload = |config: &Config| logging::set_level(config.log_level);
    daemon::run(context, writers, &reload, &on_reload)?;
    Ok(Outcome::Complete)
}
