//! An `[[influxdb]]` section of the config.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::{
    input::values::{Bounded, Interval, ServerUrl},
    model::Secret,
    output::format::InfluxSchema,
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct InfluxConfig {
    pub url: Option<ServerUrl>,
    pub schema: InfluxSchema,
    pub database: Option<String>,
    pub retention_policy: Option<String>,
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    /// Only FabricMon's file holds the password itself.
    #[serde(skip)]
    pub password: Option<Secret<String>>,
    pub org: Option<String>,
    pub bucket: Option<String>,
    pub token_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    pub timeout: Interval,
    pub batch_points: Bounded<1, 100_000>,
    pub buffer_mib: Bounded<1, 16_384>,
}

impl Default for InfluxConfig {
    fn default() -> Self {
        Self {
            url: None,
            schema: InfluxSchema::Native,
            database: None,
            retention_policy: None,
            username: None,
            password_file: None,
            password: None,
            org: None,
            bucket: None,
            token_file: None,
            ca_file: None,
            timeout: Interval(Duration::from_secs(10)),
            batch_points: Bounded(5000),
            buffer_mib: Bounded(128),
        }
    }
}

impl InfluxConfig {
    pub fn check(&self) -> Result<(), &'static str> {
        let is_v1 = self.database.is_some() || self.retention_policy.is_some();
        let is_v2 = self.bucket.is_some() || self.org.is_some();
        let rules = [
            (self.url.is_some(), "`url` is missing"),
            (
                is_v1 != is_v2,
                "give either `database` (InfluxDB 1.x), or `org` and `bucket` (2.x)",
            ),
            (!is_v1 || self.database.is_some(), "`database` is missing"),
            (
                self.bucket.is_some() == self.org.is_some(),
                "give both `org` and `bucket`",
            ),
            (
                self.username.is_some() == self.password_file.is_some(),
                "give both `username` and `password_file`, or neither",
            ),
            (
                self.username.is_none() || self.token_file.is_none(),
                "give either `username` or `token_file`",
            ),
        ];
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, message)| Err(message))
    }
}
