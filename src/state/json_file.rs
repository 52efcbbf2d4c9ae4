//! The small JSON files of the state directory, each of which is read and written whole.

use std::{io::ErrorKind, path::Path};

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::input::files::write_atomically;

/// `None` if there is no such file.
pub(super) fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let parsed = serde_json::from_slice(&bytes);
    parsed
        .map(Some)
        .with_context(|| format!("{} is damaged", path.display()))
}

pub(super) fn save(path: &Path, contents: &impl Serialize) -> Result<()> {
    let saved = write_atomically(path, |out| Ok(serde_json::to_writer(out, contents)?));
    saved.with_context(|| format!("cannot write {}", path.display()))
}
