//! FabricMon's `fabricmon.yml`, read so that ibmon does what FabricMon did with it.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::{Spanned, UserMessageFormatter};

use super::{Config, CounterScope};
use crate::{
    input::{
        parse::{Problem, c_integer},
        values::{Interval, LogLevel, ServerUrl, Threshold},
    },
    mad::MKey,
    model::Secret,
    output::{format::InfluxSchema, writer::InfluxConfig},
};

#[derive(Deserialize)]
struct File {
    poll_interval: Option<Interval>,
    counter_reset_threshold: Option<Threshold>,
    /// Text, so that no parser's error quotes it.
    m_key: Option<Spanned<String>>,
    logging: Option<Logging>,
    topology: Option<Spanned<Topology>>,
    influxdb: Option<Vec<Spanned<Target>>>,
    /// FabricMon passes over keys that it does not know, so a working file may have some.
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Logging {
    log_level: Option<LogLevel>,
}

/// The same as ibmon's `[forcegraph]`.
#[derive(Deserialize)]
struct Topology {
    #[serde(default)]
    enabled: bool,
    output_dir: Option<String>,
}

/// One InfluxDB server.
#[derive(Deserialize)]
struct Target {
    url: ServerUrl,
    database: String,
    username: Option<String>,
    password: Option<String>,
    retention_policy: Option<String>,
    /// Zero means none to FabricMon, and the default here.
    timeout: Option<Spanned<String>>,
}

pub(super) fn parse(text: &str) -> Result<Config, Problem> {
    let file: Option<File> = serde_saphyr::from_str(text).map_err(|error| problem_of(&error))?;
    let mut config = Config::default();
    // FabricMon reads the counters of switches only.
    config.sweep.counters = CounterScope::Switches;
    let Some(file) = file else {
        return Ok(config);
    };

    for key in file.unknown.keys() {
        tracing::warn!("ignoring {key:?}, which is no key of a FabricMon config");
    }
    if let Some(interval) = file.poll_interval {
        config.sweep.interval = interval;
    }
    if let Some(threshold) = file.counter_reset_threshold {
        config.sweep.reset_threshold = threshold;
    }
    if let Some(level) = file.logging.and_then(|logging| logging.log_level) {
        config.log_level = level;
    }
    if let Some(key) = &file.m_key {
        config.mad.m_key = m_key(key)?;
    }
    if let Some(topology) = &file.topology
        && topology.value.enabled
    {
        config.forcegraph.dir = Some(output_dir(topology)?);
    }
    for target in file.influxdb.unwrap_or_default() {
        config.influxdb.push(influx_config(target.value)?);
    }
    Ok(config)
}

/// Leaves out the parser's snippet of the file, which may show a secret.
fn problem_of(error: &serde_saphyr::Error) -> Problem {
    let line = error.location().map_or(1, |place| place.line() as usize);
    let bare_error = error.without_snippet();
    let message = bare_error.render_with_formatter(&UserMessageFormatter);
    // The parser ends its message with the place, which a `Problem` puts in front.
    match message.split_once(" at line ") {
        Some((cause, _place)) => Problem::new(line, cause),
        None => Problem::new(line, message),
    }
}

fn problem_at<T>(place: &Spanned<T>, message: &str) -> Problem {
    Problem::new(place.referenced.line() as usize, message)
}

fn m_key(key: &Spanned<String>) -> Result<MKey, Problem> {
    c_integer(&key.value)
        .map(MKey::new)
        .ok_or_else(|| problem_at(key, "give `m_key` as 0x and up to 16 hex digits"))
}

fn output_dir(topology: &Spanned<Topology>) -> Result<PathBuf, Problem> {
    let dir = topology.value.output_dir.as_ref();
    dir.map(PathBuf::from)
        .ok_or_else(|| problem_at(topology, "`topology` is enabled, but has no `output_dir`"))
}

fn influx_config(target: Target) -> Result<InfluxConfig, Problem> {
    let default = InfluxConfig::default();
    let timeout = match &target.timeout {
        Some(text) if !matches!(text.value.as_str(), "0" | "0s") => {
            let timeout = text.value.parse();
            timeout.map_err(|hint: String| problem_at(text, &hint))?
        }
        _ => default.timeout,
    };
    Ok(InfluxConfig {
        url: Some(target.url),
        schema: InfluxSchema::Fabricmon,
        database: Some(target.database),
        retention_policy: target.retention_policy.filter(|name| !name.is_empty()),
        username: target.username.filter(|name| !name.is_empty()),
        password: target.password.map(Secret::new),
        timeout,
        ..default
    })
}
