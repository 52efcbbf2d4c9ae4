//! A file as text.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};

/// Honours a byte order mark, and replaces what is not text.
pub(crate) fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((limit_mib << 20) + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= limit_mib << 20,
        "{} is over the limit of {limit_mib} MiB; is it the right file?",
        path.display()
    );
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
