//! The `[http]` section of the config.

use std::{net::Ipv4Addr, path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::input::values::{Bounded, Interval, Listen};

const DEFAULT_PORT: u16 = 9315;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpConfig {
    pub listen: Listen,
    /// The certificate chain, in PEM format. With it the server speaks only HTTPS.
    pub tls_cert_file: Option<PathBuf>,
    pub tls_key_file: Option<PathBuf>,
    /// For basic authentication, with `password_file`.
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    /// For bearer authentication.
    pub token_file: Option<PathBuf>,
    /// The bearer token for changes. Without it, HTTP changes nothing.
    pub operator_token_file: Option<PathBuf>,
    pub max_connections: Bounded<1, 512>,
    /// How long a client may take over a handshake or a request's head, or leave a response unread.
    pub client_timeout: Interval,
}

impl Default for HttpConfig {
    fn default() -> Self {
        Self {
            listen: Listen(Some((Ipv4Addr::LOCALHOST, DEFAULT_PORT).into())),
            tls_cert_file: None,
            tls_key_file: None,
            username: None,
            password_file: None,
            token_file: None,
            operator_token_file: None,
            max_connections: Bounded(64),
            client_timeout: Interval(Duration::from_secs(10)),
        }
    }
}

impl HttpConfig {
    /// Checks the keys that only make sense in pairs.
    pub fn check(&self) -> Result<(), &'static str> {
        if self.tls_cert_file.is_some() != self.tls_key_file.is_some() {
            return Err("give both `tls_cert_file` and `tls_key_file`, or neither");
        }
        if self.username.is_some() != self.password_file.is_some() {
            return Err("give both `username` and `password_file`, or neither");
        }
        Ok(())
    }
}
