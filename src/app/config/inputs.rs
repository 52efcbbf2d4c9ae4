//! The files that a config points to.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::{Config, MadConfig, ShardConfig};
use crate::{
    analysis::{check::Settings, plan::Shard},
    collect::MKeys,
    input::{
        files::{Watched, read_text},
        parse::{NameMap, Problem, parse_guid2mkey, parse_m_key, parse_neighbors, warn_of},
    },
};

const DEFAULT_NAME_MAPS: [&str; 2] = ["/etc/rdma/ib-node-name-map", "/etc/opensm/ib-node-name-map"];
/// A full subnet's name map or key file takes under 10 MiB.
pub(crate) const TABLE_LIMIT_MIB: u64 = 64;

/// What sweeping needs. Each is read again when its files change.
pub(crate) struct Inputs {
    pub names: Watched<NameMap>,
    pub keys: Watched<MKeys>,
    pub checks: Settings,
    pub shard: Option<Shard>,
}

impl Inputs {
    pub fn load(config: &Config) -> Result<Self> {
        let mad = config.mad.clone();
        let key_files = [&mad.m_key_file, &mad.guid2mkey, &mad.neighbors]
            .into_iter()
            .flatten()
            .cloned()
            .collect();
        let names = Self::name_map(config)?;
        Ok(Self {
            shard: load_shard(&config.shard)?,
            checks: config.check.settings(&names.get())?,
            names,
            keys: Watched::new(key_files, move || load_keys(&mad))?,
        })
    }

    /// The file that the names come from, if there is one.
    pub fn name_map_file(config: &Config) -> Option<PathBuf> {
        config.node_name_map.clone().or_else(|| {
            DEFAULT_NAME_MAPS
                .map(PathBuf::from)
                .into_iter()
                .find(|path| path.exists())
        })
    }

    pub fn name_map(config: &Config) -> Result<Watched<NameMap>> {
        let given = config.node_name_map.clone();
        let candidates = given.clone().map_or_else(
            || DEFAULT_NAME_MAPS.map(PathBuf::from).into(),
            |path| vec![path],
        );
        Watched::new(candidates.clone(), move || {
            match given
                .as_ref()
                .or(candidates.iter().find(|path| path.exists()))
            {
                Some(path) => read_table(path, NameMap::parse),
                None => Ok(NameMap::default()),
            }
        })
    }
}

fn read_table<T>(path: &Path, parse: fn(&str) -> (T, Vec<Problem>)) -> Result<T> {
    let (table, problems) = parse(&read_text(path, TABLE_LIMIT_MIB)?);
    warn_of(&problems, path.display());
    Ok(table)
}

fn load_shard(config: &ShardConfig) -> Result<Option<Shard>> {
    ensure!(
        config.plan.is_some() == config.sampler.is_some(),
        "give both a plan and a sampler, or neither"
    );
    let load = |(path, sampler): (&Path, &str)| {
        Shard::parse(&read_text(path, TABLE_LIMIT_MIB)?, sampler)
            .map_err(|error| error.context(path.display().to_string()))
    };
    config
        .plan
        .as_deref()
        .zip(config.sampler.as_deref())
        .map(load)
        .transpose()
}

fn load_keys(mad: &MadConfig) -> Result<MKeys> {
    let common = match &mad.m_key_file {
        Some(path) => parse_m_key(&read_text(path, 1)?)
            .map_err(|problem| anyhow!("{}, {problem}", path.display()))?,
        None => mad.m_key,
    };
    ensure!(
        mad.guid2mkey.is_some() == mad.neighbors.is_some(),
        "in [mad], give both `guid2mkey` and `neighbors`: a port's key is needed before it tells its GUID"
    );
    Ok(MKeys {
        common,
        by_port_guid: mad
            .guid2mkey
            .as_deref()
            .map(|path| read_table(path, parse_guid2mkey))
            .transpose()?
            .unwrap_or_default(),
        neighbors: mad
            .neighbors
            .as_deref()
            .map(|path| read_table(path, parse_neighbors))
            .transpose()?
            .unwrap_or_default(),
    })
}
