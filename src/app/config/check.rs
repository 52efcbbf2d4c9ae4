//! The `[check]` section, and the files that it names.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Deserializer, de};

use crate::input::values::{Bounded, Interval, Retention};
use crate::{
    analysis::{
        Baseline,
        check::{NAMES, Settings, SilenceRule},
    },
    input::{
        files::{read_saved, read_text},
        parse::{NameMap, load_saved, parse_cabling, parse_thresholds},
    },
    model::{Silence, printable},
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckConfig {
    pub window: Interval,
    pub error_window: Interval,
    #[serde(deserialize_with = "bit_error_rate")]
    pub bit_error_rate: f64,
    pub flaps_per_hour: Bounded<1, 100_000>,
    pub discards: Bounded<1, { u32::MAX }>,
    pub stalled_percent: Bounded<1, 100>,
    pub utilization_percent: Bounded<1, 100>,
    pub host_grace: Retention,
    pub sm_stalled_after: Retention,
    pub threshold_file: Option<PathBuf>,
    pub expect: Option<PathBuf>,
    pub silence: Vec<SilenceConfig>,
}

impl Default for CheckConfig {
    fn default() -> Self {
        Self {
            window: Interval(Duration::from_secs(5)),
            error_window: Interval(Duration::from_secs(300)),
            bit_error_rate: 1e-12,
            flaps_per_hour: Bounded(4),
            discards: Bounded(10),
            stalled_percent: Bounded(25),
            utilization_percent: Bounded(90),
            host_grace: Retention(Duration::from_secs(900)),
            sm_stalled_after: Retention(Duration::from_secs(60)),
            threshold_file: None,
            expect: None,
            silence: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SilenceConfig {
    #[serde(deserialize_with = "finding_id")]
    id: String,
    reason: String,
    #[serde(deserialize_with = "expiry")]
    until: Timestamp,
}

fn bit_error_rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Some(f64::deserialize(deserializer)?)
        .filter(|rate| (1e-18..1e-3).contains(rate))
        .ok_or_else(|| de::Error::custom("give a rate such as 1e-12"))
}

fn finding_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let id = String::deserialize(deserializer)?;
    match id.split_once('/') {
        None if NAMES.contains(&id.as_str()) => Ok(id + "/*"),
        Some((check, _)) if NAMES.contains(&check) => Ok(id),
        _ => Err(de::Error::custom(
            "give an id that `ibmon check` prints, or the name of a check",
        )),
    }
}

/// A TOML date or a string. With no zone it is local time, and a bare date is the start of that day.
fn expiry<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other
            .as_datetime()
            .map(ToString::to_string)
            .unwrap_or_default(),
    };
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>()?);
    text.parse()
        .or_else(|_: jiff::Error| local())
        .map_err(|_| de::Error::custom("give a date such as 2027-01-31"))
}

pub(crate) fn load_baseline(path: &Path, names: &NameMap) -> Result<Baseline> {
    let text = read_saved(path)?;
    if let Some(saved) = load_saved(&text, path, names)? {
        return Ok(Baseline::Fabrics(saved.whole(path)?.fabrics));
    }
    match parse_cabling(&text) {
        Some(Ok(plan)) if !plan.is_empty() => Ok(Baseline::Plan(plan)),
        Some(Err(problem)) => bail!("{}, {problem}", path.display()),
        _ => {
            bail!(
                "{} is no saved fabric, and has no rows of node, port, peer and peer port",
                path.display()
            )
        }
    }
}

impl CheckConfig {
    pub fn settings(&self, names: &NameMap) -> Result<Settings> {
        let thresholds = |path: &Path| {
            parse_thresholds(&read_text(path, 1)?)
                .map_err(|problem| anyhow!("{}, {problem}", path.display()))
        };
        let rule = |SilenceConfig { id, reason, until }: &SilenceConfig| SilenceRule {
            id: id.clone(),
            silence: Silence {
                reason: printable(reason),
                until: *until,
            },
        };
        Ok(Settings {
            is_live: true,
            error_window: self.error_window.0,
            bit_error_rate: self.bit_error_rate,
            flaps_per_hour: self.flaps_per_hour.0,
            discards: self.discards.0,
            stalled: f64::from(self.stalled_percent.0) / 100.0,
            utilization: f64::from(self.utilization_percent.0) / 100.0,
            host_grace: self.host_grace.0,
            sm_stalled_after: self.sm_stalled_after.0,
            thresholds: self
                .threshold_file
                .as_deref()
                .map(thresholds)
                .transpose()?
                .unwrap_or_default(),
            expected: self
                .expect
                .as_deref()
                .map(|path| load_baseline(path, names))
                .transpose()?,
            silences: self.silence.iter().map(rule).collect(),
        })
    }
}
