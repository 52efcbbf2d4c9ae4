//! `ibmon diff`: shows how a fabric differs from a saved one, or from a cabling plan.

use std::path::PathBuf;

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::{PlainOutput, warn_of_gaps},
    source::{self, SourceOptions},
};
use crate::{
    app::config::{Inputs, load_baseline},
    model::{Fabric, GapKind, count_of},
    output::format::table,
    tools::Baseline,
};

const EXIT_SAME: u8 = 0;
const EXIT_DIFFERENT: u8 = 1;
const EXIT_TROUBLE: u8 = 2;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit codes: 0 the same, 1 different, 2 trouble, or no change seen but gaps."
)]
pub(super) struct Args {
    /// A saved fabric, or a CSV cabling plan: node, port, peer, peer port, and perhaps width
    /// and speed
    old: PathBuf,
    /// A saved fabric [default: the live one]
    #[arg(conflicts_with = "from")]
    new: Option<PathBuf>,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    match compare(global, args) {
        // As with diff(1), exit code 1 means "different" and 2 means "trouble". A failure usually
        // exits with 1, so it is passed on as bad usage, which exits with 2.
        Err(Failure::Failed(error)) => Err(Failure::Usage(error)),
        result => result,
    }
}

fn compare(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = args.source.config(global)?;
    let baseline = load_baseline(&args.old, &Inputs::name_map(&config)?.get())?;
    let new = match &args.new {
        Some(path) => source::load(path, &config)?.fabrics,
        None => args.source.load_or_discover(config, "ibmon diff")?.fabrics,
    };
    let changes = baseline
        .compare(&Vec::from_iter(&new))
        .map_err(|problem| anyhow!("{}, {problem}", args.old.display()))?;
    if let Baseline::Fabrics(old) = &baseline
        && old.len() < new.len()
    {
        tracing::warn!(
            "{} holds {} of the {} fabrics; the rest are not compared",
            args.old.display(),
            old.len(),
            new.len()
        );
    }

    let fabrics = both_sides_with_topology_gaps(baseline, new);
    let is_complete = fabrics.iter().all(Fabric::is_complete);
    let value = json!({"schema": 1, "complete": is_complete, "changes": changes});
    let written = args.output.write(&value, |colour, out| {
        for change in &changes {
            let kind = change.kind.to_string().replace('_', " ");
            writeln!(out, "{kind:14} {}", change.summary)?;
        }
        writeln!(out, "{}", conclusion(changes.len(), &fabrics))?;
        for fabric in &fabrics {
            table::write_gaps(fabric, colour, out)?;
        }
        Ok(())
    });
    match written {
        // A reader of just the first line must not turn a change into exit 0.
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    if !args.output.is_table_on_stdout() {
        warn_of_gaps(&fabrics);
    }

    let code = if !changes.is_empty() {
        EXIT_DIFFERENT
    } else if args.gaps.outcome(&fabrics) == Outcome::Complete {
        EXIT_SAME
    } else {
        EXIT_TROUBLE
    };
    Ok(Outcome::Code(code))
}

/// The new fabrics and then the old, each with only those gaps that could hide a change.
fn both_sides_with_topology_gaps(baseline: Baseline, new: Vec<Fabric>) -> Vec<Fabric> {
    let mut fabrics = new;
    if let Baseline::Fabrics(old) = baseline {
        fabrics.extend(old);
    }
    for fabric in &mut fabrics {
        fabric
            .gaps
            .retain(|gap| !matches!(gap.what, GapKind::Counters | GapKind::SubnetManager));
    }
    fabrics
}

/// Such as `3 changes`, or `No change in what could be read`.
fn conclusion(change_count: usize, fabrics: &[Fabric]) -> String {
    let mut words = match change_count {
        0 => "No change".to_owned(),
        count => count_of(count, "change"),
    };
    if !fabrics.iter().all(Fabric::is_complete) {
        words.push_str(" in what could be read");
    }
    words
}
