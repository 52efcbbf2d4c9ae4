//! Saved fabrics, told apart by their content.

mod builder;
mod dump;
mod listing;
mod omnipath;
mod snapshot;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc};

use super::{NameMap, Problem, lines, warn_of};
use crate::model::{Fabric, Guid, printable};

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

impl Saved {
    /// For work that would take the nodes that a partial snapshot leaves out for lost.
    pub fn whole(self, path: &Path) -> anyhow::Result<Self> {
        anyhow::ensure!(
            self.fabrics.iter().all(|fabric| fabric.chosen.is_none()),
            "{} holds only a shard's ports, or chosen nodes', and only `ibmon counters` reads that; \
             save the whole fabric with `ibmon discover --json`",
            path.display()
        );
        Ok(self)
    }
}

fn dialect_of(line: &str) -> Option<Dialect> {
    match line {
        _ if line
            .strip_prefix('{')
            .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('"')) =>
        {
            Some(Dialect::Snapshot)
        }
        _ if dump::is_record(line) => Some(Dialect::Dump),
        _ if listing::is_whole_record(line) => Some(Dialect::Listing),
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

/// Also logs what is wrong with the text, and gives the nodes their mapped names.
pub(crate) fn load_saved(
    text: &str,
    path: &Path,
    names: &NameMap,
) -> anyhow::Result<Option<Saved>> {
    let name = path
        .file_prefix()
        .filter(|_| path != "-")
        .map_or("stdin".into(), |name| name.to_string_lossy());
    let Some(saved) = parse_saved(text, &printable(&name)) else {
        return Ok(None);
    };
    let mut saved = saved.map_err(|problem| anyhow::anyhow!("{}, {problem}", path.display()))?;
    warn_of(&saved.problems, path.display());
    saved
        .fabrics
        .iter_mut()
        .for_each(|fabric| names.overlay(Arc::make_mut(&mut fabric.topology)));
    Ok(Some(saved))
}
