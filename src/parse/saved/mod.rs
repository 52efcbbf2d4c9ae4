//! Saved fabrics, told apart by their content.

mod builder;
mod dump;
mod listing;
mod omnipath;
mod snapshot;
#[cfg(test)]
mod tests;

use super::{Problem, lines};
use crate::model::{Fabric, Guid};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Snapshot,
    Dump,
    Listing,
    OmniPath,
}

#[derive(Debug)]
pub(crate) struct Saved {
    pub dialect: Dialect,
    /// Empty if the file does not say.
    pub host: String,
    pub fabrics: Vec<Fabric>,
    /// The nodes of a text format, as the file has them.
    pub order: Vec<Guid>,
    pub problems: Vec<Problem>,
}

fn dialect_of(line: &str) -> Option<Dialect> {
    match line {
        _ if line.starts_with('{') => Some(Dialect::Snapshot),
        _ if dump::is_record(line) => Some(Dialect::Dump),
        _ if listing::is_record(line) => Some(Dialect::Listing),
        _ if omnipath::is_section(line, "LIDS") => Some(Dialect::OmniPath),
        _ => None,
    }
}

/// `None` if it is in no known format. `name` is for a format that has none for the fabric.
pub(crate) fn parse_saved(text: &str, name: &str) -> Option<Result<Saved, Problem>> {
    let (line, start, dialect) =
        lines(text).find_map(|(number, line)| Some((number, line, dialect_of(line)?)))?;
    let builder = match dialect {
        Dialect::Snapshot => return Some(snapshot::parse(&text[text.find(start)?..], line)),
        Dialect::Dump => dump::parse(text),
        Dialect::Listing => listing::parse(text),
        Dialect::OmniPath => omnipath::parse(text),
    };
    Some(builder.finish(name, dialect))
}
