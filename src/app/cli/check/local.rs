//! `ibmon check --local`: this host's adapters, for a job's prolog. It needs no root and sends no MAD.

use super::args::Args;
use crate::{
    analysis::local::{Expectations, judge},
    app::cli::{Failure, options::GlobalOptions},
    input::sysfs::Sysfs,
    mad::host::PortFilter,
    model::Verdict,
    output::format::host_name,
};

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
