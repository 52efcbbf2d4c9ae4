//! `ibmon diff`

use std::path::PathBuf;

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    source::{self, SourceOptions},
};
use crate::{
    analysis::Baseline,
    app::config::{Inputs, load_baseline},
    model::{Fabric, GapKind, count_of},
    output::format::table,
};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit codes: 0 the same, 1 different, 2 trouble, or no change seen but gaps."
)]
pub(super) struct Args {
    /// A saved fabric, or a CSV cabling plan: node, port, peer, peer port, and perhaps width and speed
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
    compare(global, args).map_err(|failure| match failure {
        Failure::Failed(error) => Failure::Usage(error),
        other => other,
    })
}

fn compare(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = args.source.config(global)?;
    let baseline = load_baseline(&args.old, &Inputs::name_map(&config)?.get())?;
    let mut fabrics = match &args.new {
        Some(path) => source::load(path, &config)?.fabrics,
        None => args.source.look(config, "ibmon diff")?.fabrics,
    };
    let changes = baseline
        .compare(&fabrics.iter().collect::<Vec<_>>())
        .map_err(|problem| anyhow!("{}, {problem}", args.old.display()))?;
    if let Baseline::Fabrics(old) = baseline {
        if old.len() < fabrics.len() {
            tracing::warn!(
                "{} holds {} of the {} fabrics; the rest are not compared",
                args.old.display(),
                old.len(),
                fabrics.len()
            );
        }
        fabrics.extend(old);
    }
    fabrics.iter_mut().for_each(|fabric| {
        fabric
            .gaps
            .retain(|gap| !matches!(gap.what, GapKind::Counters | GapKind::SubnetManager))
    });
    let is_complete = fabrics.iter().all(Fabric::is_complete);

    let written = args.output.write(
        &json!({"schema": 1, "complete": is_complete, "changes": changes}),
        |colour, out| {
            changes.iter().try_for_each(|change| {
                writeln!(
                    out,
                    "{:14} {}",
                    change.kind.as_str().replace('_', " "),
                    change.summary
                )
            })?;
            let caveat = if is_complete {
                ""
            } else {
                " in what could be read"
            };
            writeln!(
                out,
                "{}{caveat}",
                if changes.is_empty() {
                    "No change".to_owned()
                } else {
                    count_of(changes.len(), "change")
                }
            )?;
            fabrics
                .iter()
                .try_for_each(|fabric| table::write_gaps(fabric, colour, out))
        },
    );
    // A reader of just the first line must not turn a change into exit 0.
    if !matches!(written, Err(Failure::ClosedPipe)) {
        written?;
    }
    args.output
        .options
        .warn_of_gaps(&fabrics, !args.output.is_json());
    Ok(Outcome::Code(match args.gaps.outcome(&fabrics) {
        _ if !changes.is_empty() => 1,
        Outcome::Complete => 0,
        _ => 2,
    }))
}
