//! The files that a config points to.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Config, MadConfig, PhyConfig, ShardConfig};
use crate::{
    collect::MKeys,
    input::{
        files::{Watched, read_text},
        parse::{NameMap, Parsed, parse_m_key, parse_neighbor_guids, parse_port_keys, warn_of},
    },
    judge::{Input, Settings},
    mad::MKey,
    model::{SilenceRule, Time},
    tools::plan::Shard,
};

/// Where a node name map is looked for if the config names none. The first that exists is used.
const DEFAULT_NAME_MAPS: [&str; 2] = ["/etc/rdma/ib-node-name-map", "/etc/opensm/ib-node-name-map"];
/// A full subnet's name map or key file takes under 10 MiB.
pub(crate) const TABLE_LIMIT_MIB: u64 = 64;
const M_KEY_FILE_LIMIT_MIB: u64 = 1;

/// What sweeping needs. Whatever is `Watched` is read again when its files change.
pub(crate) struct Inputs {
    pub names: Watched<NameMap>,
    pub keys: Watched<MKeys>,
    /// Those of each fabric that has settings of its own.
    pub own_keys: BTreeMap<String, Arc<Watched<MKeys>>>,
    pub checks: Checks,
    pub shard: Option<Shard>,
}

/// The limits, plans and silences that each fabric is judged by.
#[derive(Clone)]
pub(crate) struct Checks {
    common: Arc<Settings>,
    own: BTreeMap<String, Arc<Settings>>,
}

impl Checks {
    pub fn load(config: &Config, names: &NameMap, input: Input) -> Result<Self> {
        let load = |config: &Config| {
            anyhow::Ok(Arc::new(Settings {
                input,
                ..config.check_settings(names)?
            }))
        };
        let mut own = BTreeMap::new();
        for name in config.fabrics_apart() {
            own.insert(name.to_owned(), load(&config.of_fabric(name))?);
        }
        let common = load(config)?;
        Ok(Self { common, own })
    }

    /// For fabrics that were read once, at some earlier time.
    pub fn for_saved(config: &Config, names: &NameMap) -> Result<Self> {
        let read_at = Time::new(SystemTime::now());
        Self::load(config, names, Input::File { read_at })
    }

    /// Only before the settings are shared.
    pub fn with_silences(mut self, more: &[SilenceRule]) -> Self {
        let all = self.own.values_mut().chain([&mut self.common]);
        for settings in all.filter_map(Arc::get_mut) {
            settings.silences.extend_from_slice(more);
        }
        self
    }

    pub fn of(&self, fabric: &str) -> &Arc<Settings> {
        self.own.get(fabric).unwrap_or(&self.common)
    }
}

impl Inputs {
    pub fn load(config: &Config) -> Result<Self> {
        let names = Self::name_map(config)?;
        let shard = load_shard(&config.shard)?;
        let checks = Checks::load(config, &names.get(), Input::Live)?;
        let mut own_keys = BTreeMap::new();
        for name in config.fabrics_apart() {
            let Config { mad, phy, .. } = config.of_fabric(name);
            own_keys.insert(name.to_owned(), Arc::new(watch_keys(mad, phy)?));
        }
        let keys = watch_keys(config.mad.clone(), config.phy.clone())?;
        Ok(Self {
            names,
            keys,
            own_keys,
            checks,
            shard,
        })
    }

    /// The file that the names come from, if there is one.
    pub fn name_map_file(config: &Config) -> Option<PathBuf> {
        config.node_name_map.clone().or_else(default_name_map)
    }

    /// A map that the config names must exist. A default one may appear later.
    pub fn name_map(config: &Config) -> Result<Watched<NameMap>> {
        match config.node_name_map.clone() {
            Some(path) => Watched::new(vec![path.clone()], move || read_name_map(&path)),
            None => {
                let candidates = DEFAULT_NAME_MAPS.map(PathBuf::from);
                Watched::new(candidates.into(), || match default_name_map() {
                    Some(path) => read_name_map(&path),
                    None => Ok(NameMap::default()),
                })
            }
        }
    }
}

fn default_name_map() -> Option<PathBuf> {
    let mut candidates = DEFAULT_NAME_MAPS.into_iter().map(PathBuf::from);
    candidates.find(|path| path.exists())
}

fn read_name_map(path: &Path) -> Result<NameMap> {
    read_table(path, NameMap::from_text)
}

/// A line that cannot be parsed is warned of, and does not spoil the rest.
fn read_table<T>(path: &Path, parse: fn(&str) -> Parsed<T>) -> Result<T> {
    let parsed = parse(&read_text(path, TABLE_LIMIT_MIB)?);
    warn_of(&parsed.problems, path.display());
    Ok(parsed.value)
}

fn load_shard(config: &ShardConfig) -> Result<Option<Shard>> {
    match (&config.plan, &config.sampler) {
        (Some(path), Some(sampler)) => {
            let text = read_text(path, TABLE_LIMIT_MIB)?;
            let shard = Shard::parse(&text, sampler).with_context(|| path.display().to_string())?;
            Ok(Some(shard))
        }
        (None, None) => Ok(None),
        _ => bail!("give both a plan and a sampler, or neither"),
    }
}

fn watch_keys(mad: MadConfig, mut phy: PhyConfig) -> Result<Watched<MKeys>> {
    if !phy.enabled {
        phy = PhyConfig::default();
    }
    let given = [
        &mad.m_key_file,
        &mad.guid2mkey,
        &mad.neighbors,
        &phy.vs_key_file,
        &phy.guid2vskey,
    ];
    let files = given.into_iter().flatten().cloned().collect();
    Watched::new(files, move || load_keys(&mad, &phy))
}

fn load_keys(mad: &MadConfig, phy: &PhyConfig) -> Result<MKeys> {
    let common = match &mad.m_key_file {
        Some(path) => read_m_key(path)?,
        None => mad.m_key,
    };
    ensure!(
        mad.guid2mkey.is_some() == mad.neighbors.is_some(),
        "in [mad], give both `guid2mkey` and `neighbors`: \
         a port's key is needed before it tells its GUID"
    );
    let by_port_guid = match &mad.guid2mkey {
        Some(path) => read_table(path, parse_port_keys)?,
        None => Default::default(),
    };
    let neighbors = match &mad.neighbors {
        Some(path) => read_table(path, parse_neighbor_guids)?,
        None => Default::default(),
    };
    let common_vs_key = phy.vs_key_file.as_deref().map(read_m_key).transpose()?;
    let vs_keys = match &phy.guid2vskey {
        Some(path) => read_table(path, parse_port_keys)?,
        None => Default::default(),
    };
    Ok(MKeys {
        common_vs_key: common_vs_key.unwrap_or_default(),
        vs_keys,
        common,
        by_port_guid,
        neighbors,
    })
}

fn read_m_key(path: &Path) -> Result<MKey> {
    let text = read_text(path, M_KEY_FILE_LIMIT_MIB)?;
    parse_m_key(&text).map_err(|problem| anyhow!("{}, {problem}", path.display()))
}
