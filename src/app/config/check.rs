//! The `[check]` section, and the files that it names.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Deserializer, de};

use crate::{
    input::{
        files::{decode, read_saved_bytes, read_text, words_on_bad_bytes},
        parse::{
            NameMap, is_workbook, load_saved, parse_cabling, parse_thresholds, parse_workbook,
        },
        values::{Bounded, Interval, Retention},
    },
    judge::{Input, PhyLimits, Settings},
    model::{CheckKind, Counts, Silence, SilenceRule, audit::Policy, printable},
    tools::Baseline,
};

const BIT_ERROR_RATES: Range<f64> = 1e-18..1e-3;
const THRESHOLD_FILE_LIMIT_MIB: u64 = 1;

/// `Settings` says what each limit means.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CheckConfig {
    /// The time between the two readings of `ibmon check`, where no state holds an earlier one.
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
    /// A cabling plan or a saved fabric.
    pub expect: Option<PathBuf>,
    pub silence: Vec<SilenceConfig>,
}

impl Default for CheckConfig {
    fn default() -> Self {
        Self {
            window: Interval(Duration::from_secs(5)),
            error_window: Interval(Duration::from_mins(5)),
            bit_error_rate: 1e-12,
            flaps_per_hour: Bounded(4),
            discards: Bounded(10),
            stalled_percent: Bounded(25),
            utilization_percent: Bounded(90),
            host_grace: Retention(Duration::from_mins(15)),
            sm_stalled_after: Retention(Duration::from_mins(1)),
            threshold_file: None,
            expect: None,
            silence: Vec::new(),
        }
    }
}

impl CheckConfig {
    /// Reads the files that the section names. The settings are those for a live fabric.
    pub(super) fn settings(
        &self,
        names: &NameMap,
        phy: PhyLimits,
        clean_for: Duration,
        policy: Option<Policy>,
    ) -> Result<Settings> {
        let thresholds = self.thresholds()?;
        let expected = match &self.expect {
            Some(path) => Some(load_baseline(path, names)?),
            None => None,
        };
        Ok(Settings {
            input: Input::Live,
            error_window: self.error_window.get(),
            bit_error_rate: self.bit_error_rate,
            flaps_per_hour: self.flaps_per_hour.get(),
            discards: self.discards.get(),
            stalled: f64::from(self.stalled_percent.get()) / 100.0,
            utilization: f64::from(self.utilization_percent.get()) / 100.0,
            host_grace: self.host_grace.get(),
            sm_stalled_after: self.sm_stalled_after.get(),
            thresholds,
            expected,
            phy,
            clean_for,
            policy,
            silences: self.silence.iter().map(SilenceConfig::rule).collect(),
        })
    }

    pub fn thresholds(&self) -> Result<Counts> {
        match &self.threshold_file {
            Some(path) => load_thresholds(path),
            None => Ok(Counts::default()),
        }
    }
}

pub(super) fn bit_error_rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let rate = f64::deserialize(deserializer)?;
    if !BIT_ERROR_RATES.contains(&rate) {
        return Err(de::Error::custom("give a rate such as 1e-12"));
    }
    Ok(rate)
}

fn load_thresholds(path: &Path) -> Result<Counts> {
    let text = read_text(path, THRESHOLD_FILE_LIMIT_MIB)?;
    parse_thresholds(&text).map_err(|problem| anyhow!("{}, {problem}", path.display()))
}

const NO_ROWS: &str = "has no rows of node, port, peer and peer port";

/// Reads a file that says how the fabric should be cabled: a saved fabric, or else a cabling plan.
pub(crate) fn load_baseline(path: &Path, names: &NameMap) -> Result<Baseline> {
    let bytes = read_saved_bytes(path)?;
    if is_workbook(&bytes) {
        let plan = parse_workbook(&bytes).with_context(|| path.display().to_string())?;
        ensure!(!plan.is_empty(), "{} {NO_ROWS}", path.display());
        return Ok(Baseline::Plan(plan));
    }
    let text = decode(&bytes, path);
    if let Some(saved) = load_saved(&text, path, names)? {
        return Ok(Baseline::Fabrics(saved.whole(path)?.fabrics));
    }
    match parse_cabling(&text) {
        Some(Ok(plan)) if !plan.is_empty() => Ok(Baseline::Plan(plan)),
        Some(Err(problem)) => bail!("{}, {problem}", path.display()),
        _ => match words_on_bad_bytes(&text) {
            Some(words) => bail!("{} cannot be used: {words}", path.display()),
            None => bail!("{} is no saved fabric, and {NO_ROWS}", path.display()),
        },
    }
}

/// One `[[check.silence]]`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SilenceConfig {
    #[serde(deserialize_with = "id_pattern")]
    id: String,
    reason: String,
    #[serde(deserialize_with = "expiry")]
    until: Timestamp,
}

impl SilenceConfig {
    fn rule(&self) -> SilenceRule {
        SilenceRule {
            id: self.id.clone(),
            silence: Silence {
                reason: printable(&self.reason),
                until: self.until,
            },
        }
    }
}

/// It must start with the name of a check. The name alone stands for all that check's findings.
fn id_pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let id = String::deserialize(deserializer)?;
    match id.split_once('/') {
        Some((check, _subject)) if CheckKind::from(check).is_known() => Ok(id),
        None if CheckKind::from(id.as_str()).is_known() => Ok(format!("{id}/*")),
        _ => Err(de::Error::custom(
            "give an id that `ibmon check` prints, or the name of a check",
        )),
    }
}

/// A TOML date, or a string that holds one.
fn expiry<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let time = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => parse_time(&text),
        toml::Value::Datetime(date) => parse_time(&date.to_string()),
        _ => None,
    };
    time.ok_or_else(|| de::Error::custom("give a date such as 2027-01-31"))
}

/// With no zone it is local time, and a bare date is the start of that day.
fn parse_time(text: &str) -> Option<Timestamp> {
    if let Ok(timestamp) = text.parse() {
        return Some(timestamp);
    }
    let local: DateTime = text.parse().ok()?;
    TimeZone::system().to_timestamp(local).ok()
}
