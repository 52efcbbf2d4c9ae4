//! Where a daemon on this host keeps its state.

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::Context;

use crate::{
    app::config::Config,
    state::{has_database, is_in_use},
};

/// Where the shipped systemd unit keeps it.
pub(super) const SERVICE_STATE_DIR: &str = "/var/lib/ibmon";

/// For a daemon that is told of none.
pub(super) fn default_state_dir() -> anyhow::Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if let Some(list) = variable("STATE_DIRECTORY")
        && let Some(first) = env::split_paths(&list).next()
    {
        return Ok(first);
    }
    let state_home = match variable("XDG_STATE_HOME") {
        Some(path) => PathBuf::from(path),
        None => env::home_dir()
            .context("this user has no home directory; give --state-dir")?
            .join(".local/state"),
    };
    Ok(state_home.join("ibmon"))
}

/// `None` if no daemon has left anything that this user may read.
pub(super) fn daemon_state_dir(config: &Config) -> Option<PathBuf> {
    if let Some(configured) = &config.state.dir {
        return has_database(configured).then(|| configured.clone());
    }
    // The user's own directory may hold no more than a trial from long ago, so it counts only
    // while it is in use.
    let running = default_state_dir().ok().filter(|path| is_in_use(path));
    let service = Path::new(SERVICE_STATE_DIR).to_owned();
    let mut candidates = [running, Some(service)].into_iter().flatten();
    candidates.find(|path| has_database(path))
}

/// The state that `events` and `silence` work on, which is most likely the service's.
pub(super) fn state_dir_to_ask(flag: Option<&Path>, config: &Config) -> anyhow::Result<PathBuf> {
    match flag.or(config.state.dir.as_deref()) {
        Some(directory) => Ok(directory.to_owned()),
        None if Path::new(SERVICE_STATE_DIR).exists() => Ok(PathBuf::from(SERVICE_STATE_DIR)),
        None => default_state_dir(),
    }
}
