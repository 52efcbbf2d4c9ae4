//! One write request to InfluxDB's HTTP API, and what its answer means.

use std::{io::Read, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use ureq::{
    Agent, Body,
    http::{Response, StatusCode},
    tls::{PemItem, RootCerts, TlsConfig, parse_pem},
};
use url::Url;

use super::{config::InfluxConfig, credentials::Credentials};
use crate::{
    input::files::{Watched, read_text},
    output::writer::health::FailureKind,
};

/// No more of a reply than this is read.
const MAX_REPLY_BYTES: u64 = 4096;
/// No more of a reply than this is logged.
const MAX_QUOTE_CHARS: usize = 200;
const MAX_CA_FILE_MIB: u64 = 16;

/// What to do with a batch that the server did not take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    /// The server is away, busy or set up wrongly, and the points are fine.
    Retry,
    /// The request was too large.
    Split,
    /// The server has taken what it could of the batch, and would never take the rest.
    Drop,
}

/// A write that failed.
#[derive(Debug)]
pub(super) struct Refusal {
    pub kind: FailureKind,
    pub remedy: Remedy,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
    pub message: String,
}

impl Refusal {
    fn no_answer(error: ureq::Error) -> Self {
        Self {
            kind: FailureKind::NoAnswer,
            remedy: Remedy::Retry,
            retry_after: None,
            message: format!(
                "cannot reach the server ({error}); check `url`. Points are kept until it answers"
            ),
        }
    }

    /// `quote` is the start of the response's body.
    fn answered(response: &Response<Body>, quote: &str) -> Self {
        let status = response.status().as_u16();
        let problem = Problem::of(status, quote);
        Self {
            kind: FailureKind::HttpStatus(status),
            remedy: problem.remedy(),
            retry_after: retry_after(response),
            message: format!("the server answered {status} {quote}; {problem}"),
        }
    }
}

/// Why a server refused a write. It prints as advice.
#[derive(Debug, Clone, Copy, strum::Display)]
enum Problem {
    #[strum(to_string = "start `url` with https")]
    NeedsHttps,
    #[strum(to_string = "it rejected points, which are dropped")]
    BadPoints,
    #[strum(to_string = "lower `batch_points`")]
    TooLarge,
    #[strum(to_string = "check the username and password, or the token")]
    BadCredentials,
    #[strum(to_string = "create the database or bucket, or correct its name or `url`")]
    NoSuchDatabase,
    #[strum(to_string = "points are kept until it takes them")]
    Unavailable,
    #[strum(to_string = "check that `url` is InfluxDB's own address")]
    NotInfluxDb,
}

impl Problem {
    fn of(http_status: u16, body: &str) -> Self {
        match http_status {
            // Go's server says this of HTTP sent to an HTTPS port. Only its words tell the case.
            400 if body.contains("HTTPS server") => Self::NeedsHttps,
            400 | 422 => Self::BadPoints,
            413 => Self::TooLarge,
            401 | 403 => Self::BadCredentials,
            404 => Self::NoSuchDatabase,
            408 | 429 | 500.. => Self::Unavailable,
            _ => Self::NotInfluxDb,
        }
    }

    fn remedy(self) -> Remedy {
        match self {
            Self::BadPoints => Remedy::Drop,
            Self::TooLarge => Remedy::Split,
            Self::NeedsHttps
            | Self::BadCredentials
            | Self::NoSuchDatabase
            | Self::Unavailable
            | Self::NotInfluxDb => Remedy::Retry,
        }
    }
}

pub(super) struct Client {
    /// Made anew when `ca_file` changes.
    agent: Watched<Agent>,
    url: String,
    /// Read again when their files change, so that a corrected password sends what is buffered.
    credentials: Watched<Option<Credentials>>,
}

