//! `ibmon report`

use serde_json::json;

use super::{
    CommandResult, Outcome,
    options::{FabricOptions, GlobalOptions, context},
    output::{OutputOptions, to_stdout},
    ports::SysfsOptions,
};
use crate::{app::report::Report, output::format::host_name};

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
    fabric: FabricOptions,
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    let filter = args.sysfs.filter(&config);
    config.sweep.exclude.clone_from(&filter.exclude);
    let ports = args.sysfs.sysfs().ports(&filter, &config.port_filter());
    let context = context(config, args.fabric.state_dir.as_deref(), "ibmon report")?;
    let inventory = context.inventory();
    if inventory.is_mismatch()
        && ports
            .iter()
            .all(|port| !context.config.port_filter().admits(&[&port.source]))
    {
        return Err(super::Failure::Usage(anyhow::anyhow!(
            inventory.why_nothing_is_usable(&context.config.port_filter())
        )));
    }
    // The stock tools read every device.
    let report = Report::gather(
        &context,
        &ports,
        if filter.exclude.is_empty() {
            Report::TOOLS
        } else {
            &[]
        },
    )?;

    let host = host_name().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let name = format!(
        "ibmon-report-{host}-{}",
        jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")
    );
    let output = args.output.or_file(format!("{name}.tar.gz").into());
    output.write(|out| report.write_archive(&name, out))?;
    if let Some(path) = output.file() {
        to_stdout(|out| match output.json || args.format.is_some() {
            true => writeln!(
                out,
                "{}",
                json!({"schema": 1, "file": path.to_string_lossy(), "ports": report.visits})
            ),
            false => writeln!(out, "{}\nWrote {}", report.summary(), path.display()),
        })?;
    }
    Ok(if report.is_complete() || args.allow_gaps {
        Outcome::Complete
    } else {
        Outcome::HasGaps
    })
}
