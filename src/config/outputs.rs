//! The sections that say where the daemon's snapshots go.

use std::{
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    str::FromStr,
    time::Duration,
};

use serde::Deserialize;
use url::Url;

use super::values::{Bounded, Interval, Retention};
use crate::{format::InfluxSchema, model::Secret};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Listen(pub Option<SocketAddr>);

impl FromStr for Listen {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = match text.trim().split_once(':') {
            None if text.trim().eq_ignore_ascii_case("off") => return Ok(Self(None)),
            Some(("localhost", port)) => port.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into()),
            Some(("", port)) => port.parse().ok().map(|port| (Ipv6Addr::UNSPECIFIED, port).into()),
            _ => text.trim().parse().ok(),
        };
        address
            .map(|address| Self(Some(address)))
            .ok_or_else(|| "give an IP address and port, such as \"127.0.0.1:9315\", or \"off\"".to_owned())
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpConfig {
    pub listen: Listen,
    pub tls_cert_file: Option<PathBuf>,
    pub tls_key_file: Option<PathBuf>,
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    pub max_connections: Bounded<1, 512>,
    pub client_timeout: Interval,
}

impl Default for HttpConfig {
    fn default() -> Self {
        Self {
            listen: Listen(Some((Ipv4Addr::LOCALHOST, 9315).into())),
            tls_cert_file: None,
            tls_key_file: None,
            username: None,
            password_file: None,
            token_file: None,
            max_connections: Bounded(64),
            client_timeout: Interval(Duration::from_secs(10)),
        }
    }
}

impl HttpConfig {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        if self.tls_cert_file.is_some() != self.tls_key_file.is_some() {
            return Err("give both `tls_cert_file` and `tls_key_file`, or neither");
        }
        if self.username.is_some() != self.password_file.is_some() {
            return Err("give both `username` and `password_file`, or neither");
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SnapshotsConfig {
    pub dir: Option<PathBuf>,
    /// No timestamped snapshots are written without it.
    pub keep: Option<Retention>,
    pub every: Interval,
    pub compress: bool,
}

impl Default for SnapshotsConfig {
    fn default() -> Self {
        Self { dir: None, keep: None, every: Interval(Duration::from_secs(300)), compress: true }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ForcegraphConfig {
    pub dir: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HistoryConfig {
    pub keep: Retention,
    pub step: Interval,
    pub max_mib: Bounded<0, 65_536>,
}

impl Default for HistoryConfig {
    fn default() -> Self {
        Self {
            keep: Retention(Duration::from_secs(24 * 3600)),
            step: Interval(Duration::from_secs(300)),
            max_mib: Bounded(256),
        }
    }
}

/// An HTTP URL with no credentials in it, so that it can be logged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ServerUrl(pub Url);

impl FromStr for ServerUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
            None => Err("give a URL such as \"http://influx.example.org:8086\"".to_owned()),
            Some(url) if !url.username().is_empty() || url.password().is_some() || url.query().is_some() => {
                Err("the URL must hold no credentials or query; they have keys of their own".to_owned())
            }
            Some(url) => Ok(Self(url)),
        }
    }
}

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
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let is_v1 = self.database.is_some() || self.retention_policy.is_some();
        let is_v2 = self.bucket.is_some() || self.org.is_some();
        let rules = [
            (self.url.is_some(), "`url` is missing"),
            (is_v1 != is_v2, "give either `database` (InfluxDB 1.x), or `org` and `bucket` (2.x)"),
            (!is_v1 || self.database.is_some(), "`database` is missing"),
            (self.bucket.is_some() == self.org.is_some(), "give both `org` and `bucket`"),
            (
                self.username.is_some() == self.password_file.is_some(),
                "give both `username` and `password_file`, or neither",
            ),
            (self.username.is_none() || self.token_file.is_none(), "give either `username` or `token_file`"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, message)| Err(message))
    }
}
