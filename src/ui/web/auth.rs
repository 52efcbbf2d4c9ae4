//! Basic and bearer authentication.

use std::sync::Arc;

use anyhow::Result;
use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use crate::{input::files::read_secret, model::Secret, ui::web::HttpConfig};

/// Each accepted scheme with its credentials as they are sent. With none, everyone is let in.
pub(super) struct Doorkeeper(Vec<(&'static str, Secret<String>)>);

impl Doorkeeper {
    pub fn load(config: &HttpConfig) -> Result<Self> {
        let mut accepted = Vec::new();
        if let Some((username, path)) = config.username.as_ref().zip(config.password_file.as_ref())
        {
            let pair = format!("{username}:{}", read_secret(path)?.expose());
            accepted.push(("Basic", Secret::new(BASE64_STANDARD.encode(pair))));
        }
        if let Some(path) = &config.token_file {
            accepted.push(("Bearer", read_secret(path)?));
        }
        Ok(Self(accepted))
    }
}

pub(super) async fn check(
    State(keeper): State<Arc<Doorkeeper>>,
    request: Request,
    next: Next,
) -> Response {
    let offered = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| str::from_utf8(value.as_bytes()).ok()?.split_once(' '));
    let is_offered = |(scheme, secret): &(&str, Secret<String>)| {
        offered.is_some_and(|offer| {
            offer.0.eq_ignore_ascii_case(scheme)
                && offer
                    .1
                    .trim()
                    .as_bytes()
                    .ct_eq(secret.expose().as_bytes())
                    .into()
        })
    };
    match keeper.0.first() {
        Some((scheme, _)) if !keeper.0.iter().any(is_offered) => {
            let challenge = [(
                header::WWW_AUTHENTICATE,
                format!("{scheme} realm=\"ibmon\""),
            )];
            (
                StatusCode::UNAUTHORIZED,
                challenge,
                "credentials are needed\n",
            )
                .into_response()
        }
        _ => next.run(request).await,
    }
}
