//! Reading a config file. Errors name a line but never quote it, since it may hold a secret.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use super::{Config, fabricmon};
use crate::{
    input::{files::read_text, parse::Problem},
    model::printable,
};

pub(crate) const DEFAULT_FILE: &str = "/etc/ibmon/ibmon.toml";
pub(crate) const DEFAULT_TEXT: &str = include_str!("../../../packaging/ibmon.toml");
const LIMIT_MIB: u64 = 1;

pub(crate) fn load(path: &Path) -> Result<Config> {
    let text = read_text(path, LIMIT_MIB)?;
    let is_yaml = path.extension().is_some_and(|extension| {
        ["yml", "yaml"]
            .iter()
            .any(|yaml| extension.eq_ignore_ascii_case(yaml))
    });
    let config = if is_yaml {
        fabricmon::parse(&text)
    } else {
        parse(&text, path.parent().unwrap_or(path))
    };
    config.map_err(|problem| anyhow!("{}, {}", path.display(), printable(&problem.to_string())))
}

/// Where the sections that are checked as a whole begin.
#[derive(Deserialize)]
struct Places {
    http: Option<Spanned<IgnoredAny>>,
    #[serde(default)]
    influxdb: Vec<Spanned<IgnoredAny>>,
}

pub(super) fn parse(text: &str, directory: &Path) -> Result<Config, Problem> {
    let problem = |offset: usize, message: String| {
        Problem::new(
            text.bytes()
                .take(offset)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1,
            message,
        )
    };
    let from_toml = |error: toml::de::Error| {
        problem(
            error.span().map_or(0, |span| span.start),
            suggest(error.message()),
        )
    };
    let mut config: Config = toml::from_str(text).map_err(from_toml)?;
    let places: Places = toml::from_str(text).map_err(from_toml)?;
    if let Some(place) = places.http {
        config
            .http
            .check()
            .map_err(|message| problem(place.span().start, format!("in [http], {message}")))?;
    }
    for (target, place) in config.influxdb.iter().zip(places.influxdb) {
        target.check().map_err(|message| {
            problem(place.span().start, format!("in [[influxdb]], {message}"))
        })?;
    }
    paths(&mut config).for_each(|path| *path = directory.join(&path));
    Ok(config)
}

fn paths(config: &mut Config) -> impl Iterator<Item = &mut PathBuf> {
    let Config {
        node_name_map,
        mad,
        state,
        check,
        shard,
        http,
        snapshots,
        forcegraph,
        influxdb,
        ..
    } = config;
    [
        node_name_map,
        &mut mad.m_key_file,
        &mut mad.guid2mkey,
        &mut mad.neighbors,
        &mut state.dir,
    ]
    .into_iter()
    .chain([
        &mut http.tls_cert_file,
        &mut http.tls_key_file,
        &mut http.password_file,
        &mut http.token_file,
    ])
    .chain([
        &mut snapshots.dir,
        &mut forcegraph.dir,
        &mut check.threshold_file,
        &mut check.expect,
        &mut shard.plan,
    ])
    .chain(influxdb.iter_mut().flat_map(|target| {
        [
            &mut target.password_file,
            &mut target.token_file,
            &mut target.ca_file,
        ]
    }))
    .flatten()
}

/// Each key of the default config, with its section.
fn documented_keys() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut section = "the top of the file";
    DEFAULT_TEXT.lines().filter_map(move |line| {
        let line = line.strip_prefix('#').unwrap_or(line);
        if line.starts_with('[') {
            section = line;
        }
        Some((
            line.split_once(" = ")
                .filter(|(key, _)| !key.contains(' '))?
                .0,
            section,
        ))
    })
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into advice.
fn suggest(message: &str) -> String {
    // serde would quote the value.
    if let Some((_, expected)) = message
        .rsplit_once(", expected ")
        .filter(|_| message.starts_with("invalid "))
    {
        return format!("expected {expected}");
    }
    let kind = [("unknown field ", "key"), ("unknown variant ", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    let mut quoted = message.split('`').skip(1).step_by(2);
    let (Some((_, kind)), Some(wrong)) = (kind, quoted.next()) else {
        return message.to_owned();
    };
    let homes: Vec<_> = documented_keys()
        .filter(|&(key, _)| key == wrong)
        .map(|(_, section)| section)
        .collect();
    let likeness = |valid: &&str| strsim::jaro_winkler(&wrong.to_lowercase(), valid);
    let advice = match quoted
        .clone()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        _ if kind == "key" && !homes.is_empty() => {
            format!("it belongs under {}", homes.join(" or "))
        }
        Some(nearest) if likeness(&nearest) > 0.75 => format!("did you mean `{nearest}`?"),
        nearest => format!(
            "the nearest is `{}`, of: {}",
            nearest.unwrap_or_default(),
            quoted.collect::<Vec<_>>().join(", ")
        ),
    };
    format!("unknown {kind} `{wrong}`; {advice}")
}
