//! Reads a file as text, within a limit, so that a wrong file cannot fill the memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;

/// A snapshot of a full 48,000-LID subnet, with totals and rates, takes under half of this.
const SAVED_LIMIT_MIB: u64 = 1024;
const BYTES_PER_MIB: u64 = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

pub(crate) fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    Ok(decode(
        &read_bytes(File::open(path), path, limit_mib)?,
        path,
    ))
}

/// A saved fabric, which may be gzipped. `-` is stdin.
pub(crate) fn read_saved(path: &Path) -> Result<String> {
    Ok(decode(&read_saved_bytes(path)?, path))
}

/// As `read_saved`, for a file that may not be text.
pub(crate) fn read_saved_bytes(path: &Path) -> Result<Vec<u8>> {
    read_bytes(open_saved(path), path, SAVED_LIMIT_MIB)
}

/// UTF-8, or UTF-16 with a byte order mark. Any host can put other bytes in its description, so
/// they are replaced, with a warning.
pub(crate) fn decode(bytes: &[u8], path: &Path) -> String {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors && let Some(words) = words_on_bad_bytes(&text) {
        tracing::warn!("{}: {words}", path.display());
    }
    text.into_owned()
}

/// What to say of decoded text if some of its bytes were not text.
pub(crate) fn words_on_bad_bytes(text: &str) -> Option<String> {
    let (before, _) = text.split_once(char::REPLACEMENT_CHARACTER)?;
    let line = before.split('\n').count();
    Some(format!(
        "line {line} holds bytes that are not UTF-8 text; save it as UTF-8"
    ))
}

fn open_saved(path: &Path) -> io::Result<Box<dyn Read>> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut source = BufReader::new(source);
    if source.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Ok(Box::new(MultiGzDecoder::new(source)))
    } else {
        Ok(Box::new(source))
    }
}

/// Honours a byte order mark, and replaces what is not text.
fn read_bytes(opened: io::Result<impl Read>, path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    if let Ok(metadata) = path.metadata() {
        check_size(metadata.len(), path, limit_mib)?;
    }
    // The size of a pipe, or of what a gzipped file holds, shows only as it is read.
    let one_too_many = limit_mib * BYTES_PER_MIB + 1;
    let mut bytes = Vec::new();
    match opened.and_then(|source| source.take(one_too_many).read_to_end(&mut bytes)) {
        Ok(_) => {}
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            tracing::warn!("{} is cut off", path.display());
        }
        Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
    check_size(bytes.len() as u64, path, limit_mib)?;
    Ok(bytes)
}

fn check_size(size: u64, path: &Path, limit_mib: u64) -> Result<()> {
    ensure!(
        size <= limit_mib * BYTES_PER_MIB,
        "{} is over the limit of {limit_mib} MiB; is it the right file?",
        path.display()
    );
    Ok(())
}
