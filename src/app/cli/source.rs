//! Where a command gets its fabrics: from the adapters, or from a file.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};

use super::{
    Failure,
    options::{FabricOptions, GlobalOptions, context},
    progress::on_subnets,
};
use crate::{
    analysis::choose_ports,
    app::{
        config::{Config, Inputs},
        pipeline::Context,
    },
    input::{
        files::read_saved,
        parse::{Dialect, Saved, load_saved},
    },
    model::{Fabric, PortId},
    output::format::host_name,
};

#[derive(Debug, clap::Args)]
pub(super) struct SourceOptions {
    /// Work from a snapshot, an ibnetdiscover dump or -p listing, or an Omni-Path map; - is stdin
    #[arg(long, value_name = "FILE", help_heading = "Fabric", conflicts_with_all = ["ca", "port", "state_dir"])]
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

    pub fn saved(&self, config: &Config) -> Result<Option<Saved>, Failure> {
        self.from
            .as_deref()
            .map(|path| load(path, config))
            .transpose()
    }

    /// The topology and subnet managers. A snapshot keeps its counters.
    pub fn look(&self, config: Config, role: &'static str) -> Result<Saved, Failure> {
        self.saved(&config)?
            .map_or_else(|| discover(&self.context(config, role)?), Ok)
    }
}

pub(super) fn discover(context: &Context) -> Result<Saved, Failure> {
    let (_, fabrics) = on_subnets(context, |subnets| {
        Ok(subnets.each(|_, monitor| monitor.describe()))
    })?;
    Ok(Saved {
        dialect: Dialect::Snapshot,
        host: host_name(),
        fabrics,
        order: Vec::new(),
        problems: Vec::new(),
    })
}

pub(super) fn load(path: &Path, config: &Config) -> Result<Saved, Failure> {
    Ok(load_whole_or_part(path, config)?.whole(path)?)
}

pub(super) fn load_whole_or_part(path: &Path, config: &Config) -> Result<Saved, Failure> {
    let known = "an ibmon snapshot, ibnetdiscover's output, its -p listing or an Omni-Path map";
    load_saved(
        &read_saved(path)?,
        path,
        &Inputs::name_map(config).map_err(Failure::Usage)?.get(),
    )?
    .ok_or_else(|| anyhow!("{} is no saved fabric; give {known}", path.display()).into())
}

/// The ports that the user's words mean, in each fabric.
pub(super) fn choose(
    fabrics: &[Fabric],
    words: &[String],
) -> Result<Vec<BTreeSet<PortId>>, Failure> {
    let topologies: Vec<_> = fabrics
        .iter()
        .map(|fabric| (fabric.name(), &*fabric.topology))
        .collect();
    choose_ports(&topologies, words).map_err(|message| {
        match fabrics.iter().flat_map(Fabric::describe_gaps).next() {
            Some((subject, error)) if message.starts_with("found no") => Failure::Failed(anyhow!(
                "{message} (or it is behind a gap: could not read {subject}: {error})"
            )),
            _ => Failure::Usage(anyhow!(message)),
        }
    })
}
