//! The port listing of `ibnetdiscover -p`, which has a line for each port.
//!
//! An end is a type, a LID, a port number and a port GUID. The first line here has a peer, and the
//! second has none:
//!
//! ```text
//! SW 5 1 0x0002c90300001234 4x QDR - CA 7 1 0x0002c90300005679 ( 'leaf1' - 'node1 mlx4_0' )
//! SW 5 2 0x0002c90300001234 4x SDR 'leaf1'
//! ```

use super::{
    builder::Builder,
    contents::Dialect,
    mention::{LinkMention, Mention, StatedRate, port_number},
};
use crate::{
    input::parse::text::uncommented_lines,
    model::{Guid, Lid, NodeKind, Speed, Width, printable},
};

const BETWEEN_NAMES: &str = "' - '";

/// One line.
struct Record<'a> {
    near: Mention<'a>,
    far: Option<Mention<'a>>,
    /// The text between the outer quotes: one name, or two with `BETWEEN_NAMES`.
    names: &'a str,
}

/// A link whose ends have no descriptions yet, because `names` has still to be split.
struct UnnamedLink<'a> {
    line: usize,
    ends: LinkMention<'a>,
    names: &'a str,
}

pub(super) fn is_record(line: &str) -> bool {
    parse_record(line).is_some()
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut builder = Builder::new(Dialect::Listing);
    // A name can hold the separator. Other lines then tell where it ends, so such links wait.
    let mut ambiguous = Vec::new();
    for (number, line) in uncommented_lines(text) {
        let Some(Record { near, far, names }) = parse_record(line) else {
            if looks_like_record(line) {
                builder.warn(
                    number,
                    "skipped; expected a port, such as: SW 5 1 0x0002c90300001234 4x QDR 'leaf1'",
                );
            }
            continue;
        };
        builder.last_switch = (near.kind == NodeKind::Switch).then_some(near.id.guid);
        let Some(far) = far else {
            let description = Some(names);
            builder.define(
                number,
                Mention {
                    description,
                    ..near
                },
            );
            continue;
        };
        let link = UnnamedLink {
            line: number,
            ends: LinkMention { near, far },
            names,
        };
        if names.matches(BETWEEN_NAMES).count() > 1 {
            ambiguous.push(link);
        } else {
            builder.link(number, link.named_at_first_separator());
        }
    }
    for link in ambiguous {
        let named = link.named_as_known_to(&builder);
        builder.link(link.line, named);
    }
    builder
}

impl<'a> UnnamedLink<'a> {
    /// The link with its names, for each place at which they could be split.
    fn possible_namings(&self) -> impl Iterator<Item = LinkMention<'a>> {
        self.names.match_indices(BETWEEN_NAMES).map(|(offset, _)| {
            let mut named = self.ends;
            named.near.description = Some(&self.names[..offset]);
            named.far.description = Some(&self.names[offset + BETWEEN_NAMES.len()..]);
            named
        })
    }

    fn named_at_first_separator(&self) -> LinkMention<'a> {
        self.possible_namings().next().unwrap_or(self.ends)
    }

    /// Splits the names so that one of them is what another line has called that node.
    fn named_as_known_to(&self, builder: &Builder) -> LinkMention<'a> {
        let is_known = |end: Mention| {
            let node = builder.node(end.id.guid);
            node.is_some_and(|node| node.description == end.description.map(printable))
        };
        self.possible_namings()
            .find(|named| is_known(named.near) || is_known(named.far))
            .unwrap_or_else(|| self.named_at_first_separator())
    }
}

/// Tells a damaged record from the progress lines that get mixed in with a listing.
fn looks_like_record(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    let has_kind = words.next().and_then(parse_kind).is_some();
    let has_lid = words.next().is_some_and(|lid| lid.parse::<u32>().is_ok());
    (has_kind && has_lid) || line.contains(BETWEEN_NAMES)
}

fn parse_record(line: &str) -> Option<Record<'_>> {
    const WIDTH_COLUMN: usize = 4;
    const SPEED_COLUMN: usize = 5;
    let (head, rest) = line.split_once('\'')?;
    let (names, tail) = rest.rsplit_once('\'')?;
    let words: Vec<&str> = head.split_ascii_whitespace().collect();
    let near = parse_end(&words)?;
    let Some(dash) = words.iter().position(|&word| word == "-") else {
        // A port with no peer shows a rate too, which means nothing.
        return Some(Record {
            near,
            far: None,
            names,
        });
    };
    if !tail.contains(')') || !names.contains(BETWEEN_NAMES) {
        return None;
    }
    let rate = StatedRate {
        width: Width::from_spelling(words.get(WIDTH_COLUMN)?),
        speed: Speed::from_spelling(words.get(SPEED_COLUMN)?),
    };
    let far = parse_end(&words[dash + 1..])?;
    Some(Record {
        near: Mention { rate, ..near },
        far: Some(Mention { rate, ..far }),
        names,
    })
}

fn parse_end<'a>(words: &[&str]) -> Option<Mention<'a>> {
    const GUID_DIGITS: usize = 16;
    let [kind, lid, port, guid, ..] = words else {
        return None;
    };
    if guid.len() < GUID_DIGITS {
        return None;
    }
    let guid = Guid::from_hex(guid)?;
    Some(Mention {
        lid: Lid::new(lid.parse().ok()?),
        port_guid: Some(guid),
        ..Mention::new(guid, port_number(port)?, parse_kind(kind)?)
    })
}

fn parse_kind(word: &str) -> Option<NodeKind> {
    if word.eq_ignore_ascii_case("SW") {
        Some(NodeKind::Switch)
    } else if word.eq_ignore_ascii_case("CA") {
        Some(NodeKind::Ca)
    } else if word.eq_ignore_ascii_case("RT") {
        Some(NodeKind::Router)
    } else {
        None
    }
}
