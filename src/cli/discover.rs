//! `ibmon discover`

use super::{
    CommandResult,
    options::{FabricOptions, GapOptions, GlobalOptions, context},
    output::OutputOptions,
    progress::on_subnets,
};
use crate::format::{Snapshot, csv, forcegraph, host_name, table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Forcegraph,
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// [default: by the extension of --output, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    fabric: FabricOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    let context = context(config, args.fabric.state_dir.as_deref(), "ibmon discover")?;
    let (_, fabrics) = on_subnets(&context, |subnets| Ok(subnets.each(|_, monitor| monitor.describe())))?;

    let (host, format) = (host_name(), args.output.format(args.format).unwrap_or(Format::Table));
    let snapshot = Snapshot::new(&host, &fabrics);
    args.output.write(|out| match format {
        Format::Table => table::write_links(&snapshot, args.output.colour(), out),
        Format::Json => args.output.write_json(&snapshot, out),
        Format::Csv => csv::write_links(&snapshot, out),
        Format::Forcegraph => forcegraph::write(&snapshot.fabrics, out),
    })?;
    args.output.warn_of_gaps(&fabrics, format == Format::Table);
    Ok(args.gaps.outcome(&fabrics))
}
