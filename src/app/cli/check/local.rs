//! `ibmon check --local`: this host's adapters, for a job's prolog. It needs no root and sends no MAD.

use std::{env, path::PathBuf, time::SystemTime};

use super::args::Args;
use crate::{
    app::cli::{Failure, options::GlobalOptions},
    input::sysfs::Sysfs,
    judge::local::{Expectations, judge},
    mad::host::PortFilter,
    model::{Time, Verdict},
    output::format::host_name,
    state::{Boot, LocalCounters},
};

pub(super) fn check(global: &GlobalOptions, args: &Args) -> Result<Verdict, Failure> {
    let options = &args.local;
    let config = args.config(global)?;
    // The config's `include` picks the ports to sweep from. A job needs the others as well.
    let mut filter = PortFilter {
        include: args.source.live.chosen_port().into_iter().collect(),
        exclude: config.sweep.exclude.clone(),
    };
    if filter.include.is_empty() {
        filter.include = config.ports_of_only_fabric().map_err(Failure::Usage)?;
    }
    filter.exclude.extend_from_slice(&options.exclude);
    let sysfs = Sysfs {
        root: options.sysfs_root.clone().unwrap_or_else(|| "/sys".into()),
    };
    let expected = Expectations {
        ports: options.expect_ports,
        gbps: options.expect_rate,
        limits: config.check.thresholds()?,
        bit_error_rate: config.check.bit_error_rate,
        flaps_per_hour: config.check.flaps_per_hour.get(),
    };

    let directory = args
        .source
        .live
        .state_dir
        .clone()
        .or_else(runtime_directory);
    let open = |directory: PathBuf| LocalCounters::open(&directory, &sysfs.root, Boot::current());
    let counters = directory.map(open);
    let ports = sysfs.ports(&filter, &filter);
    let now = Time::new(SystemTime::now());
    // Trouble with a file must not drain a node.
    let changes = counters
        .map(|counters| counters?.replace_with(&ports, now))
        .transpose()
        .inspect_err(|error| tracing::warn!("{error:#}, so new errors go unnoticed"));
    let changes = changes.ok().flatten().unwrap_or_default();
    Ok(judge(&ports, &changes, &expected, &host_name()))
}

/// One that is this host's own, even without a disk, and that a boot empties as it does the counters.
fn runtime_directory() -> Option<PathBuf> {
    if rustix::process::geteuid().is_root() {
        return Some(PathBuf::from("/run/ibmon"));
    }
    let of_user = env::var_os("XDG_RUNTIME_DIR").filter(|value| !value.is_empty())?;
    Some(PathBuf::from(of_user).join("ibmon"))
}
