//! The two ways in for other programs.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use crate::{
    Fabric, Writer,
    app::{
        cli,
        config::{self, Inputs},
        pipeline::{Context, open_subnets},
    },
    input::values::Threshold,
    mad::host::UmadHost,
    state::State,
};

/// Runs the `ibmon` command line. Its `daemon` feeds `writers` as well as those of the config.
pub fn main_with_writers(writers: Vec<Box<dyn Writer>>) -> ExitCode {
    cli::main(writers)
}

/// How to [`sweep`]. The default is every usable local port, with ibmon's built-in settings.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SweepOptions {
    /// An ibmon config file to take ports, names, keys and limits from.
    pub config_file: Option<PathBuf>,
}

/// Why there is no result at all. Its text says what to do.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct SweepError(anyhow::Error);

/// Discovers each subnet of this host and reads its counters. It blocks, keeps no state, and never
/// resets anything. What could not be read is in each fabric's gaps.
pub fn sweep(options: &SweepOptions) -> Result<Vec<Fabric>, SweepError> {
    let mut config = options
        .config_file
        .as_deref()
        .map(config::load)
        .transpose()
        .map_err(SweepError)?
        .unwrap_or_default();
    (config.sweep.reset_threshold, config.shard) = (Threshold::Off, Default::default());
    let inputs = Inputs::load(&config).map_err(SweepError)?;
    let mut context = Context::new(
        Arc::new(UmadHost),
        config,
        inputs,
        State::unkept(),
        "a program that uses ibmon",
    );
    context.will_read_every_port = true;
    let mut subnets = open_subnets(&context, |_| {}).map_err(|error| SweepError(error.into()))?;
    Ok(subnets.each(|_, monitor| monitor.sweep(&|_, _| true)))
}
