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
    /// For InfluxDB 1.x, as is `retention_policy`.
    pub database: Option<String>,
    pub retention_policy: Option<String>,
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    /// Only FabricMon's config file holds the password itself.
    #[serde(skip)]
    pub password: Option<Secret<String>>,
    /// For InfluxDB 2.x, as is `bucket`.
    pub org: Option<String>,
    pub bucket: Option<String>,
    pub token_file: Option<PathBuf>,
    /// Certificates to trust in place of this host's.
    pub ca_file: Option<PathBuf>,
    /// For one whole request.
    pub timeout: Interval,
    /// The most points in one request.
    pub batch_points: Bounded<1, 100_000>,
    /// The room for compressed points that wait to be sent.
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

/// A setting that is missing, or settings that do not go together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum InfluxConfigError {
    #[error("`url` is missing")]
    NoUrl,
    #[error("give either `database` (InfluxDB 1.x), or `org` and `bucket` (2.x)")]
    UnclearVersion,
    #[error("`database` is missing")]
    NoDatabase,
    #[error("give both `org` and `bucket`")]
    IncompleteBucket,
    #[error("give both `username` and `password_file`, or neither")]
    IncompleteLogin,
    #[error("give either `username` or `token_file`")]
    LoginAndToken,
}

impl InfluxConfig {
    /// Checks the rules that span several settings.
    pub fn check(&self) -> Result<(), InfluxConfigError> {
        if self.url.is_none() {
            return Err(InfluxConfigError::NoUrl);
        }
        let is_v1 = self.database.is_some() || self.retention_policy.is_some();
        let is_v2 = self.bucket.is_some() || self.org.is_some();
        if is_v1 == is_v2 {
            return Err(InfluxConfigError::UnclearVersion);
        }
        if is_v1 && self.database.is_none() {
            return Err(InfluxConfigError::NoDatabase);
        }
        if self.bucket.is_some() != self.org.is_some() {
            return Err(InfluxConfigError::IncompleteBucket);
        }
        if self.username.is_some() != self.password_file.is_some() {
            return Err(InfluxConfigError::IncompleteLogin);
        }
        if self.username.is_some() && self.token_file.is_some() {
            return Err(InfluxConfigError::LoginAndToken);
        }
        Ok(())
    }
}
