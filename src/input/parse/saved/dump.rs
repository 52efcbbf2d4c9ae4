//! The topology file of `ibnetdiscover`; see TOPOLOGY FILE FORMAT in ibnetdiscover(8).
//!
//! A node's record is some `key=value` lines, a header, and a line for each link:
//!
//! ```text
//! vendid=0x2c9
//! Switch 36 "S-0002c90300001234"  # "leaf1" enhanced port 0 lid 2 lmc 0
//! [1] "H-0002c90300005678"[1](2c90300005679)  # "node1 mlx5_0" lid 7 4xHDR
//! ```

use super::{
    builder::Builder,
    contents::Dialect,
    mention::{LinkMention, Mention, StatedRate, port_number},
};
use crate::{
    input::parse::text::{before, c_integer, lines},
    model::{FileFlaw, GapKind, Guid, Lid, NodeKind, PortId, Speed, Width},
};

/// The LMC field of PortInfo has three bits.
const MAX_LMC: u16 = 7;

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut parser = Parser {
        builder: Builder::new(Dialect::Dump),
        preamble: Preamble::default(),
        current: None,
    };
    for (number, line) in lines(text) {
        parser.read_line(number, line);
    }
    parser.builder
}

/// Whether the line surely is a node's header: a type, a number, and then a quote.
pub(super) fn is_header(line: &str) -> bool {
    HeaderStart::parse(line).is_some_and(|start| {
        let after_count = start.rest.trim_start().trim_start_matches(char::is_numeric);
        after_count.trim_start().starts_with('"')
    })
}

struct Parser<'a> {
    builder: Builder<'a>,
    /// What has been read for the next header.
    preamble: Preamble,
    /// The node whose links come next.
    current: Option<NodeId>,
}

impl<'a> Parser<'a> {
    fn read_line(&mut self, number: usize, line: &'a str) {
        if let Some(comment) = line.strip_prefix('#') {
            self.read_comment(comment);
        } else if looks_like_link(line) {
            self.read_link(number, line);
        } else if let Some(start) = HeaderStart::parse(line) {
            self.read_header(number, start);
        } else if line.contains("bad status") || line.contains("timed out") {
            self.read_warning(number, line);
        } else if holds_node_id(line) || self.preamble.read(line).is_err() {
            self.builder
                .warn(number, "skipped; it looks like a damaged record");
            self.current = None;
        } else if line.starts_with("vendid") {
            // The next record starts, so the last one is whole.
            self.current = None;
            self.builder.last_switch = None;
        }
    }

    fn read_comment(&mut self, comment: &str) {
        let words: Vec<&str> = comment.split_ascii_whitespace().collect();
        match words[..] {
            ["Initiated", "from", "node", guid, ..] => self.builder.origin = Guid::from_hex(guid),
            // ibmon's own export notes what it could not read.
            ["Gap:", what, guid, port] => {
                if let Some(what) = GapKind::from_spelling(what)
                    && let Some(guid) = Guid::from_hex(guid)
                    && let Ok(port) = port.parse()
                {
                    let id = PortId { guid, port };
                    self.builder.add_gap(id, what, FileFlaw::NotedAsGap);
                }
            }
            _ => {}
        }
    }

    fn read_link(&mut self, number: usize, line: &'a str) {
        let Some(node) = self.current else {
            self.builder
                .warn(number, "skipped; this link has no node's header above it");
            return;
        };
        let Some(link) = parse_link(line, node) else {
            self.builder.warn(
                number,
                "skipped; expected a link, such as: [1] \"S-0002c90300001234\"[7]",
            );
            self.builder
                .add_node_gap(node.guid, FileFlaw::DamagedLine(number));
            return;
        };
        self.builder.link(number, link);
    }

    fn read_header(&mut self, number: usize, start: HeaderStart) {
        self.current = self.define_node(number, start);
        let current_switch = self.current.filter(|node| node.kind == NodeKind::Switch);
        self.builder.last_switch = current_switch.map(|node| node.guid);
        if self.current.is_none() {
            self.builder.warn(
                number,
                "skipped; expected a header, such as: Switch 36 \"S-0002c90300001234\"",
            );
        }
    }

