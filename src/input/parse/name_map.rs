//! The node name map of infiniband-diags: a node GUID and a name on each line.
//!
//! See NODE NAME MAP FILE FORMAT in ibnetdiscover(8).

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{
    problem::Parsed,
    text::{before, c_integer, uncommented_lines},
};
use crate::model::{Guid, Topology, printable};

/// The names that a user has given to nodes.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct NameMap {
    names: FxHashMap<Guid, String>,
}

/// A line that names a node.
#[derive(Debug)]
pub(crate) struct NameMapEntry<'a> {
    /// The number of the line.
    pub line: usize,
    /// The line as it was typed.
    pub text: &'a str,
    pub guid: Guid,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
enum BadEntry {
    #[error("expected a GUID and a name, such as: 0x0002c90300001234 \"leaf1\"")]
    NoGuid,
    #[error("{0} has no name after it")]
    NoName(Guid),
    #[error("{guid} is already named \"{first_name}\"")]
    SecondName { guid: Guid, first_name: String },
}

impl<'a> NameMapEntry<'a> {
    fn parse(line: usize, text: &'a str) -> Result<Self, BadEntry> {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, ',' | ';');
        let end_of_guid = text.find(|c| is_separator(c) || matches!(c, '"' | '#'));
        let (guid, rest) = text.split_at(end_of_guid.unwrap_or(text.len()));
        let guid = Guid::from(c_integer(guid).ok_or(BadEntry::NoGuid)?);

        let rest = rest.trim_start_matches(is_separator);
        let name = match rest.strip_prefix('"') {
            Some(quoted) => printable(before(quoted, &['"'])),
            None => printable(before(rest, &['#']).trim_end()),
        };
        if name.trim().is_empty() {
            return Err(BadEntry::NoName(guid));
        }
        Ok(Self {
            line,
            text,
            guid,
            name,
        })
    }
}

impl NameMap {
    /// Unlike in the stock tools, a bad line costs only itself, and a quoted name may hold `#`.
    pub fn from_text(text: &str) -> Parsed<Self> {
        let mut parsed = Parsed::<Self>::default();
        for (number, line) in uncommented_lines(text) {
            let added = NameMapEntry::parse(number, line).and_then(|entry| parsed.value.add(entry));
            if let Err(reason) = added {
                parsed.skip(number, reason);
            }
        }
        parsed
    }

    /// Of two names for one node, the first counts.
    fn add(&mut self, entry: NameMapEntry) -> Result<(), BadEntry> {
        match self.names.entry(entry.guid) {
            Entry::Vacant(slot) => {
                slot.insert(entry.name);
                Ok(())
            }
            Entry::Occupied(first) if *first.get() == entry.name => Ok(()),
            Entry::Occupied(first) => Err(BadEntry::SecondName {
                guid: entry.guid,
                first_name: first.get().clone(),
            }),
        }
    }

    /// Every line that names a node, even one that an earlier line has named.
    pub fn entries(text: &str) -> impl Iterator<Item = NameMapEntry<'_>> {
        uncommented_lines(text).filter_map(|(number, line)| NameMapEntry::parse(number, line).ok())
    }

    pub fn get(&self, guid: Guid) -> Option<&str> {
        self.names.get(&guid).map(String::as_str)
    }

    /// Renames only the nodes in the map, so that a saved fabric's others keep their saved names.
    pub fn overlay(&self, topology: &mut Topology) {
        for node in topology.nodes_mut() {
            if let Some(name) = self.get(node.guid) {
                node.rename(Some(name));
            }
        }
    }

    /// Names every node anew: from the map, or else from its description.
    pub fn apply(&self, topology: &mut Topology) {
        for node in topology.nodes_mut() {
            node.rename(self.get(node.guid));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_names_as_people_type_them() {
        let parsed = NameMap::from_text(
            "# map\r\n\r\n\
             0x1 \"a  b\" junk\r\n\
             0X2\tplain name  # note\n\
             3 \"x#y\"\n\
             010,\"octal\"\n\
             0x5 \"open\r\
             0x6;semi",
        );
        assert_eq!(parsed.problems, []);
        let name_of = |guid| parsed.value.get(Guid::from(guid));
        assert_eq!(name_of(1), Some("a  b"));
        assert_eq!(name_of(2), Some("plain name"));
        assert_eq!(name_of(3), Some("x#y"));
        assert_eq!(name_of(8), Some("octal"));
        assert_eq!(name_of(5), Some("open"));
        assert_eq!(name_of(6), Some("semi"));
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let parsed =
            NameMap::from_text("0002c9ab x\n0x1 \"first\"\n0x1 \"second\"\n0x2 # note\n0x3 c\n");
        let bad_lines: Vec<_> = parsed.problems.iter().map(|problem| problem.line).collect();
        assert_eq!(bad_lines, [1, 3, 4]);
        let name_of = |guid| parsed.value.get(Guid::from(guid));
        assert_eq!(name_of(1), Some("first"));
        assert_eq!(name_of(2), None);
        assert_eq!(name_of(3), Some("c"));
    }
}
