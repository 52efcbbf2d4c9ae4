//! One `[[notify]]` section.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::{
    input::values::Interval,
    model::{Secret, Severity},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Format {
    #[default]
    Json,
    Slack,
    Alertmanager,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NotifyConfig {
    /// For the metrics and the log.
    pub name: Option<String>,
    /// Whoever knows a webhook's address can post to it.
    #[serde(deserialize_with = "secret")]
    pub url: Option<Secret<String>>,
    pub url_file: Option<PathBuf>,
    pub command: Vec<String>,
    pub format: Format,
    pub min_severity: Severity,
    pub timeout: Interval,
}

impl Default for NotifyConfig {
    fn default() -> Self {
        Self {
            name: None,
            url: None,
            url_file: None,
            command: Vec::new(),
            format: Format::default(),
            min_severity: Severity::Warning,
            timeout: Interval(Duration::from_secs(10)),
        }
    }
}

impl NotifyConfig {
    pub fn label(&self) -> String {
        format!(
            "notify:{}",
            self.name.clone().unwrap_or_else(|| self.format.to_string())
        )
    }

    /// Where in the state directory it keeps what it owes. A target with a name keeps that through a
    /// change of address.
    pub fn outbox_file(&self) -> String {
        let url = self.url.as_ref().map(Secret::expose);
        let identity = match &self.name {
            Some(name) => serde_json::json!([name]),
            None => serde_json::json!([self.format.to_string(), url, self.url_file, self.command]),
        };
        let mut checksum = flate2::Crc::new();
        checksum.update(identity.to_string().as_bytes());
        format!("notify-{:08x}.json", checksum.sum())
    }
}

fn secret<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Secret<String>>, D::Error> {
    Ok(Some(Secret::new(String::deserialize(deserializer)?)))
}
