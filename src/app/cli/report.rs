//! `ibmon report`: writes a support bundle, and prints a summary of it.

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::{FabricOptions, GlobalOptions, PhyFlags, context},
    output::{OutputOptions, to_stdout},
    sysfs::SysfsOptions,
};
use crate::{
    app::{pipeline::Context, report::Report},
    input::sysfs::HostPort,
    output::format::host_name,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("json", |arg| arg.help("Print the summary as JSON")))]
pub(super) struct Args {
    #[command(flatten)]
    sysfs: SysfsOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Exit 0 although part of the fabric could not be read
    #[arg(long, help_heading = "Output")]
    allow_gaps: bool,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    fabric: FabricOptions,
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    args.phy.apply(&mut config);
    config.on_every_fabric(|it| it.phy.keeps_replies = true);
    let filter = args.sysfs.filter(&config)?;
    config.sweep.exclude.clone_from(&filter.exclude);
    let ports = args.sysfs.sysfs().ports(&filter, &config.port_filter());
    let context = context(config, args.fabric.state_dir.as_deref(), "ibmon report")?;
    ensure_chosen_port_exists(&context, &ports)?;

    // The stock tools would read the excluded devices too, and hang on one that does.
    let tools = if filter.exclude.is_empty() && !ports.iter().any(HostPort::is_unresponsive) {
        Report::TOOLS
    } else {
        &[]
    };
    let report = Report::gather(&context, &ports, tools)?;

    let name = bundle_name();
    let output = args.output.or_file(format!("{name}.tar.gz").into());
    output.write(|out| report.write_archive(&name, out))?;
    // There is no summary if the archive itself went to stdout.
    if let Some(path) = output.file() {
        let summary = if output.json || args.format.is_some() {
            let file = path.to_string_lossy();
            json!({"schema": 1, "file": file, "ports": report.visits}).to_string()
        } else {
            format!("{}\nWrote {}", report.summary(), path.display())
        };
        to_stdout(|out| writeln!(out, "{summary}"))?;
    }

    if report.is_complete() || args.allow_gaps {
        Ok(Outcome::Complete)
    } else {
        Ok(Outcome::HasGaps)
    }
}

/// Fails if the user chose a port that neither libibumad nor sysfs knows.
fn ensure_chosen_port_exists(context: &Context, sysfs_ports: &[HostPort]) -> Result<(), Failure> {
    let inventory = context.inventory();
    let chosen = context.config.port_filter();
    let is_in_sysfs = sysfs_ports
        .iter()
        .any(|port| chosen.admits(&[&port.source]));
    if inventory.is_mismatch() && !is_in_sysfs {
        let reason = inventory.why_nothing_is_usable(&chosen);
        return Err(Failure::Usage(anyhow!(reason)));
    }
    Ok(())
}

/// The name of the archive's one directory, and by default of its file.
fn bundle_name() -> String {
    let is_unsafe_in_a_name = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let host = host_name().replace(is_unsafe_in_a_name, "_");
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
    format!("ibmon-report-{host}-{time}")
}
