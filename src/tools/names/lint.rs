//! What is wrong with a node name map: for ibmon, for the stock tools, and for the fabric at hand.

use rustc_hash::FxHashMap;

use crate::{
    input::parse::{NameMap, Problem},
    model::{Guid, Topology},
};

/// The longest line that the stock tools can read.
const MAX_LINE_LENGTH: usize = 254;

/// Something amiss with an entry that ibmon itself can read.
#[derive(Debug, thiserror::Error)]
enum Flaw<'a> {
    #[error("the stock tools discard the whole map over this; put a space after the GUID")]
    NoSpaceAfterGuid,
    #[error("the stock tools cannot read a line this long; shorten it")]
    LineTooLong,
    #[error("the stock tools cut the name at its #")]
    HashInName,
    #[error("line {first_line} gives another node the name \"{name}\" too")]
    SharedName { first_line: usize, name: &'a str },
    #[error("{guid} is a port's GUID; use its node's, {node_guid}")]
    PortGuid { guid: Guid, node_guid: Guid },
    #[error("{guid} (\"{name}\") is not on the fabric now")]
    NotOnFabric { guid: Guid, name: &'a str },
}

/// The first entry that gave some node a name.
struct FirstUse {
    line: usize,
    guid: Guid,
}

/// The problems in the text of a map, by line. With no topologies, only the text is judged.
pub(crate) fn lint_names(text: &str, topologies: &[&Topology]) -> Vec<Problem> {
    let mut problems = NameMap::from_text(text).problems;
    let known_guids = KnownGuids::new(topologies);
    let mut first_uses = FxHashMap::default();

    for entry in NameMap::entries(text) {
        let guid = entry.guid;
        let name = entry.name;
        let mut flaws = flaws_for_stock_tools(entry.text, &name);
        let this_use = FirstUse {
            line: entry.line,
            guid,
        };
        let first_use = first_uses.entry(name.clone()).or_insert(this_use);
        if first_use.guid != guid {
            flaws.push(Flaw::SharedName {
                first_line: first_use.line,
                name: &name,
            });
        }
        if let Some(flaw) = known_guids.flaw_of(guid, &name) {
            flaws.push(flaw);
        }
        for flaw in flaws {
            problems.push(Problem::new(entry.line, flaw.to_string()));
        }
    }
    problems.sort_by_key(|problem| problem.line);
    problems
}

fn flaws_for_stock_tools<'a>(line: &str, name: &str) -> Vec<Flaw<'a>> {
    let mut flaws = Vec::new();
    let after_guid = line.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    if !after_guid.starts_with(char::is_whitespace) {
        flaws.push(Flaw::NoSpaceAfterGuid);
    }
    if line.len() > MAX_LINE_LENGTH {
        flaws.push(Flaw::LineTooLong);
    }
    if name.contains('#') {
        flaws.push(Flaw::HashInName);
    }
    flaws
}

/// The GUIDs that are on the fabrics.
struct KnownGuids<'a> {
    topologies: &'a [&'a Topology],
    /// The node GUID for each port GUID.
    node_of_port: FxHashMap<Guid, Guid>,
    /// Whether all node GUIDs are known. They are not if there is no topology, or if it came from a
    /// file that has only port GUIDs.
    has_every_node: bool,
}

impl<'a> KnownGuids<'a> {
    fn new(topologies: &'a [&'a Topology]) -> Self {
        let mut node_of_port = FxHashMap::default();
        let mut has_every_node = !topologies.is_empty();
        for node in topologies.iter().flat_map(|topology| topology.nodes()) {
            if node.guid_is_port {
                has_every_node = false;
            }
            for port_guid in node.ports.iter().filter_map(|port| port.guid) {
                node_of_port.insert(port_guid, node.guid);
            }
        }
        Self {
            topologies,
            node_of_port,
            has_every_node,
        }
    }

    fn flaw_of<'n>(&self, guid: Guid, name: &'n str) -> Option<Flaw<'n>> {
        let mut topologies = self.topologies.iter();
        if topologies.any(|topology| topology.node(guid).is_some()) {
            None
        } else if let Some(&node_guid) = self.node_of_port.get(&guid) {
            Some(Flaw::PortGuid { guid, node_guid })
        } else if self.has_every_node {
            Some(Flaw::NotOnFabric { guid, name })
        } else {
            None
        }
    }
}
