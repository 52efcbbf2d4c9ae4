//! The flags for asking a running daemon.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Failure;
use crate::{
    input::{files::read_secret, values::ServerUrl},
    model::Secret,
    ui::web::Client,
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
    #[arg(long, value_name = "NAME", requires_all = ["url", "password_file"], conflicts_with = "token_file")]
    username: Option<String>,
    /// A file that holds that user's password
    #[arg(long, value_name = "FILE", requires = "username")]
    password_file: Option<PathBuf>,
}

impl RemoteOptions {
    pub fn client(&self) -> Result<Option<Client>, Failure> {
        let connect = |url: &String| {
            // Parsed here, since clap's error would repeat a password in it.
            let url: ServerUrl = if url.contains("://") {
                url.parse()
            } else {
                format!("http://{url}").parse()
            }
            .map_err(anyhow::Error::msg)?;
            let secret = self
                .token_file
                .as_deref()
                .or(self.password_file.as_deref())
                .map(read_secret)
                .transpose()?;
            let header = secret.map(|secret| match &self.username {
                Some(name) => {
                    format!(
                        "Basic {}",
                        BASE64_STANDARD.encode(format!("{name}:{}", secret.expose()))
                    )
                }
                None => format!("Bearer {}", secret.expose()),
            });
            Ok(Client::new(&url, header.map(Secret::new)))
        };
        self.url
            .as_ref()
            .map(connect)
            .transpose()
            .map_err(Failure::Usage)
    }
}
