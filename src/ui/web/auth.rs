//! Basic and bearer authentication, by the `Authorization` header.

use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{AppendHeaders, IntoResponse, Response},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use subtle::ConstantTimeEq;

use super::{config::HttpConfig, questions::error_response};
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
    /// It alone allows changes, and it allows questions too.
    operator: Option<Credential>,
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
        let operator = config
            .operator_token_file
            .as_deref()
            .map(read_secret)
            .transpose()?;
        let operator = operator.map(|secret| Credential {
            scheme: Scheme::Bearer,
            secret,
        });
        let is_operators = |it: &Credential| {
            operator
                .iter()
                .any(|own| own.matches(it.scheme, it.secret.expose()))
        };
        ensure!(
            !accepted.iter().any(is_operators),
            "in [http], `operator_token_file` has the token of `token_file`; give it one of its own"
        );
        Ok(Self { accepted, operator })
    }

    pub fn is_open_to_all(&self) -> bool {
        self.accepted.is_empty()
    }
}

/// What a request has in its `Authorization` header.
struct Offer<'a> {
    scheme: Scheme,
    secret: &'a str,
}

impl<'a> Offer<'a> {
    fn in_headers(headers: &'a HeaderMap) -> Option<Self> {
        let text = str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?;
        let (scheme, secret) = text.split_once(' ')?;
        Some(Self {
            scheme: scheme.parse().ok()?,
            secret: secret.trim(),
        })
    }
}

fn is_any_offered<'a>(
    accepted: impl IntoIterator<Item = &'a Credential>,
    headers: &HeaderMap,
) -> bool {
    let Some(Offer { scheme, secret }) = Offer::in_headers(headers) else {
        return false;
    };
    accepted.into_iter().any(|it| it.matches(scheme, secret))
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
    let headers = request.headers();
    let all = credentials.accepted.iter().chain(&credentials.operator);
    if let Some(preferred) = credentials.accepted.first()
        && !is_any_offered(all, headers)
        && !is_token_the_password(&credentials.accepted, headers)
    {
        return unauthorized(preferred.scheme);
    }
    next.run(request).await
}

/// A browser can only ask for a name and a password.
fn is_token_the_password(accepted: &[Credential], headers: &HeaderMap) -> bool {
    let password = || {
        let Offer { scheme, secret } = Offer::in_headers(headers)?;
        let decoded = BASE64_STANDARD
            .decode(secret)
            .ok()
            .filter(|_| scheme == Scheme::Basic)?;
        Some(str::from_utf8(&decoded).ok()?.split_once(':')?.1.to_owned())
    };
    password().is_some_and(|text| accepted.iter().any(|it| it.matches(Scheme::Bearer, &text)))
}

/// Middleware that lets only the operator's token through.
pub(super) async fn require_operator(
    State(credentials): State<Arc<Credentials>>,
    request: Request,
    next: Next,
) -> Response {
    if is_any_offered(&credentials.operator, request.headers()) {
        return next.run(request).await;
    }
    let advice = match credentials.operator {
        Some(_) => {
            "a change needs the token of its `operator_token_file`; give that with --token-file"
        }
        None => {
            "it takes no changes over HTTP; run this on its host without --url or IBMON_URL, \
             or set `operator_token_file` under [http] there"
        }
    };
    error_response(StatusCode::FORBIDDEN, advice)
}

fn unauthorized(preferred: Scheme) -> Response {
    let schemes = [preferred, Scheme::Basic].into_iter().dedup();
    let challenges = schemes.map(|it| (header::WWW_AUTHENTICATE, format!("{it} realm=\"ibmon\"")));
    let body = match preferred {
        Scheme::Basic => "credentials are needed\n",
        Scheme::Bearer => {
            "the token is needed; in a browser, give any name and the token as the password\n"
        }
    };
    (StatusCode::UNAUTHORIZED, AppendHeaders(challenges), body).into_response()
}
