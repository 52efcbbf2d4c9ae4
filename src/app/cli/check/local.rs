//! `ibmon check --local`: this host's adapters, for a job's prolog. It needs no root and sends no MAD.

use std::path::PathBuf;

use super::Args;
use crate::{
    analysis::local::{Expectations, judge},
    app::cli::{Failure, options::GlobalOptions},
    input::sysfs::Sysfs,
    mad::host::{PortFilter, PortPattern},
    model::Verdict,
    output::format::host_name,
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "This host")]
pub(super) struct LocalOptions {
    /// Judge only this host's adapters, from sysfs, with no MAD and no root
    #[arg(long)]
    #[arg(conflicts_with_all = ["url", "from", "expect", "window", "reset_threshold", "state_dir"])]
    pub local: bool,
    /// At least this many InfiniBand ports must be good [default: all of them]
    #[arg(long, value_name = "N", requires = "local")]
    expect_ports: Option<usize>,
    /// A good port runs at least at this rate, in Gb/s as sysfs gives it
    #[arg(long, value_name = "GBPS", requires = "local", value_parser = parse_rate)]
    expect_rate: Option<f64>,
    /// Leave out these devices or ports
    #[arg(
        long,
        value_name = "DEVICE[:PORT]",
        value_delimiter = ',',
        requires = "local"
    )]
    exclude: Vec<PortPattern>,
    /// Where sysfs is [default: /sys]
    #[arg(long, value_name = "DIR", requires = "local")]
    sysfs_root: Option<PathBuf>,
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(rate) if rate > 0.0 && rate.is_finite() => Ok(rate),
        _ => Err("give a number of Gb/s, such as 400"),
    }
}

pub(super) fn check(global: &GlobalOptions, args: &Args) -> Result<Verdict, Failure> {
    let options = &args.local;
    let config = args.config(global)?;
    // The config's `include` picks the ports to sweep from. A job needs the others as well.
    let mut filter = PortFilter {
        include: args.source.live.chosen_port().into_iter().collect(),
        exclude: config.sweep.exclude.clone(),
    };
    filter.exclude.extend_from_slice(&options.exclude);
    let sysfs = Sysfs {
        root: options.sysfs_root.clone().unwrap_or_else(|| "/sys".into()),
    };
    let expected = Expectations {
        ports: options.expect_ports,
        gbps: options.expect_rate,
        limits: config.check.thresholds()?,
    };
    Ok(judge(
        &sysfs.ports(&filter, &filter),
        &expected,
        &host_name(),
    ))
}
