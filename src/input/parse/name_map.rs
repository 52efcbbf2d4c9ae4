//! The node name map of infiniband-diags: a node GUID and a name on each line.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Problem, c_integer, uncommented_lines};
use crate::model::{Guid, Topology, printable};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct NameMap {
    names: FxHashMap<Guid, String>,
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}

fn entry(line: &str) -> Result<(Guid, String), String> {
    let (guid, rest) = line.split_at(
        line.find(|c| is_separator(c) || c == '"' || c == '#')
            .unwrap_or(line.len()),
    );
    let guid = c_integer(guid)
        .ok_or("skipped; expected a GUID and a name, such as: 0x0002c90300001234 \"leaf1\"")?;
    let rest = rest.trim_start_matches(is_separator);
    let name = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map_or(quoted, |(name, _)| name),
        None => rest.split('#').next().unwrap_or_default().trim_end(),
    };
    match printable(name) {
        name if name.trim().is_empty() => {
            Err(format!("skipped; {} has no name after it", Guid(guid)))
        }
        name => Ok((Guid(guid), name)),
    }
}

impl NameMap {
    /// Unlike in the stock tools, a bad line costs only itself, and a quoted name may hold `#`.
    pub fn parse(text: &str) -> (Self, Vec<Problem>) {
        let (mut map, mut problems) = (Self::default(), Vec::new());
        for (number, line) in uncommented_lines(text) {
            match entry(line).map(|(guid, name)| (map.names.entry(guid), name)) {
                Ok((Entry::Vacant(slot), name)) => drop(slot.insert(name)),
                Ok((Entry::Occupied(first), name)) if *first.get() == name => {}
                Ok((Entry::Occupied(first), _)) => {
                    let message = format!(
                        "skipped; {} is already named \"{}\"",
                        first.key(),
                        first.get()
                    );
                    problems.push(Problem::new(number, message));
                }
                Err(message) => problems.push(Problem::new(number, message)),
            }
        }
        (map, problems)
    }

    /// Each entry with its line and the number of that.
    pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str, Guid, String)> {
        uncommented_lines(text).filter_map(|(number, line)| {
            entry(line)
                .ok()
                .map(|(guid, name)| (number, line, guid, name))
        })
    }

    pub fn get(&self, guid: Guid) -> Option<&str> {
        self.names.get(&guid).map(String::as_str)
    }

    /// A saved fabric keeps the names that it was saved with, unless the map has others.
    pub fn overlay(&self, topology: &mut Topology) {
        for node in topology.nodes_mut() {
            self.get(node.guid)
                .into_iter()
                .for_each(|name| node.rename(Some(name)));
        }
    }

    pub fn apply(&self, topology: &mut Topology) {
        topology
            .nodes_mut()
            .iter_mut()
            .for_each(|node| node.rename(self.get(node.guid)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_names_as_people_type_them() {
        let text = "# map\r\n\r\n0x1 \"a  b\" junk\r\n0X2\tplain name  # note\n3 \"x#y\"\n010,\"octal\"\n0x5 \"open\r0x6;semi";
        let (map, problems) = NameMap::parse(text);
        assert_eq!(problems, []);
        let names = [1, 2, 3, 8, 5, 6].map(|guid| map.get(Guid(guid)).unwrap());
        assert_eq!(
            names,
            ["a  b", "plain name", "x#y", "octal", "open", "semi"]
        );
    }

    #[test]
    fn a_bad_line_costs_only_itself() {
        let (map, problems) =
            NameMap::parse("0002c9ab x\n0x1 \"first\"\n0x1 \"second\"\n0x2 # note\n0x3 c\n");
        assert_eq!(
            problems
                .iter()
                .map(|problem| problem.line)
                .collect::<Vec<_>>(),
            [1, 3, 4]
        );
        assert_eq!(
            [1, 2, 3].map(|guid| map.get(Guid(guid))),
            [Some("first"), None, Some("c")]
        );
    }
}
