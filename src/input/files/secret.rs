//! Reading a password or token from its file.

use std::path::Path;

use anyhow::{Result, ensure};

use super::read::read_text;
use crate::model::Secret;

const LIMIT_MIB: u64 = 1;

/// A password or token: the file's only line.
pub(crate) fn read_secret(path: &Path) -> Result<Secret<String>> {
    let text = read_text(path, LIMIT_MIB)?;
    let secret = text.trim();
    ensure!(
        !secret.is_empty() && !secret.contains(char::is_control),
        "{} must hold one line: the password or token",
        path.display()
    );
    Ok(Secret::new(secret.to_owned()))
}
