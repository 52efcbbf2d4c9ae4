//! `ibmon diff`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    source::{self, SourceOptions},
};
use crate::{
    analysis::{Change, diff, diff_with_plan},
    config::Config,
    files::read_saved,
    format::table,
    model::{Fabric, GapKind, count_of},
    parse::{PlannedLink, parse_cabling},
};

#[derive(Debug, clap::Args)]
#[command(after_help = "Exit codes: 0 the same, 1 different, 2 trouble, or no change seen but gaps.")]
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

/// How the cabling was, or should be.
pub(super) enum Baseline {
    Fabrics(Vec<Fabric>),
    Plan(PathBuf, Vec<PlannedLink>),
}

impl Baseline {
    pub fn load(path: &Path, config: &Config) -> Result<Self, Failure> {
        let text = read_saved(path)?;
        if let Some(saved) = source::parse(&text, path, config)? {
            return Ok(Self::Fabrics(saved.fabrics));
        }
        match parse_cabling(&text) {
            Some(Ok(plan)) if !plan.is_empty() => Ok(Self::Plan(path.into(), plan)),
            Some(Err(problem)) => Err(anyhow!("{}, {problem}", path.display()).into()),
            _ => Err(anyhow!(
                "{} is no saved fabric, and has no rows of node, port, peer and peer port",
                path.display()
            )
            .into()),
        }
    }

    pub fn compare(&self, new: &[&Fabric]) -> anyhow::Result<Vec<Change>> {
        let old = match self {
            Self::Plan(path, plan) => {
                return diff_with_plan(plan, new).map_err(|problem| anyhow!("{}, {problem}", path.display()));
            }
            Self::Fabrics(old) => old,
        };
        let changes = old.iter().flat_map(|old| {
            let likeness = |new: &&&Fabric| {
                let shared = old
                    .topology
                    .nodes()
                    .iter()
                    .filter(|node| node.is_switch() && new.topology.node(node.guid).is_some());
                (shared.count(), new.name == old.name, new.is_unreachable())
            };
            let nothing = Fabric::new(old.name.clone(), Default::default());
            let best = new
                .iter()
                .max_by_key(likeness)
                .filter(|best| likeness(best) != (0, false, false) || self.is_single() && new.len() == 1);
            diff(old, best.map_or(&nothing, |best| best))
        });
        Ok(changes.collect())
    }

    fn is_single(&self) -> bool {
        matches!(self, Self::Fabrics(fabrics) if fabrics.len() == 1)
    }
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    compare(global, args).map_err(|failure| match failure {
        Failure::Failed(error) => Failure::Usage(error),
        other => other,
    })
}

fn compare(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = args.source.config(global)?;
    let baseline = Baseline::load(&args.old, &config)?;
    let mut fabrics = match &args.new {
        Some(path) => source::load(path, &config)?.fabrics,
        None => args.source.look(config, "ibmon diff")?.fabrics,
    };
    let changes = baseline.compare(&fabrics.iter().collect::<Vec<_>>())?;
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
        fabric.gaps.retain(|gap| !matches!(gap.what, GapKind::Counters | GapKind::SubnetManager))
    });
    let is_complete = fabrics.iter().all(Fabric::is_complete);

    args.output.write(
        &json!({"schema": 1, "complete": is_complete, "changes": changes}),
        |colour, out| {
            changes.iter().try_for_each(|change| {
                writeln!(out, "{:14} {}", change.kind.as_str().replace('_', " "), change.summary)
            })?;
            let caveat = if is_complete { "" } else { " in what could be read" };
            writeln!(
                out,
                "{}{caveat}",
                if changes.is_empty() { "No change".to_owned() } else { count_of(changes.len(), "change") }
            )?;
            fabrics.iter().try_for_each(|fabric| table::write_gaps(fabric, colour, out))
        },
    )?;
    args.output.options.warn_of_gaps(&fabrics, !args.output.is_json());
    Ok(Outcome::Code(match args.gaps.outcome(&fabrics) {
        _ if !changes.is_empty() => 1,
        Outcome::Complete => 0,
        _ => 2,
    }))
}
