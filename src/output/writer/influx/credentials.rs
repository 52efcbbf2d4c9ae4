//! How the writer proves who it is: by a token, or by a username and password.

use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::config::InfluxConfig;
use crate::{input::files::read_secret, model::Secret};

pub(super) struct Credentials {
    /// The value of the `Authorization` header.
    pub header: Secret<String>,
    /// The forms in which a server might repeat them.
    secrets: Vec<Secret<String>>,
}

impl Credentials {
    /// The files that `read` depends on.
    pub fn files(config: &InfluxConfig) -> Vec<PathBuf> {
        let files = [&config.password_file, &config.token_file];
        files.into_iter().flatten().cloned().collect()
    }

    /// `None` if the config has neither a token nor a username.
    pub fn read(config: &InfluxConfig) -> Result<Option<Self>> {
        if let Some(path) = &config.token_file {
            return Ok(Some(Self::token(read_secret(path)?)));
        }
        let Some(username) = &config.username else {
            return Ok(None);
        };
        let password = match &config.password_file {
            Some(path) => read_secret(path)?,
            None => config.password.clone().unwrap_or_default(),
        };
        Ok(Some(Self::basic(username, password)))
    }

    fn token(token: Secret<String>) -> Self {
        Self {
            header: Secret::new(format!("Token {}", token.expose())),
            secrets: vec![token],
        }
    }

    /// HTTP's Basic authentication.
    fn basic(username: &str, password: Secret<String>) -> Self {
        let encoded = BASE64_STANDARD.encode(format!("{username}:{}", password.expose()));
        Self {
            header: Secret::new(format!("Basic {encoded}")),
            secrets: vec![Secret::new(encoded), password],
        }
    }

    /// Makes a server's reply safe to log.
    pub fn redact(&self, mut text: String) -> String {
        for secret in &self.secrets {
            let secret = secret.expose();
            if !secret.is_empty() {
                text = text.replace(secret, "(secret)");
            }
        }
        text
    }
}
