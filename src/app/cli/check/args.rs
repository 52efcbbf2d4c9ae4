//! The flags of `ibmon check`.

use std::path::PathBuf;

use super::local::LocalOptions;
use crate::{
    analysis::refuse_huge_list,
    app::{
        cli::{
            Failure,
            options::{GlobalOptions, set, set_path},
            output::{OutputOptions, RowFormat},
            remote::RemoteOptions,
            source::SourceOptions,
        },
        config::Config,
    },
    input::values::{Interval, Threshold},
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
#[command(after_help = "\
Examples:
  ibmon check                                     what is wrong, miscabling included
  ibmon check 'gpu[001-064]'                      is the fabric to blame for these hosts?
  ibmon check --baseline before.json -o bad.csv   the cables that failed a burn-in
  ibmon check --local --expect-ports 8            in a job's prolog

Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage.")]
pub(in crate::app::cli) struct Args {
    /// Only what touches these hosts or switches: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    #[arg(conflicts_with_all = ["local", "reset_threshold"])]
    pub(super) what: Vec<String>,
    /// A cabling plan or saved fabric to compare with [default: the fabric's own pattern]
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    expect: Option<PathBuf>,
    /// Fail each cable with an error, fall or discard since this `ibmon counters --json`
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["local", "window", "threshold_file", "reset_threshold"])]
    pub(super) baseline: Option<PathBuf>,
    /// Time between the two readings, where no state holds a recent one [default: 5s]
    #[arg(long, value_name = "TIME", conflicts_with = "url")]
    window: Option<Interval>,
    /// Limits for counters, as for ibqueryerrors
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    threshold_file: Option<PathBuf>,
    /// Afterwards, reset each counter that is at least this full [default: off]
    #[arg(long, value_name = "PERCENT|off", conflicts_with_all = ["url", "from"])]
    reset_threshold: Option<Threshold>,
    /// [default: by the extension of -o, else table]
    #[arg(long, help_heading = "Output")]
    pub(super) format: Option<RowFormat>,
    /// List every line of information
    #[arg(long, help_heading = "Output")]
    pub(super) all: bool,
    /// Take what could not be read for information
    #[arg(long, help_heading = "Output")]
    pub(super) allow_gaps: bool,
    #[command(flatten)]
    pub(super) output: OutputOptions,
    #[command(flatten)]
    pub(super) local: LocalOptions,
    #[command(flatten)]
    pub(super) source: SourceOptions,
    #[command(flatten)]
    pub(super) remote: RemoteOptions,
}

impl Args {
    pub(super) fn config(&self, global: &GlobalOptions) -> Result<Config, Failure> {
        let mut config = self.source.config(global)?;
        set(&mut config.check.window, self.window);
        set_path(&mut config.check.expect, &self.expect);
        set_path(&mut config.check.threshold_file, &self.threshold_file);
        // The config's threshold is the daemon's. A check resets only if its own flag says so.
        config.sweep.reset_threshold = self.reset_threshold.unwrap_or_default();
        Ok(config)
    }
}
