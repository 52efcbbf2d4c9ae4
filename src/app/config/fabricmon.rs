//! FabricMon's `fabricmon.yml`, read so that ibmon does what FabricMon did with it.

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::{Config, CounterScope, InfluxConfig, Interval, LogLevel};
use crate::input::values::ServerUrl;
use crate::{
    input::{
        parse::{Problem, c_integer},
        values::Threshold,
    },
    mad::MKey,
    model::Secret,
    output::format::InfluxSchema,
};

/// FabricMon passes over keys that it does not know, so a working file may have some.
#[derive(Deserialize)]
struct File {
    poll_interval: Option<Interval>,
    counter_reset_threshold: Option<Threshold>,
    /// Text, so that no parser's error quotes it.
    m_key: Option<Spanned<String>>,
    logging: Option<Logging>,
    topology: Option<Spanned<Topology>>,
    influxdb: Option<Vec<Spanned<Target>>>,
    #[serde(flatten)]
    unknown: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Logging {
    log_level: Option<LogLevel>,
}

#[derive(Deserialize)]
struct Topology {
    #[serde(default)]
    enabled: bool,
    output_dir: Option<String>,
}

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

fn problem_at<T>(place: &Spanned<T>, message: &str) -> Problem {
    Problem::new(place.referenced.line() as usize, message)
}

pub(super) fn parse(text: &str) -> Result<Config, Problem> {
    let file: Option<File> = serde_saphyr::from_str(text).map_err(|error| {
        let message = error
            .without_snippet()
            .render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = message
            .split_once(" at line ")
            .map_or(message.as_str(), |(cause, _)| cause);
        Problem::new(
            error.location().map_or(1, |place| place.line() as usize),
            cause,
        )
    })?;
    let mut config = Config::default();
    config.sweep.counters = CounterScope::Switches;
    let Some(file) = file else { return Ok(config) };

    for key in file.unknown.keys() {
        tracing::warn!("ignoring {key:?}, which is no key of a FabricMon config");
    }
    config.sweep.interval = file.poll_interval.unwrap_or(config.sweep.interval);
    config.sweep.reset_threshold = file.counter_reset_threshold.unwrap_or_default();
    config.log_level = file
        .logging
        .and_then(|logging| logging.log_level)
        .unwrap_or_default();
    if let Some(key) = file.m_key {
        let number = c_integer(&key.value)
            .ok_or_else(|| problem_at(&key, "give `m_key` as 0x and up to 16 hex digits"))?;
        config.mad.m_key = MKey::new(number);
    }
    if let Some(topology) = file.topology.filter(|topology| topology.value.enabled) {
        let missing = problem_at(&topology, "`topology` is enabled, but has no `output_dir`");
        config.forcegraph.dir = Some(topology.value.output_dir.ok_or(missing)?.into());
    }
    for Spanned { value: target, .. } in file.influxdb.unwrap_or_default() {
        let default = InfluxConfig::default();
        let timeout = target
            .timeout
            .filter(|text| !["0", "0s"].contains(&text.value.as_str()));
        let timeout = timeout
            .map(|text| {
                text.value
                    .parse()
                    .map_err(|hint: String| problem_at(&text, &hint))
            })
            .transpose()?;
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        config.influxdb.push(InfluxConfig {
            url: Some(target.url),
            schema: InfluxSchema::Fabricmon,
            database: Some(target.database),
            retention_policy: given(target.retention_policy),
            username: given(target.username),
            password: target.password.map(Secret::new),
            timeout: timeout.unwrap_or(default.timeout),
            ..default
        });
    }
    Ok(config)
}