    /// `None` if the header cannot be used.
    fn define_node(&mut self, number: usize, start: HeaderStart) -> Option<NodeId> {
        let preamble = std::mem::take(&mut self.preamble);
        let HeaderStart { kind, rest } = start;
        let (identity, comment) = rest.split_once('#').unwrap_or((rest, ""));
        let identity = Quoted::split(identity);
        let comment = Quoted::split(comment);
        let port_count = port_number(identity.before)?;
        let guid = NodeId::parse(identity.inside?)?.guid;

        let mut mention = Mention::new(guid, 0, kind);
        mention.description = comment.inside;
        read_address(comment.after, &mut mention);
        let node = self.builder.define(number, mention)?;
        let is_repeated = node.port_count.is_some();
        node.port_count = Some(port_count);
        node.vendor_id = preamble.vendor_id;
        node.device_id = preamble.device_id;
        node.system_guid = preamble.system_guid;
        node.enhanced_port0 = if comment.after.contains("port 0") {
            Some(comment.after.contains("enhanced"))
        } else {
            None
        };
        if is_repeated {
            let message = format!("{guid} has a record above too; the two are merged");
            self.builder.warn(number, message);
        }
        Some(NodeId { kind, guid })
    }

    /// A warning of ibnetdiscover's, which got into the file along with its output.
    fn read_warning(&mut self, number: usize, line: &str) {
        self.builder.warn(
            number,
            "ibnetdiscover got no answer here, so the file may lack part of the fabric",
        );
        if let Some(route) = directed_route_in(line) {
            self.builder.unanswered_routes.push(route);
        }
    }
}

/// The `key=value` lines above a header.
#[derive(Default)]
struct Preamble {
    vendor_id: Option<u32>,
    device_id: Option<u16>,
    system_guid: Option<Guid>,
}

/// One of the preamble's keys has a value that is no number.
struct NotANumber;

impl Preamble {
    /// Passes over a line that has none of its keys.
    fn read(&mut self, line: &str) -> Result<(), NotANumber> {
        let Some((key, value)) = line.split_once('=') else {
            return Ok(());
        };
        let number = c_integer(before(value, &['#', '(']).trim());
        match key.trim().to_ascii_lowercase().as_str() {
            "vendid" => self.vendor_id = number.and_then(|number| number.try_into().ok()),
            "devid" => self.device_id = number.and_then(|number| number.try_into().ok()),
            "sysimgguid" => self.system_guid = number.and_then(Guid::non_zero),
            _ => return Ok(()),
        }
        match number {
            Some(_) => Ok(()),
            None => Err(NotANumber),
        }
    }
}

/// A line that starts as a header does, with a node's type and then a digit.
#[derive(Clone, Copy)]
struct HeaderStart<'a> {
    kind: NodeKind,
    /// What follows the type. Terminal logs lose the tab in between.
    rest: &'a str,
}

impl<'a> HeaderStart<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        const KINDS: [(&str, NodeKind); 4] = [
            ("switch", NodeKind::Switch),
            ("ca", NodeKind::Ca),
            ("hca", NodeKind::Ca),
            ("rt", NodeKind::Router),
        ];
        let (word, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphabetic())?);
        let (_, kind) = KINDS
            .into_iter()
            .find(|(spelling, _)| word.eq_ignore_ascii_case(spelling))?;
        let has_count = rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
        has_count.then_some(Self { kind, rest })
    }
}

/// How the file refers to a node, such as `S-0002c90300001234`.
#[derive(Clone, Copy)]
struct NodeId {
    kind: NodeKind,
    guid: Guid,
}

impl NodeId {
    fn parse(text: &str) -> Option<Self> {
        let (letter, digits) = text.split_once('-')?;
        let kind = match letter {
            "S" | "s" => NodeKind::Switch,
            "H" | "h" => NodeKind::Ca,
            "R" | "r" => NodeKind::Router,
            _ => return None,
        };
        let guid = Guid::from_hex(digits)?;
        Some(Self { kind, guid })
    }
}

