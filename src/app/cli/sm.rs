//! `ibmon sm`: lists the subnet managers.

use anyhow::anyhow;

use super::{
    CommandResult,
    options::{GapOptions, GlobalOptions},
    output::{PlainOutput, warn_of_gaps},
    source::SourceOptions,
};
use crate::{
    model::{Fabric, GapKind},
    output::format::{json, table},
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = args.source.config(global)?;
    let mut fabrics = args.source.load_or_discover(config, "ibmon sm")?.fabrics;
    if !fabrics.iter().any(Fabric::knows_its_managers) {
        let error =
            anyhow!("that file does not record subnet managers; `ibmon discover --json` does");
        return Err(error.into());
    }
    // Counters that a snapshot lacks take nothing from this answer.
    for fabric in &mut fabrics {
        fabric.gaps.retain(|gap| gap.what != GapKind::Counters);
    }

    let value = json::managers(&fabrics);
    args.output.write(&value, |colour, out| {
        table::write_managers(&fabrics, colour, out)
    })?;
    if !args.output.is_table_on_stdout() {
        warn_of_gaps(&fabrics);
    }
    Ok(args.gaps.outcome(&fabrics))
}
