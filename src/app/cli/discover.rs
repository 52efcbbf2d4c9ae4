//! `ibmon discover`: shows the topology.

use super::{
    CommandResult,
    options::{GapOptions, GlobalOptions},
    output::{OutputOptions, warn_of_gaps},
    source::SourceOptions,
};
use crate::{
    app::{cli::source::discover_with, pipeline::Subnets},
    output::format::{Snapshot, csv, forcegraph, ibnetdiscover, slurm, table},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Ibnetdiscover,
    Ports,
    Forcegraph,
    Slurm,
}

const ROLE: &str = "ibmon discover";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Also read the partitions and the other tables, for `ibmon audit --from` the JSON
    #[arg(long, conflicts_with = "from")]
    audit: bool,
    /// [default: by the extension of --output, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = args.source.config(global)?;
    let seen = match args.audit {
        true => discover_with(&args.source.context(config, ROLE)?, Subnets::audit)?,
        false => args.source.load_or_discover(config, ROLE)?,
    };
    let format = args.output.format(args.format).unwrap_or(Format::Table);
    let snapshot = Snapshot::new(&seen.host, &seen.fabrics);
    args.output.write(|out| match format {
        Format::Table => table::write_links(&snapshot, args.output.colour(), out),
        Format::Json => args.output.write_json(&snapshot, out),
        Format::Csv => csv::write_links(&snapshot, out),
        Format::Ibnetdiscover => ibnetdiscover::write_dump(&snapshot, out),
        Format::Ports => ibnetdiscover::write_listing(&snapshot, out),
        Format::Forcegraph => forcegraph::write(&snapshot.fabrics, out),
        Format::Slurm => slurm::write(&snapshot, out),
    })?;

    let is_table_on_stdout = format == Format::Table && args.output.file().is_none();
    if !is_table_on_stdout {
        warn_of_gaps(&seen.fabrics);
    }
    Ok(args.gaps.outcome(&seen.fabrics))
}