fn holds_node_id(line: &str) -> bool {
    const STARTS: [&str; 3] = ["\"S-", "\"H-", "\"R-"];
    STARTS.iter().any(|start| line.contains(start))
}

/// Text that is split at its first and last quotes, since a name may hold quotes itself.
struct Quoted<'a> {
    /// All of the text, if it has no two quotes.
    before: &'a str,
    inside: Option<&'a str>,
    after: &'a str,
}

impl<'a> Quoted<'a> {
    fn split(text: &'a str) -> Self {
        if let Some((before, rest)) = text.split_once('"')
            && let Some((inside, after)) = rest.rsplit_once('"')
        {
            return Self {
                before,
                inside: Some(inside),
                after,
            };
        }
        Self {
            before: text,
            inside: None,
            after: "",
        }
    }
}

/// A shell's prompt, such as `[root@admin1 ~]#`, starts with a bracket too.
fn looks_like_link(line: &str) -> bool {
    line.strip_prefix('[')
        .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
}

fn parse_link(line: &str, node: NodeId) -> Option<LinkMention<'_>> {
    let (cabling, comment) = line.split_once('#').unwrap_or((line, ""));
    let cabling = Quoted::split(cabling);
    let peer = NodeId::parse(cabling.inside?)?;
    let mut near = parse_port(cabling.before, node)?;
    let mut far = parse_port(cabling.after, peer)?;

    // The comment has this port's address, the peer's description, the peer's address and the
    // rate. A switch's own address is in its header instead.
    let comment = Quoted::split(comment);
    if node.kind != NodeKind::Switch {
        read_address(comment.before, &mut near);
    }
    far.description = comment.inside;
    read_address(comment.after, &mut far);
    let rate = match comment.inside {
        Some(_) => rate_in(comment.after),
        None => rate_in(comment.before),
    };
    near.rate = rate;
    far.rate = rate;
    Some(LinkMention { near, far })
}

/// Such as `[1](2c903001234)`: a port's number, and perhaps its GUID.
fn parse_port<'a>(text: &str, node: NodeId) -> Option<Mention<'a>> {
    /// A short number in parentheses is a front panel's label, and no GUID.
    const LONGEST_LABEL: usize = 3;
    let (number, rest) = text.trim_start().strip_prefix('[')?.split_once(']')?;
    let mut mention = Mention::new(node.guid, port_number(number)?, node.kind);
    for group in rest.split('(').skip(1) {
        if let Some((digits, _)) = group.split_once(')')
            && digits.len() > LONGEST_LABEL
            && let Some(guid) = Guid::from_hex(digits)
        {
            mention.port_guid = Some(guid);
        }
    }
    Some(mention)
}

/// Reads words such as `lid 4 lmc 1`.
fn read_address(text: &str, mention: &mut Mention) {
    mention.lid = number_after(text, "lid").and_then(Lid::new);
    mention.lmc = match number_after(text, "lmc") {
        Some(lmc @ ..=MAX_LMC) => lmc as u8,
        _ => 0,
    };
}

fn number_after(text: &str, key: &str) -> Option<u16> {
    let mut words = text.split_ascii_whitespace();
    words.find(|word| word.eq_ignore_ascii_case(key))?;
    words.next()?.parse().ok()
}

/// From the first word that starts with a width, such as `4xHDR`.
fn rate_in(text: &str) -> StatedRate {
    let mut words = text.split_ascii_whitespace();
    words.find_map(parse_rate).unwrap_or_default()
}

fn parse_rate(word: &str) -> Option<StatedRate> {
    let (width, speed) = word.split_at(word.find(['x', 'X'])? + 1);
    Some(StatedRate {
        width: Some(Width::from_spelling(width)?),
        speed: Speed::from_spelling(speed),
    })
}

/// The ports that a directed route leaves by, from a word such as `0,1,17`.
fn directed_route_in(warning: &str) -> Option<Vec<u8>> {
    let mut words = warning.split([' ', ';']);
    let ports = words.find_map(|word| word.strip_prefix("0,"))?;
    ports.split(',').map(port_number).collect()
}
