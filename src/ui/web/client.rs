//! Asking a running daemon.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{
    input::{
        parse::{Saved, parse_saved},
        values::ServerUrl,
    },
    model::{Fabric, Secret},
    ui::view::Query,
};

const TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_ANSWER: u64 = 1 << 30;

pub(crate) struct Client {
    agent: ureq::Agent,
    url: String,
    authorization: Option<Secret<String>>,
}

impl Client {
    pub fn new(url: &ServerUrl, authorization: Option<Secret<String>>) -> Self {
        let config = ureq::Agent::config_builder()
            .max_redirects(0)
            .proxy(None)
            .timeout_connect(Some(TIMEOUT / 12))
            .timeout_global(Some(TIMEOUT));
        let agent = config
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .build(),
            )
            .build()
            .into();
        Self {
            agent,
            url: url.0.as_str().trim_end_matches('/').to_owned(),
            authorization,
        }
    }

    fn text(&self, route: &str) -> Result<String> {
        let request = self.authorization.iter().fold(
            self.agent.get(format!("{}/{route}", self.url)),
            |request, secret| request.header("Authorization", secret.expose()),
        );
        match request.call().and_then(|mut response| {
            response
                .body_mut()
                .with_config()
                .limit(LONGEST_ANSWER)
                .read_to_string()
        }) {
            Ok(text) => Ok(text),
            Err(ureq::Error::StatusCode(401)) => {
                bail!(
                    "{} wants credentials; give --token-file, or --username and --password-file",
                    self.url
                )
            }
            Err(error) => bail!(
                "cannot ask {}: {error}; see whether `ibmon daemon` runs there",
                self.url
            ),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        serde_json::from_str(&self.text(route)?)
            .with_context(|| format!("{} does not answer as ibmon does", self.url))
    }

    pub fn view(&self, view: &str, query: &Query) -> Result<serde_json::Value> {
        self.get(&format!(
            "ui/{view}?{}",
            serde_urlencoded::to_string(query)?
        ))
    }

    pub fn snapshot(&self) -> Result<Saved> {
        let saved = parse_saved(&self.text("api/v1/fabrics")?, "")
            .and_then(Result::ok)
            .ok_or_else(|| anyhow!("{} does not answer as ibmon does", self.url))?;
        if saved.fabrics.iter().all(Fabric::is_unreachable) {
            bail!(
                "the daemon at {} has no fabric in sight; see its log",
                self.url
            );
        }
        Ok(saved)
    }
}