impl Client {
    pub fn new(config: &InfluxConfig) -> Result<Self> {
        let url = write_url(config)?;
        let for_agent = config.clone();
        let agent = Watched::new(config.ca_file.iter().cloned().collect(), move || {
            new_agent(&for_agent)
        })?;
        let files = Credentials::files(config);
        let config = config.clone();
        let credentials = Watched::new(files, move || Credentials::read(&config))?;
        Ok(Self {
            agent,
            url: url.into(),
            credentials,
        })
    }

    pub fn post(&self, gzipped: &[u8]) -> Result<(), Refusal> {
        let credentials = self.credentials.get();
        let mut request = self
            .agent
            .get()
            .post(&self.url)
            .content_type("text/plain; charset=utf-8")
            .header("Content-Encoding", "gzip");
        if let Some(credentials) = &*credentials {
            request = request.header("Authorization", credentials.header.expose());
        }
        let mut response = request.send(gzipped).map_err(Refusal::no_answer)?;
        if response.status() == StatusCode::NO_CONTENT {
            return Ok(());
        }

        let mut body = read_body(&mut response);
        // A web page that says 200 to anything has stored nothing, and is not worth quoting.
        if response.body().mime_type() == Some("text/html") {
            return Err(Refusal::answered(&response, ""));
        }
        if response.status().is_success() {
            return Ok(());
        }
        if let Some(credentials) = &*credentials {
            body = credentials.redact(body);
        }
        let quote: String = body.trim().chars().take(MAX_QUOTE_CHARS).collect();
        Err(Refusal::answered(&response, &quote))
    }
}

/// The address of the write API: that of 2.x for a bucket, and that of 1.x otherwise.
fn write_url(config: &InfluxConfig) -> Result<Url> {
    let server = config.url.as_ref();
    let server = server.context("an [[influxdb]] section has no `url`")?;
    let mut url = server.get().clone();

    let prefix = url.path().trim_end_matches('/');
    let path = if config.bucket.is_some() {
        format!("{prefix}/api/v2/write")
    } else {
        format!("{prefix}/write")
    };
    url.set_path(&path);

    let mut query = url.query_pairs_mut();
    for (key, value) in [
        ("db", config.database.as_deref()),
        ("rp", config.retention_policy.as_deref()),
        ("org", config.org.as_deref()),
        ("bucket", config.bucket.as_deref()),
        ("precision", config.schema.precision()),
    ] {
        if let Some(value) = value {
            query.append_pair(key, value);
        }
    }
    drop(query);
    Ok(url)
}

fn new_agent(config: &InfluxConfig) -> Result<Agent> {
    let tls = TlsConfig::builder().root_certs(root_certs(config)?).build();
    let agent_config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        // A proxy that is set for the package manager should not be handed the fabric's data.
        .proxy(None)
        .timeout_global(Some(config.timeout.get()))
        .user_agent(concat!("ibmon/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls)
        .build();
    Ok(agent_config.into())
}

/// The certificates in `ca_file`, or else those that this host trusts.
fn root_certs(config: &InfluxConfig) -> Result<RootCerts> {
    let Some(path) = &config.ca_file else {
        return Ok(RootCerts::PlatformVerifier);
    };
    let text = read_text(path, MAX_CA_FILE_MIB)?;
    let mut certificates = Vec::new();
    for item in parse_pem(text.as_bytes()) {
        if let Ok(PemItem::Certificate(certificate)) = item {
            certificates.push(certificate);
        }
    }
    ensure!(
        !certificates.is_empty(),
        "{} holds no certificate in PEM format",
        path.display()
    );
    Ok(RootCerts::Specific(Arc::new(certificates)))
}

/// As much of the start of the body as arrives.
fn read_body(response: &mut Response<Body>) -> String {
    let mut body = Vec::new();
    let reader = response.body_mut().as_reader();
    reader.take(MAX_REPLY_BYTES).read_to_end(&mut body).ok();
    String::from_utf8_lossy(&body).into_owned()
}

/// The `Retry-After` header, if it is a number of seconds.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let header = response.headers().get("Retry-After")?;
    let seconds = header.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}
