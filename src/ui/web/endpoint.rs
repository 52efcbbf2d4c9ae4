//! One daemon's address, and a request to it.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use axum::http::StatusCode;
use serde::{Serialize, de::DeserializeOwned};
use ureq::tls::{RootCerts, TlsConfig};

use super::{
    sockets::{Purpose, Sockets},
    unix_transport,
};
use crate::{
    input::values::ServerUrl,
    model::{Secret, printable},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// A daemon that takes longer to say how it is counts as lost, if there is another to ask.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_ANSWER_BYTES: u64 = 1 << 30;

pub(crate) struct Endpoint {
    agent: ureq::Agent,
    /// With no `/` at its end.
    url: String,
    /// Such as `the daemon at URL`.
    pub name: String,
    /// The value of the `Authorization` header.
    authorization: Option<Secret<String>>,
}

/// The daemon's reason not to answer a question, such as a name that it does not know.
#[derive(Debug, serde::Deserialize, thiserror::Error)]
#[error("{error}")]
pub(crate) struct Refusal {
    error: String,
}

pub(super) enum Health {
    Fresh,
    /// With its reason.
    Stale(String),
}

struct Reply {
    status: StatusCode,
    body: String,
}

fn agent_config() -> ureq::config::Config {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    ureq::Agent::config_builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(None)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(REQUEST_TIMEOUT))
        .tls_config(tls)
        .build()
}

impl Endpoint {
    pub fn at(url: &ServerUrl, authorization: Option<Secret<String>>) -> Self {
        let url = url.get().as_str().trim_end_matches('/').to_owned();
        Self {
            agent: agent_config().into(),
            name: format!("the daemon at {url}"),
            url,
            authorization,
        }
    }

    pub fn on_this_host(sockets: Sockets, purpose: Purpose) -> Self {
        Self {
            agent: unix_transport::agent(agent_config(), sockets, purpose),
            url: unix_transport::PLACEHOLDER_URL.to_owned(),
            name: "the daemon on this host".to_owned(),
            authorization: None,
        }
    }

    /// The JSON at a route such as `api/v1/findings?job=7`.
    pub fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.parse(&self.text(route)?)
    }

    /// For what a daemon has at hand, where one that hangs must hold nothing up.
    pub fn get_promptly<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.parse(&self.body_of(self.prompt_reply(route))?)
    }

    pub fn post<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        let request = self.authorized(self.agent.post(format!("{}/{route}", self.url)));
        let response = request
            .content_type("application/json")
            .send(serde_json::to_vec(body)?);
        self.parse(&self.body_of(reply_in(response))?)
    }

    pub(super) fn text(&self, route: &str) -> Result<String> {
        let request = self.authorized(self.agent.get(format!("{}/{route}", self.url)));
        self.body_of(reply_in(request.call()))
    }

    /// `query` may narrow it to one fabric.
    pub(super) fn health(&self, query: &str) -> Result<Health> {
        match self.prompt_reply(&format!("healthz?{query}")) {
            Ok(reply) if reply.status == StatusCode::SERVICE_UNAVAILABLE => {
                Ok(Health::Stale(printable(reply.body.trim())))
            }
            other => self.body_of(other).map(|_| Health::Fresh),
        }
    }

    fn prompt_reply(&self, route: &str) -> Result<Reply, ureq::Error> {
        let request = self.authorized(self.agent.get(format!("{}/{route}", self.url)));
        let request = request.config().timeout_global(Some(PROMPT_TIMEOUT));
        reply_in(request.build().call())
    }

    fn authorized<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        match &self.authorization {
            Some(authorization) => request.header("Authorization", authorization.expose()),
            None => request,
        }
    }

    fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        serde_json::from_str(text).with_context(|| self.not_ibmon())
    }

    pub(super) fn not_ibmon(&self) -> String {
        format!(
            "{} does not answer as this version of ibmon does",
            self.name
        )
    }

    /// An error says what to do about the request that failed.
    fn body_of(&self, reply: Result<Reply, ureq::Error>) -> Result<String> {
        let name = &self.name;
        let Reply { status, body } = reply.map_err(|error| {
            anyhow!("cannot ask {name}: {error}; see whether `ibmon daemon` runs there")
        })?;
        if status.is_success() {
            return Ok(body);
        }
        Err(match (serde_json::from_str::<Refusal>(&body), status) {
            (Ok(refusal), StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND) => refusal.into(),
            (Ok(refusal), _) => anyhow!("{name} says: {refusal}"),
            (_, StatusCode::UNAUTHORIZED) => {
                anyhow!(
                    "{name} wants credentials; give --token-file, or --username and --password-file"
                )
            }
            (_, StatusCode::NOT_FOUND) => {
                anyhow!("{name} cannot answer this; see whether it is ibmon, and of this version")
            }
            _ => anyhow!("{name} answers with status {status}; see its log"),
        })
    }
}

fn reply_in(
    response: Result<ureq::http::Response<ureq::Body>, ureq::Error>,
) -> Result<Reply, ureq::Error> {
    let mut response = response?;
    let status = response.status();
    let body = response.body_mut().with_config();
    let body = body.limit(LONGEST_ANSWER_BYTES).read_to_string()?;
    Ok(Reply { status, body })
}
