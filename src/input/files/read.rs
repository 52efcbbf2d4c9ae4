//! A file as text.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;

/// A snapshot of a full 48,000-LID subnet, with totals and rates, takes under half of this.
const SAVED_LIMIT_MIB: u64 = 1024;

pub(crate) fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    decode(File::open(path), path, limit_mib)
}

/// A saved fabric, which may be gzipped. `-` is stdin.
pub(crate) fn read_saved(path: &Path) -> Result<String> {
    let open = || -> io::Result<Box<dyn Read>> {
        let source: Box<dyn Read> = if path == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut source = BufReader::new(source);
        Ok(if source.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            Box::new(MultiGzDecoder::new(source))
        } else {
            Box::new(source)
        })
    };
    decode(open(), path, SAVED_LIMIT_MIB)
}

/// Honours a byte order mark, and replaces what is not text.
fn decode(source: io::Result<impl Read>, path: &Path, limit_mib: u64) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), limit_mib << 20);
    let too_big = || {
        format!(
            "{} is over the limit of {limit_mib} MiB; is it the right file?",
            path.display()
        )
    };
    ensure!(
        !path.metadata().is_ok_and(|file| file.len() > limit),
        too_big()
    );
    match source.and_then(|source| source.take(limit + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            tracing::warn!("{} is cut off", path.display())
        }
        read => drop(read.with_context(|| format!("cannot read {}", path.display()))?),
    }
    ensure!(bytes.len() as u64 <= limit, too_big());
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
