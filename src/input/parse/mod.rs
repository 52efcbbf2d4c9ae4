//! The text formats that users hand to ibmon. No I/O.

mod cabling;
mod m_keys;
mod name_map;
mod saved;
mod thresholds;

use std::fmt;

pub(crate) use cabling::{PlannedEnd, PlannedLink, parse_cabling};
pub(crate) use m_keys::{parse_guid2mkey, parse_m_key, parse_neighbors};
pub(crate) use name_map::NameMap;
pub(crate) use saved::{Dialect, Saved, load_saved, parse_saved};
pub(crate) use thresholds::parse_thresholds;

/// Something wrong with one line of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// Logs the first few, so that a wrong file does not fill the screen.
pub(crate) fn warn_of(problems: &[Problem], file: impl fmt::Display) {
    const SHOWN: usize = 10;
    problems
        .iter()
        .take(SHOWN)
        .for_each(|problem| tracing::warn!("{file}, {problem}"));
    if problems.len() > SHOWN {
        tracing::warn!("{file}: and {} more such lines", problems.len() - SHOWN);
    }
}

/// The lines that are not blank, trimmed and with their numbers, whatever ends them.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..)
        .zip(text.split('\n'))
        .flat_map(|(number, line)| line.split('\r').map(move |part| (number, part.trim())))
        .filter(|(_, line)| !line.is_empty())
}

pub(crate) fn uncommented_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|(_, line)| !line.starts_with('#'))
}

/// A number as C's `strtoull` reads it, which is how the stock tools read theirs.
pub(crate) fn c_integer(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', ..] => u64::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}
