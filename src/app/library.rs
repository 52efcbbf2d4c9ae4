//! The two ways in for other programs.

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use crate::{
    app::{
        cli,
        config::{self, Config, Inputs},
        pipeline::{Context, open_subnets},
    },
    input::values::Threshold,
    mad::host::UmadHost,
    model::Fabric,
    output::writer::Writer,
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
    sweep_without_state(options).map_err(SweepError)
}

fn sweep_without_state(options: &SweepOptions) -> anyhow::Result<Vec<Fabric>> {
    let mut config = match &options.config_file {
        Some(path) => config::load(path)?,
        None => Config::default(),
    };
    config.set_resets(Threshold::Off);
    config.shard = Default::default();
    let inputs = Inputs::load(&config)?;
    let role = "a program that uses ibmon";
    let context = Context {
        will_read_every_port: true,
        ..Context::new(Arc::new(UmadHost), config, inputs, State::unkept(), role)
    };
    let mut subnets = open_subnets(&context, |_| {})?;
    Ok(subnets.sweep(|_, _| true).fabrics)
}
