//! Asking a running daemon, for the commands that take `--url`.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{
    input::{
        parse::{Saved, parse_saved},
        values::ServerUrl,
    },
    model::{Fabric, JobReport, Secret, Silences, printable},
    ui::view::{LogAnswer, LogQuery, Query},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_ANSWER_BYTES: u64 = 1 << 30;

pub(crate) struct Client {
    agent: ureq::Agent,
    /// With no `/` at its end.
    url: String,
    /// The value of the `Authorization` header.
    authorization: Option<Secret<String>>,
}

/// The daemon's reason not to answer a question, such as a name that it does not know.
#[derive(Debug, serde::Deserialize, thiserror::Error)]
#[error("{error}")]
pub(crate) struct Refusal {
    error: String,
}

struct Reply {
    status: StatusCode,
    body: String,
}

impl Client {
    /// The verdict on one job.
    pub fn job(&self, id: &str) -> Result<JobReport> {
        self.get(&format!(
            "api/v1/findings?{}",
            serde_urlencoded::to_string([("job", id)])?
        ))
    }

    /// The running jobs, and those that have ended since then.
    pub fn jobs<T: DeserializeOwned>(
        &self,
        words: &[String],
        since: Option<Timestamp>,
    ) -> Result<T> {
        let mut parameters: Vec<_> = words.iter().map(|word| ("match", word.clone())).collect();
        if let Some(since) = since {
            let age = Timestamp::now().duration_since(since).as_secs().max(1);
            parameters.push(("since", format!("{age}s")));
        }
        self.get(&format!(
            "api/v1/jobs?{}",
            serde_urlencoded::to_string(parameters)?
        ))
    }

    pub fn log(&self, query: &LogQuery) -> Result<LogAnswer> {
        let parameters = serde_urlencoded::to_string([("query", serde_json::to_string(query)?)])?;
        self.get(&format!("ui/log?{parameters}"))
    }

    /// Asks a route about some hosts, switches or cables.
    pub fn ask<T: DeserializeOwned>(&self, route: &str, words: &[String]) -> Result<T> {
        let parameters: Vec<_> = words.iter().map(|word| ("match", word)).collect();
        self.get(&format!(
            "{route}?{}",
            serde_urlencoded::to_string(parameters)?
        ))
    }

    pub fn new(url: &ServerUrl, authorization: Option<Secret<String>>) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let config = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .proxy(None)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(REQUEST_TIMEOUT))
            .tls_config(tls)
            .build();
        Self {
            agent: config.into(),
            url: url.get().as_str().trim_end_matches('/').to_owned(),
            authorization,
        }
    }

    /// The JSON at a route such as `api/v1/findings`.
    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        let text = self.text(route)?;
        serde_json::from_str(&text).with_context(|| self.not_ibmon())
    }

    /// One of the views, as `Views::answer` gives it.
    pub fn view(&self, view: &str, query: &Query) -> Result<serde_json::Value> {
        let parameters = serde_urlencoded::to_string(query)?;
        self.get(&format!("ui/{view}?{parameters}"))
    }

    pub fn silences(&self) -> Result<Silences> {
        self.get("ui/silences")
    }

    /// The daemon's latest sweep of each fabric. It is an error if it reaches none.
    pub fn snapshot(&self) -> Result<Saved> {
        let text = self.text("api/v1/fabrics")?;
        let Some(Ok(saved)) = parse_saved(&text, "") else {
            bail!(self.not_ibmon());
        };
        if saved.fabrics.iter().all(Fabric::is_unreachable) {
            // Its health says why, and is a refusal for as long as this lasts.
            let reason = match self.request("healthz") {
                Ok(reply) if !reply.status.is_success() => printable(reply.body.trim()),
                _ => "see its log".to_owned(),
            };
            bail!(
                "the daemon at {} has no fabric in sight: {reason}",
                self.url
            );
        }
        Ok(saved)
    }

    fn text(&self, route: &str) -> Result<String> {
        let reply = self.request(route).map_err(|error| self.explain(&error))?;
        if reply.status.is_success() {
            return Ok(reply.body);
        }
        match serde_json::from_str::<Refusal>(&reply.body) {
            Ok(refusal) if reply.status.is_client_error() => Err(refusal.into()),
            Ok(refusal) => Err(anyhow!("the daemon at {} says: {refusal}", self.url)),
            Err(_) => Err(self.explain(&ureq::Error::StatusCode(reply.status.as_u16()))),
        }
    }

    fn request(&self, route: &str) -> Result<Reply, ureq::Error> {
        let mut request = self.agent.get(format!("{}/{route}", self.url));
        if let Some(authorization) = &self.authorization {
            request = request.header("Authorization", authorization.expose());
        }
        let mut response = request.call()?;
        let status = response.status();
        let body = response.body_mut().with_config();
        let body = body.limit(LONGEST_ANSWER_BYTES).read_to_string()?;
        Ok(Reply { status, body })
    }

    /// Says what to do about a request that failed.
    fn explain(&self, error: &ureq::Error) -> anyhow::Error {
        let url = &self.url;
        match error {
            ureq::Error::StatusCode(status) if *status == StatusCode::UNAUTHORIZED => anyhow!(
                "{url} wants credentials; give --token-file, or --username and --password-file"
            ),
            ureq::Error::StatusCode(status) if *status == StatusCode::NOT_FOUND => {
                anyhow!("{url} cannot answer this; see whether it is ibmon, and of this version")
            }
            _ => anyhow!("cannot ask {url}: {error}; see whether `ibmon daemon` runs there"),
        }
    }

    /// Fails if the daemon's last sweep is too old to be taken for the present.
    pub fn ensure_fresh(&self) -> Result<()> {
        let reply = self
            .request("healthz")
            .map_err(|error| self.explain(&error))?;
        if reply.status == StatusCode::SERVICE_UNAVAILABLE {
            bail!("the daemon at {} says: {}", self.url, reply.body.trim());
        }
        Ok(())
    }

    fn not_ibmon(&self) -> String {
        format!("{} does not answer as ibmon does", self.url)
    }
}
