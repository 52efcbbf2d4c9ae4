//! Reading a config file. Errors name a line but never quote it, since it may hold a secret.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use toml::Spanned;

use super::{Config, advice::reword, fabricmon, fabrics};
use crate::{
    input::{files::read_text, jobs::JobSource, parse::Problem},
    model::printable,
};

const LIMIT_MIB: u64 = 1;

/// Reads ibmon's own TOML, or FabricMon's YAML if the file's name says so.
pub(crate) fn load(path: &Path) -> Result<Config> {
    let text = read_text(path, LIMIT_MIB)?;
    let config = if is_yaml(path) {
        fabricmon::parse(&text)
    } else {
        parse(&text, path.parent().unwrap_or(path))
    };
    config.map_err(|problem| anyhow!("{}, {}", path.display(), printable(&problem.to_string())))
}

fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yml") || extension.eq_ignore_ascii_case("yaml")
}

/// Relative paths in the text start at `directory`.
pub(super) fn parse(text: &str, directory: &Path) -> Result<Config, Problem> {
    let mut config: Config = from_toml(text)?;
    check_sections(&config, text)?;
    for (name, file) in fabrics::overridden(from_toml(text)?) {
        let own = file
            .try_into()
            .map_err(|error: toml::de::Error| Problem::new(1, reword(error.message())))?;
        config.own.insert(name, own);
    }
    config
        .on_every_fabric(|config| paths_in(config).for_each(|path| *path = directory.join(&path)));
    if let Some(JobSource::File(path)) = &mut config.jobs.source {
        *path = directory.join(&path);
    }
    Ok(config)
}

fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    toml::from_str(text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        Problem::new(line_at(text, offset), reword(error.message()))
    })
}

/// The number, from 1, of the line that holds that byte.
fn line_at(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|&byte| byte == b'\n').count() + 1
}

/// Where the sections that are checked as a whole begin.
#[derive(Deserialize)]
struct Places {
    http: Option<Spanned<IgnoredAny>>,
    #[serde(default)]
    influxdb: Vec<Spanned<IgnoredAny>>,
}

/// Checks the sections whose keys must agree with each other.
fn check_sections(config: &Config, text: &str) -> Result<(), Problem> {
    let places: Places = from_toml(text)?;
    if let Some(place) = places.http
        && let Err(error) = config.http.check()
    {
        let line = line_at(text, place.span().start);
        return Err(Problem::new(line, format!("in [http], {error}")));
    }
    for (target, place) in config.influxdb.iter().zip(places.influxdb) {
        if let Err(error) = target.check() {
            let line = line_at(text, place.span().start);
            return Err(Problem::new(line, format!("in [[influxdb]], {error}")));
        }
    }
    Ok(())
}

/// Every path that the config gives.
fn paths_in(config: &mut Config) -> impl Iterator<Item = &mut PathBuf> {
    let mut paths = vec![
        &mut config.node_name_map,
        &mut config.mad.m_key_file,
        &mut config.mad.guid2mkey,
        &mut config.mad.neighbors,
        &mut config.phy.vs_key_file,
        &mut config.phy.guid2vskey,
        &mut config.state.dir,
        &mut config.check.threshold_file,
        &mut config.check.expect,
        &mut config.shard.plan,
        &mut config.http.tls_cert_file,
        &mut config.http.tls_key_file,
        &mut config.http.password_file,
        &mut config.http.token_file,
        &mut config.http.operator_token_file,
        &mut config.snapshots.dir,
        &mut config.forcegraph.dir,
    ];
    for target in &mut config.influxdb {
        paths.push(&mut target.password_file);
        paths.push(&mut target.token_file);
        paths.push(&mut target.ca_file);
    }
    paths.into_iter().flatten()
}
