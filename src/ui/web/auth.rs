//! Basic and bearer authentication, by the `Authorization` header.

use std::sync::Arc;

use anyhow::Result;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use super::config::HttpConfig;
use crate::{input::files::read_secret, model::Secret};

/// Under its name in the header.
#[derive(Clone, Copy, strum::Display, strum::EnumString, PartialEq)]
#[strum(ascii_case_insensitive)]
enum Scheme {
    Basic,
    Bearer,
}

struct Credential {
    scheme: Scheme,
    /// As a client sends it after the scheme's name.
    secret: Secret<String>,
}

/// The credentials that the server accepts. With none, everyone is let in.
pub(super) struct Credentials {
    accepted: Vec<Credential>,
}

impl Credentials {
    /// Reads the files that the config names.
    pub fn load(config: &HttpConfig) -> Result<Self> {
        let mut accepted = Vec::new();
        if let Some(username) = &config.username
            && let Some(path) = &config.password_file
        {
            let password = read_secret(path)?;
            let encoded = BASE64_STANDARD.encode(format!("{username}:{}", password.expose()));
            accepted.push(Credential {
                scheme: Scheme::Basic,
                secret: Secret::new(encoded),
            });
        }
        if let Some(path) = &config.token_file {
            accepted.push(Credential {
                scheme: Scheme::Bearer,
                secret: read_secret(path)?,
            });
        }
        Ok(Self { accepted })
    }

    fn is_any_offered(&self, headers: &HeaderMap) -> bool {
        let authorization = headers
            .get(header::AUTHORIZATION)
            .and_then(|value| str::from_utf8(value.as_bytes()).ok());
        let Some((scheme, secret)) = authorization.and_then(|text| text.split_once(' ')) else {
            return false;
        };
        let Ok(scheme) = scheme.parse() else {
            return false;
        };
        self.accepted
            .iter()
            .any(|credential| credential.matches(scheme, secret.trim()))
    }
}

impl Credential {
    /// Compares in constant time, so that the time of an answer gives nothing of the secret away.
    fn matches(&self, scheme: Scheme, secret: &str) -> bool {
        let expected = self.secret.expose().as_bytes();
        scheme == self.scheme && bool::from(secret.as_bytes().ct_eq(expected))
    }
}

/// Middleware that answers 401 to a request that lacks the credentials.
pub(super) async fn require_credentials(
    State(credentials): State<Arc<Credentials>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(preferred) = credentials.accepted.first()
        && !credentials.is_any_offered(request.headers())
    {
        return unauthorized(preferred.scheme);
    }
    next.run(request).await
}

fn unauthorized(scheme: Scheme) -> Response {
    let challenge = format!("{scheme} realm=\"ibmon\"");
    let headers = [(header::WWW_AUTHENTICATE, challenge)];
    let body = "credentials are needed\n";
    (StatusCode::UNAUTHORIZED, headers, body).into_response()
}
