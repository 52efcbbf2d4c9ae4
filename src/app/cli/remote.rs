//! The flags for asking a running daemon.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Failure;
use crate::{
    input::{files::read_secret, values::ServerUrl},
    model::Secret,
    ui::web::{Client, Refusal},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Daemon")]
pub(super) struct RemoteOptions {
    /// Ask the daemon at this address, which needs no root
    #[arg(long, value_name = "URL", conflicts_with = "state_dir")]
    url: Option<String>,
    /// A file that holds its bearer token
    #[arg(long, value_name = "FILE", requires = "url")]
    token_file: Option<PathBuf>,
    /// For its basic authentication
    #[arg(long, value_name = "NAME")]
    #[arg(requires_all = ["url", "password_file"], conflicts_with = "token_file")]
    username: Option<String>,
    /// A file that holds that user's password
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,
}

impl RemoteOptions {
    /// `None` without `--url`.
    pub fn client(&self) -> Result<Option<Client>, Failure> {
        let Some(url) = &self.url else {
            return Ok(None);
        };
        let url = parse_url(url).map_err(Failure::Usage)?;
        let authorization = self.authorization().map_err(Failure::Usage)?;
        Ok(Some(Client::new(&url, authorization)))
    }

    /// The value of the `Authorization` header, if credentials were given.
    fn authorization(&self) -> anyhow::Result<Option<Secret<String>>> {
        let Some(path) = self.token_file.as_ref().or(self.password_file.as_ref()) else {
            return Ok(None);
        };
        let secret = read_secret(path)?;
        let header = match &self.username {
            Some(username) => {
                let credentials = format!("{username}:{}", secret.expose());
                format!("Basic {}", BASE64_STANDARD.encode(credentials))
            }
            None => format!("Bearer {}", secret.expose()),
        };
        Ok(Some(Secret::new(header)))
    }
}

/// This is not left to clap, whose error would repeat a password in the URL.
/// A name that the daemon does not know is bad usage, as it is without one.
pub(super) fn failure_of(error: anyhow::Error) -> Failure {
    if error.is::<Refusal>() {
        Failure::Usage(error)
    } else {
        Failure::Failed(error)
    }
}

fn parse_url(text: &str) -> anyhow::Result<ServerUrl> {
    let parsed = if text.contains("://") {
        text.parse()
    } else {
        format!("http://{text}").parse()
    };
    parsed.map_err(anyhow::Error::msg)
}
