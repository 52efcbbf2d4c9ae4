//! Where a command gets its fabrics: from the adapters, or from a file.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};

use super::{
    Failure,
    options::{FabricOptions, GlobalOptions, context},
    progress::with_progress,
};
use crate::{
    app::{
        config::{Config, Inputs},
        pipeline::{Context, Subnets},
    },
    input::{
        files::{read_saved, words_on_bad_bytes},
        parse::{Dialect, Saved, load_saved},
    },
    model::{
        Fabric, PortId, fold_host_list,
        plant::{Directory, SelectError, Selection, only_fabric},
        printable,
    },
    output::format::host_name,
};

#[derive(Debug, clap::Args)]
pub(super) struct SourceOptions {
    /// Work from a snapshot, the output of ibnetdiscover or iblinkinfo, a .lst or .db_csv file, or
    /// an Omni-Path map; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "Fabric")]
    #[arg(conflicts_with_all = ["ca", "port", "state_dir"])]
    pub from: Option<PathBuf>,
    #[command(flatten)]
    pub live: FabricOptions,
}

impl SourceOptions {
    pub fn config(&self, global: &GlobalOptions) -> Result<Config, Failure> {
        let mut config = global.load_config()?;
        self.live.apply(&mut config);
        Ok(config)
    }

    pub fn context(&self, config: Config, role: &'static str) -> Result<Context, Failure> {
        context(config, self.live.state_dir.as_deref(), role)
    }

    /// What the file of `--from` holds, if one was given.
    pub fn saved(&self, config: &Config) -> Result<Option<Saved>, Failure> {
        match &self.from {
            Some(path) => Ok(Some(load(path, config)?)),
            None => Ok(None),
        }
    }

    /// The topology and subnet managers. A snapshot keeps its counters.
    pub fn load_or_discover(&self, config: Config, role: &'static str) -> Result<Saved, Failure> {
        match self.saved(&config)? {
            Some(saved) => Ok(saved),
            None => discover(&self.context(config, role)?),
        }
    }
}

/// The live fabrics, in the form that a file's would have.
pub(super) fn discover(context: &Context) -> Result<Saved, Failure> {
    discover_with(context, Subnets::describe)
}

pub(super) fn discover_with(
    context: &Context,
    look: fn(&mut Subnets) -> Vec<Fabric>,
) -> Result<Saved, Failure> {
    let fabrics = with_progress(context, |mut subnets| Ok(look(&mut subnets)))?;
    Ok(Saved {
        dialect: Dialect::Snapshot,
        host: host_name(),
        fabrics,
        order: Vec::new(),
        problems: Vec::new(),
    })
}

/// Refuses a snapshot that holds only part of its fabric.
pub(super) fn load(path: &Path, config: &Config) -> Result<Saved, Failure> {
    Ok(load_whole_or_part(path, config)?.whole(path)?)
}

pub(super) fn load_whole_or_part(path: &Path, config: &Config) -> Result<Saved, Failure> {
    let content = read_saved(path)?;
    let names = Inputs::name_map(config).map_err(Failure::Usage)?.get();
    let Some(mut saved) = load_saved(&content, path, &names)? else {
        if let Some(words) = words_on_bad_bytes(&content) {
            return Err(anyhow!("{} is no saved fabric: {words}", path.display()).into());
        }
        let known = "an ibmon snapshot, the output of ibnetdiscover or iblinkinfo, a .lst or \
                     .db_csv file, or an Omni-Path map";
        return Err(anyhow!("{} is no saved fabric; give {known}", path.display()).into());
    };
    // Another tool's file does not say which fabric it is of.
    if let ([fabric], Some(name)) = (&mut saved.fabrics[..], &config.only_fabric)
        && fabric.sources.is_empty()
    {
        fabric.name.clone_from(name);
    }
    saved.fabrics = only_fabric(saved.fabrics, config.only_fabric.as_deref(), |it| &it.name)
        .map_err(|error| Failure::Usage(error.into()))?;
    Ok(saved)
}

/// The ports that the user's words mean, in each fabric.
pub(super) fn choose(
    fabrics: &[Fabric],
    words: &[String],
) -> Result<Vec<BTreeSet<PortId>>, Failure> {
    let selection = select(fabrics, words)?;
    warn_of_unknown(&selection.unknown);
    let mut ports = Vec::new();
    for (fabric, chosen) in fabrics.iter().zip(&selection.of_fabric) {
        ports.push(chosen.ports_in_reach(fabric));
    }
    Ok(ports)
}

pub(super) fn warn_of_unknown(names: &[String]) {
    if !names.is_empty() {
        let list = fold_host_list(names.iter().map(String::as_str));
        tracing::warn!(
            "found no {}; the answer is about the others",
            printable(&list)
        );
    }
}

/// What the words mean on each fabric, among the nodes that are there and those remembered.
pub(super) fn select<'a>(
    fabrics: impl IntoIterator<Item = &'a Fabric> + Clone,
    words: &[String],
) -> Result<Selection, Failure> {
    let selected = Directory::of(fabrics.clone()).select(words);
    selected.map_err(|error| failure_to_select(error, fabrics))
}

/// Adds why a name may not be known on those fabrics.
pub(super) fn failure_to_select<'a>(
    error: SelectError,
    fabrics: impl IntoIterator<Item = &'a Fabric> + Clone,
) -> Failure {
    // A node that was not found may be there all the same, so that is no mistake in usage.
    if let SelectError::NoSuchNode { .. } = error
        && let Some(gap) = fabrics
            .clone()
            .into_iter()
            .flat_map(Fabric::gap_groups)
            .next()
    {
        return Failure::Failed(anyhow!(
            "{error} (or it is behind a gap: could not read {}: {})",
            gap.subject,
            gap.error
        ));
    }
    let has_no_memory =
        |fabric: &Fabric| !fabric.sources.is_empty() && fabric.missing_nodes().is_empty();
    if matches!(error, SelectError::NoSuchNode { .. }) && fabrics.into_iter().any(has_no_memory) {
        let note = "one that is gone answers only if a daemon or --state-dir has seen it";
        return Failure::Usage(anyhow!("{error} ({note})"));
    }
    Failure::Usage(error.into())
}
