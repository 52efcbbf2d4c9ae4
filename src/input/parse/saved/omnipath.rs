//! An Omni-Path map: the output of `opaextractlids` under `LIDS`, and of `opaextractlink` under
//! `LINKS`. A link gives only the names of its nodes, so the two are joined by name.
//!
//! ```text
//! LIDS
//! 0x0011750101000001;1;FI;node1 hfi1_0;0x0001
//! 0x0011750102000001;0;SW;edge;0x000a
//! LINKS
//! Rate;LinkDetails;Port.NodeDesc;Port.PortNum;Port.NodeDesc;Port.PortNum
//! 100g;;node1 hfi1_0;1;edge;7
//! ```

use rustc_hash::FxHashMap;

use super::{
    builder::Builder,
    contents::Dialect,
    mention::{LinkMention, Mention, port_number},
};
use crate::{
    input::parse::text::{c_integer, uncommented_lines},
    model::{FileFlaw, GapKind, Guid, Lid, NodeKind},
};

pub(super) fn is_start(line: &str) -> bool {
    is_heading(line, "LIDS")
}

/// A spreadsheet pads a row with separators.
fn is_heading(line: &str, heading: &str) -> bool {
    line.trim_end_matches(';').eq_ignore_ascii_case(heading)
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut parser = Parser {
        builder: Builder::new(Dialect::OmniPath),
        nodes_by_name: FxHashMap::default(),
        has_lost_a_link: false,
    };
    let mut lines = uncommented_lines(text)
        .skip_while(|(_, line)| !is_start(line))
        .skip(1);
    for (number, line) in lines.by_ref() {
        if is_heading(line, "LINKS") {
            break;
        }
        parser.read_node(number, line);
    }
    if let Some(first_column) = lines.find_map(|(_, line)| column_of_first_name(line)) {
        for (number, line) in lines {
            let cells: Vec<&str> = line.split(';').skip(first_column).map(str::trim).collect();
            parser.read_link(number, &cells);
        }
    }
    parser.report_nodes_without_links();
    parser.builder
}

/// `None` unless the line is the row of titles under `LINKS`.
fn column_of_first_name(line: &str) -> Option<usize> {
    line.split(';')
        .position(|title| title.trim().eq_ignore_ascii_case("Port.NodeDesc"))
}

/// A row under `LIDS`.
struct NodeRow<'a> {
    line: usize,
    node: Mention<'a>,
}

/// Why one end of a row under `LINKS` cannot be used.
#[derive(Debug, Clone, Copy, thiserror::Error)]
enum BadEnd {
    #[error("it names a node that is not under LIDS")]
    UnknownName,
    #[error("links join by name, and several nodes have this one")]
    SharedName,
    #[error("expected a port number")]
    NoPortNumber,
}

struct Parser<'a> {
    builder: Builder<'a>,
    nodes_by_name: FxHashMap<Option<&'a str>, Vec<NodeRow<'a>>>,
    /// Whether there has been a link of which neither end could be used.
    has_lost_a_link: bool,
}

impl<'a> Parser<'a> {
    fn read_node(&mut self, number: usize, line: &'a str) {
        if let Some(node) = parse_node(line)
            && self.builder.define(number, node).is_some()
        {
            let rows = self.nodes_by_name.entry(node.description).or_default();
            rows.push(NodeRow { line: number, node });
        } else {
            self.builder
                .warn(number, "skipped; expected GUID;port;FI or SW;name;LID");
        }
    }

    /// `cells` are a name and a port number for each end.
    fn read_link(&mut self, number: usize, cells: &[&'a str]) {
        let cell = |index: usize| cells.get(index).copied();
        let first = self.find_end(cell(0), cell(1));
        let second = self.find_end(cell(2), cell(3));
        let flaw = FileFlaw::UnusableLine(number);
        match (first, second) {
            (Ok(near), Ok(far)) => {
                // The file lists each link once, so its row counts for both ends.
                self.builder.link(number, LinkMention { near, far });
                let reversed = LinkMention {
                    near: far,
                    far: near,
                };
                self.builder.link(number, reversed);
            }
            (Err(error), Ok(end)) | (Ok(end), Err(error)) => {
                self.builder.warn(number, format!("skipped; {error}"));
                self.builder.add_gap(end.id, GapKind::Peer, flaw);
            }
            (Err(error), Err(_)) => {
                self.builder.warn(number, format!("skipped; {error}"));
                self.report_lost_link(flaw);
            }
        }
    }

    fn find_end(&self, name: Option<&'a str>, port: Option<&str>) -> Result<Mention<'a>, BadEnd> {
        let rows = self.nodes_by_name.get(&name).ok_or(BadEnd::UnknownName)?;
        let [row] = rows.as_slice() else {
            return Err(BadEnd::SharedName);
        };
        let mut end = row.node;
        end.id.port = port.and_then(port_number).ok_or(BadEnd::NoPortNumber)?;
        Ok(end)
    }

    /// The link could have been on any switch, so each gets a gap, once.
    fn report_lost_link(&mut self, flaw: FileFlaw) {
        if self.has_lost_a_link {
            return;
        }
        self.has_lost_a_link = true;
        for row in self.nodes_by_name.values().flatten() {
            if row.node.kind == NodeKind::Switch {
                self.builder.add_node_gap(row.node.id.guid, flaw);
            }
        }
    }

    fn report_nodes_without_links(&mut self) {
        for row in self.nodes_by_name.values().flatten() {
            let guid = row.node.id.guid;
            if self.builder.has_no_ports(guid) {
                self.builder.warn(
                    row.line,
                    "no usable row under LINKS has this node; is the file cut off?",
                );
                self.builder.add_node_gap(guid, FileFlaw::NoLink);
            }
        }
    }
}

/// `GUID;port;FI|SW;name;LID`, where the name may hold separators.
fn parse_node(line: &str) -> Option<Mention<'_>> {
    let (front, lid) = line.trim_end_matches(';').rsplit_once(';')?;
    let cells: Vec<&str> = front.splitn(4, ';').map(str::trim).collect();
    let [guid, _port, kind, name] = cells[..] else {
        return None;
    };
    let kind = match kind.to_ascii_uppercase().as_str() {
        "FI" => NodeKind::Ca,
        "SW" => NodeKind::Switch,
        _ => return None,
    };
    let guid = Guid::from_hex(guid)?;
    let lid = c_integer(lid.trim())?;
    Some(Mention {
        description: Some(name),
        lid: u16::try_from(lid).ok().and_then(Lid::new),
        port_guid: Some(guid),
        ..Mention::new(guid, 0, kind)
    })
}
