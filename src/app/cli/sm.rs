//! `ibmon sm`

use anyhow::anyhow;

use super::{
    CommandResult,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    source::SourceOptions,
};
use crate::{
    model::GapKind,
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
    let mut fabrics = args
        .source
        .look(args.source.config(global)?, "ibmon sm")?
        .fabrics;
    if fabrics.iter().all(|fabric| fabric.sources.is_empty()) {
        return Err(anyhow!(
            "that file does not record subnet managers; `ibmon discover --json` does"
        )
        .into());
    }
    fabrics
        .iter_mut()
        .for_each(|fabric| fabric.gaps.retain(|gap| gap.what != GapKind::Counters));
    args.output
        .write(&json::managers(&fabrics), |colour, out| {
            table::write_managers(&fabrics, colour, out)
        })?;
    args.output
        .options
        .warn_of_gaps(&fabrics, !args.output.is_json());
    Ok(args.gaps.outcome(&fabrics))
}
