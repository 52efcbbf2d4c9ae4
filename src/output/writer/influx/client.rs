//! One write request, and what its answer means.

use std::{io::Read, sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::{
    input::files::{Watched, read_secret, read_text},
    model::Secret,
    output::writer::InfluxConfig,
};

const LONGEST_REPLY: u64 = 4096;
const LONGEST_QUOTE: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    /// The server is away, busy or set up wrongly, and the points are fine. It may say how long to wait.
    Retry(Option<Duration>),
    Split,
    /// The server has taken what it could of the batch, and would never take the rest.
    Drop,
}

#[derive(Debug)]
pub(super) struct Refusal {
    /// `None` if there was no answer.
    pub status: Option<u16>,
    pub remedy: Remedy,
    pub message: String,
}

struct Credentials {
    header: Secret<String>,
    /// The forms in which a server might repeat them.
    secrets: Vec<Secret<String>>,
}

fn credentials(config: &InfluxConfig) -> Result<Option<Credentials>> {
    if let Some(path) = &config.token_file {
        let token = read_secret(path)?;
        return Ok(Some(Credentials {
            header: Secret::new(format!("Token {}", token.expose())),
            secrets: vec![token],
        }));
    }
    let Some(username) = &config.username else {
        return Ok(None);
    };
    let password = config
        .password_file
        .as_deref()
        .map(read_secret)
        .transpose()?
        .or(config.password.clone())
        .unwrap_or_default();
    let encoded = BASE64_STANDARD.encode(format!("{username}:{}", password.expose()));
    Ok(Some(Credentials {
        header: Secret::new(format!("Basic {encoded}")),
        secrets: vec![Secret::new(encoded), password],
    }))
}

fn root_certs(config: &InfluxConfig) -> Result<RootCerts> {
    let Some(path) = &config.ca_file else {
        return Ok(RootCerts::PlatformVerifier);
    };
    let text = read_text(path, 16)?;
    let certs: Vec<_> = parse_pem(text.as_bytes())
        .filter_map(|item| {
            if let Ok(PemItem::Certificate(cert)) = item {
                Some(cert)
            } else {
                None
            }
        })
        .collect();
    ensure!(
        !certs.is_empty(),
        "{} holds no certificate in PEM format",
        path.display()
    );
    Ok(RootCerts::Specific(Arc::new(certs)))
}

pub(super) struct Client {
    agent: ureq::Agent,
    url: String,
    /// Watched, so that a corrected password sends what is in the buffer.
    credentials: Watched<Option<Credentials>>,
}

impl Client {
    pub fn new(config: &InfluxConfig) -> Result<Self> {
        let mut url = config
            .url
            .clone()
            .context("an [[influxdb]] section has no `url`")?
            .0;
        let route = if config.bucket.is_some() {
            "api/v2/write"
        } else {
            "write"
        };
        url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/')));
        let parameters = [
            ("db", config.database.as_deref()),
            ("rp", config.retention_policy.as_deref()),
            ("org", config.org.as_deref()),
            ("bucket", config.bucket.as_deref()),
            ("precision", config.schema.precision()),
        ];
        url.query_pairs_mut().extend_pairs(
            parameters
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?))),
        );

        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            // A proxy that is set for the package manager should not be handed the fabric's data.
            .proxy(None)
            .timeout_global(Some(config.timeout.0))
            .user_agent(concat!("ibmon/", env!("CARGO_PKG_VERSION")))
            .tls_config(TlsConfig::builder().root_certs(root_certs(config)?).build());
        let (files, config) = (
            [&config.password_file, &config.token_file]
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            config.clone(),
        );
        Ok(Self {
            agent: agent.build().into(),
            url: url.into(),
            credentials: Watched::new(files, move || credentials(&config))?,
        })
    }

    pub fn post(&self, gzipped: &[u8]) -> Result<(), Refusal> {
        let credentials = self.credentials.get();
        let mut request = self
            .agent
            .post(&self.url)
            .content_type("text/plain; charset=utf-8")
            .header("Content-Encoding", "gzip");
        if let Some(credentials) = &*credentials {
            request = request.header("Authorization", credentials.header.expose());
        }
        let mut response = request.send(gzipped).map_err(|error| Refusal {
            status: None,
            remedy: Remedy::Retry(None),
            message: format!(
                "cannot reach the server ({error}); check `url`. Points are kept until it answers"
            ),
        })?;
        let status = response.status().as_u16();
        // A web page that says 200 to anything has stored nothing.
        if status == 204 {
            return Ok(());
        }
        let mut body = Vec::new();
        response
            .body_mut()
            .as_reader()
            .take(LONGEST_REPLY)
            .read_to_end(&mut body)
            .ok();
        let is_page = response.body().mime_type() == Some("text/html");
        if response.status().is_success() && !is_page {
            return Ok(());
        }

        let secrets = credentials
            .iter()
            .flat_map(|credentials| &credentials.secrets)
            .map(Secret::expose)
            .filter(|secret| !secret.is_empty());
        let said = secrets.fold(
            String::from_utf8_lossy(&body).into_owned(),
            |said, secret| said.replace(secret, "(secret)"),
        );
        let said: String = said
            .trim()
            .chars()
            .take(if is_page { 0 } else { LONGEST_QUOTE })
            .collect();
        let retry_after = response
            .headers()
            .get("Retry-After")
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let retry = Remedy::Retry(retry_after.map(Duration::from_secs));
        let (remedy, advice) = match status {
            // Go's server says this of HTTP sent to an HTTPS port.
            400 if said.contains("HTTPS server") => (retry, "start `url` with https"),
            400 | 422 => (Remedy::Drop, "it rejected points, which are dropped"),
            413 => (Remedy::Split, "lower `batch_points`"),
            401 | 403 => (retry, "check the username and password, or the token"),
            404 => (
                retry,
                "create the database or bucket, or correct its name or `url`",
            ),
            408 | 429 | 500.. => (retry, "points are kept until it takes them"),
            _ => (retry, "check that `url` is InfluxDB's own address"),
        };
        Err(Refusal {
            status: Some(status),
            remedy,
            message: format!("the server answered {status} {said}; {advice}"),
        })
    }
}
