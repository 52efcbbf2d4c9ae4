//! The flags of `ibmon check`.

use std::path::PathBuf;

use crate::{
    app::{
        cli::{
            Failure,
            options::{GlobalOptions, JobFlags, PhyFlags, set, set_path},
            output::{OutputOptions, RowFormat},
            remote::{LiveFlag, RemoteOptions},
            source::SourceOptions,
        },
        config::Config,
    },
    input::{
        Moment,
        values::{Interval, Threshold},
    },
    mad::host::PortPattern,
    model::plant::refuse_huge_list,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions", "jobs"])))]
#[command(mut_arg("jobs", |jobs| jobs.conflicts_with_all(["local", "baseline"])))]
#[command(after_help = "\
Examples:
  ibmon check                                     what is wrong, miscabling included
  ibmon check 'gpu[001-064]'                      is the fabric to blame for these hosts?
  ibmon check --job 4711 --jobs slurm             or for this job?
  ibmon check gpu017 --since 22:00 --until 03:00  or was it, last night?
  ibmon check --baseline before.json -o bad.csv   the cables that failed a burn-in
  ibmon check --local --expect-ports 8            in a job's prolog

Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage.")]
pub(in crate::app::cli) struct Args {
    /// Only what touches these hosts or switches: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    #[arg(conflicts_with_all = ["local", "reset_threshold"])]
    pub(super) what: Vec<String>,
    /// Judge only what touches this job. One that has ended is judged on its whole run, as a daemon saw it
    #[arg(long, value_name = "ID", help_heading = "Jobs")]
    #[arg(conflicts_with_all = ["what", "local", "baseline", "reset_threshold"])]
    pub(super) job: Option<String>,
    /// Count what has touched the running job earlier too, as an epilog wants
    #[arg(long, requires = "job", help_heading = "Jobs")]
    pub(super) whole_run: bool,
    /// Which run of a requeued job, from 1 [default: the last]
    #[arg(long, value_name = "N", requires = "job", help_heading = "Jobs")]
    pub(super) run: Option<usize>,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    pub(super) past: PastOptions,
    /// A cabling plan or saved fabric to compare with [default: the fabric's own pattern]
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    expect: Option<PathBuf>,
    /// Fail each cable with an error, fall or discard since this `ibmon counters --json` or ibdiagnet2.db_csv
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
    /// Show each finding in full, with the silenced ones and old errors
    #[arg(long, help_heading = "Output")]
    pub(super) all: bool,
    /// Take what could not be read for information
    #[arg(long, help_heading = "Output")]
    pub(super) allow_gaps: bool,
    #[command(flatten)]
    pub(super) output: OutputOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    pub(super) local: LocalOptions,
    #[command(flatten)]
    pub(super) source: SourceOptions,
    #[command(flatten)]
    pub(super) remote: RemoteOptions,
    #[command(flatten)]
    live: LiveFlag,
}

impl Args {
    pub(super) fn config(&self, global: &GlobalOptions) -> Result<Config, Failure> {
        let mut config = self.source.config(global)?;
        self.phy.apply(&mut config);
        self.jobs.apply(&mut config);
        config.on_every_fabric(|config| {
            set(&mut config.check.window, self.window);
            set_path(&mut config.check.expect, &self.expect);
            set_path(&mut config.check.threshold_file, &self.threshold_file);
        });
        // The config's threshold is the daemon's. A check resets only if its own flag says so.
        config.set_resets(self.reset_threshold.unwrap_or_default());
        Ok(config)
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The past")]
#[group(conflicts_with_all = [
    "from", "local", "baseline", "live", "phy", "window", "expect", "threshold_file",
    "reset_threshold", "whole_run", "run", "ca", "port",
])]
pub(super) struct PastOptions {
    /// Judge the period since then, such as 2h, 03:00 or 'yesterday 22:00'
    #[arg(long, value_name = "TIME")]
    pub since: Option<Moment>,
    /// The end of that period [default: now]
    #[arg(long, value_name = "TIME")]
    pub until: Option<Moment>,
    /// Judge that moment, or all of that minute if it has no seconds
    #[arg(long, value_name = "TIME")]
    pub at: Option<Moment>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "This host")]
pub(super) struct LocalOptions {
    /// Judge only this host's adapters, from sysfs, with no MAD and no root
    #[arg(long)]
    #[arg(conflicts_with_all = ["url", "from", "expect", "window", "reset_threshold", "phy"])]
    pub local: bool,
    /// At least this many InfiniBand ports must be good [default: all of them]
    #[arg(long, value_name = "N", requires = "local")]
    pub expect_ports: Option<usize>,
    /// A good port runs at least at this rate, in Gb/s as sysfs gives it
    #[arg(long, value_name = "GBPS", requires = "local", value_parser = parse_rate)]
    pub expect_rate: Option<f64>,
    /// Leave out these devices or ports
    #[arg(
        long,
        value_name = "DEVICE[:PORT]",
        value_delimiter = ',',
        requires = "local"
    )]
    pub exclude: Vec<PortPattern>,
    /// Where sysfs is [default: /sys]
    #[arg(long, value_name = "DIR", requires = "local")]
    pub sysfs_root: Option<PathBuf>,
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(rate) if rate > 0.0 && rate.is_finite() => Ok(rate),
        _ => Err("give a number of Gb/s, such as 400"),
    }
}
