//! The flags for reaching a daemon, and finding the one on this host.

use std::{io::ErrorKind, path::PathBuf};

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::{
    Failure,
    options::GlobalOptions,
    state_dir::{SERVICE_STATE_DIR, default_state_dir},
};
use crate::{
    app::config::Config,
    input::{files::read_secret, values::ServerUrl},
    model::{BadInstruction, Secret, plant::SelectError},
    ui::web::{Client, Endpoint, Purpose, Refusal, Sockets},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Daemon")]
pub(super) struct RemoteOptions {
    /// The daemon's address, or several with commas [default: $IBMON_URL, else the one on this host]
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

/// For a command that can read the fabric itself.
#[derive(Debug, clap::Args)]
pub(super) struct LiveFlag {
    /// Read the fabric itself, although a daemon could answer
    #[arg(long, conflicts_with = "url", help_heading = "Daemon")]
    live: bool,
}

impl RemoteOptions {
    /// Whether no flag stands in a daemon's way, and no address is given.
    pub fn is_for_this_host(&self) -> bool {
        self.url.as_deref() == Some("")
    }

    /// Those at the addresses that were given.
    pub fn endpoints(&self) -> Result<Vec<Endpoint>, Failure> {
        let authorization = self.authorization().map_err(Failure::Usage)?;
        let urls = self.url.iter().flat_map(|list| list.split(','));
        let urls = urls.map(str::trim).filter(|url| !url.is_empty()).unique();
        let endpoint_at = |url| {
            Ok(Endpoint::at(
                &parse_url(url).map_err(Failure::Usage)?,
                authorization.clone(),
            ))
        };
        urls.map(endpoint_at).collect()
    }

    /// `None` if the command must find its answer itself.
    pub fn client(&self, global: &GlobalOptions) -> Result<Option<Client>, Failure> {
        let mut endpoints = self.candidates(global)?;
        if self.must_pick_one(global) && endpoints.len() > 1 {
            endpoints.clear();
        }
        Ok(client_of(endpoints, global))
    }

    /// For a question that the fabric itself cannot answer, so that no other state stands in for a daemon's.
    pub fn client_for_state(&self, global: &GlobalOptions) -> Result<Option<Client>, Failure> {
        let endpoints = self.candidates(global)?;
        if self.must_pick_one(global) {
            ensure_only_one(&endpoints)?;
        }
        Ok(client_of(endpoints, global))
    }

    /// The daemons that were named, or else those on this host.
    fn candidates(&self, global: &GlobalOptions) -> Result<Vec<Endpoint>, Failure> {
        let mut endpoints = self.endpoints()?;
        if self.is_for_this_host() {
            let config = global.load_config_if_readable()?;
            endpoints.extend(daemons_on_this_host(&config, Purpose::Questions)?);
        }
        Ok(endpoints)
    }

    /// Each of several daemons on one host may know only some of the fabrics.
    fn must_pick_one(&self, global: &GlobalOptions) -> bool {
        self.is_for_this_host() && global.fabric.is_none()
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

fn client_of(endpoints: Vec<Endpoint>, global: &GlobalOptions) -> Option<Client> {
    (!endpoints.is_empty()).then(|| Client::new(endpoints, global.fabric.clone()))
}

/// The one with the config's state directory if it runs, and else all that do.
pub(super) fn daemons_on_this_host(
    config: &Config,
    purpose: Purpose,
) -> Result<Vec<Endpoint>, Failure> {
    let configured = config.state.dir.as_deref().and_then(Sockets::of_state);
    let found = running(configured, purpose)?;
    if !found.is_empty() {
        return Ok(found);
    }
    let usual = default_state_dir()
        .into_iter()
        .chain([SERVICE_STATE_DIR.into()]);
    let of_usual = usual.filter_map(|directory| Sockets::of_state(&directory));
    running(
        Sockets::on_this_host().into_iter().chain(of_usual).unique(),
        purpose,
    )
}

pub(super) fn ensure_only_one(daemons: &[Endpoint]) -> Result<(), Failure> {
    match daemons.len() {
        0 | 1 => Ok(()),
        count => Err(Failure::Usage(anyhow!(
            "{count} daemons run on this host; give --state-dir or --url"
        ))),
    }
}

/// It is an error if this user may not use one of them.
pub(super) fn running(
    candidates: impl IntoIterator<Item = Sockets>,
    purpose: Purpose,
) -> Result<Vec<Endpoint>, Failure> {
    let mut endpoints = Vec::new();
    for sockets in candidates {
        match sockets.connect(purpose) {
            Ok(_) => endpoints.push(Endpoint::on_this_host(sockets, purpose)),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(Failure::Failed(anyhow!(
                    "the daemon on this host takes {purpose} only from those who may write to its \
                     state directory; use sudo, or give --url and --token-file"
                )));
            }
            Err(_) => {}
        }
    }
    Ok(endpoints)
}

/// A name that the daemon does not know is bad usage, as it is without one.
pub(super) fn failure_of(error: anyhow::Error) -> Failure {
    if error.is::<Refusal>() || error.is::<SelectError>() || error.is::<BadInstruction>() {
        Failure::Usage(error)
    } else {
        Failure::Failed(error)
    }
}

/// This is not left to clap, whose error would repeat a password in the URL.
fn parse_url(text: &str) -> anyhow::Result<ServerUrl> {
    let parsed = if text.contains("://") {
        text.parse()
    } else {
        format!("http://{text}").parse()
    };
    parsed.map_err(anyhow::Error::msg)
}
