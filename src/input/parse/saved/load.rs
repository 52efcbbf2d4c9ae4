//! Recognises the format of a saved fabric, and hands the text to that format's parser.

use std::{path::Path, sync::Arc};

use anyhow::anyhow;

use super::{
    contents::{Dialect, Saved},
    db_csv, dump, link_info, listing, omnipath, snapshot, subnet_list,
};
use crate::{
    input::parse::{NameMap, Problem, text::lines, warn_of},
    model::printable,
};

/// The format that this line can only be from, if any.
fn dialect_of(line: &str) -> Option<Dialect> {
    if snapshot::is_start(line) {
        Some(Dialect::Snapshot)
    } else if dump::is_header(line) {
        Some(Dialect::Dump)
    } else if listing::is_record(line) {
        Some(Dialect::Listing)
    } else if omnipath::is_start(line) {
        Some(Dialect::OmniPath)
    } else if link_info::is_record(line) {
        Some(Dialect::LinkInfo)
    } else if subnet_list::is_record(line) {
        Some(Dialect::SubnetList)
    } else if db_csv::is_start(line) {
        Some(Dialect::DbCsv)
    } else {
        None
    }
}

/// `None` if it is in no known format. `name` is for a format that has none for the fabric.
pub(crate) fn parse_saved(text: &str, name: &str) -> Option<Result<Saved, Problem>> {
    // A terminal's log has a banner before the first line that tells the format.
    for (number, line) in lines(text) {
        let Some(dialect) = dialect_of(line) else {
            continue;
        };
        return Some(match dialect {
            Dialect::Snapshot => snapshot::parse(&text[text.find(line)?..], number),
            Dialect::Dump => dump::parse(text).finish(name),
            Dialect::Listing => listing::parse(text).finish(name),
            Dialect::OmniPath => omnipath::parse(text).finish(name),
            Dialect::LinkInfo => link_info::parse(text).finish(name),
            Dialect::SubnetList => subnet_list::parse(text).finish(name),
            Dialect::DbCsv => db_csv::parse(text, name),
        });
    }
    None
}

/// As `parse_saved`, but also logs what is wrong with the text, and applies the node name map.
pub(crate) fn load_saved(
    text: &str,
    path: &Path,
    names: &NameMap,
) -> anyhow::Result<Option<Saved>> {
    let Some(parsed) = parse_saved(text, &fabric_name(path)) else {
        return Ok(None);
    };
    let mut saved = parsed.map_err(|problem| anyhow!("{}, {problem}", path.display()))?;
    warn_of(&saved.problems, path.display());
    for fabric in &mut saved.fabrics {
        names.overlay(Arc::make_mut(&mut fabric.topology));
    }
    Ok(Some(saved))
}

/// The file's name without its extensions.
fn fabric_name(path: &Path) -> String {
    match path.file_prefix() {
        Some(prefix) if path != "-" => printable(&prefix.to_string_lossy()),
        _ => "stdin".to_owned(),
    }
}
