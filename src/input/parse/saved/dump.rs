//! `ibnetdiscover`'s topology file: a header for each node, and under it a line for each link.

use super::builder::{Builder, Mention, port_number};
use crate::{
    input::parse::{c_integer, lines},
    model::{Gap, GapKind, Guid, Lid, NodeKind, PortId, Speed, Width},
};

/// A header's type, and what follows it. Terminal logs lose the tab in between.
fn header_kind(line: &str) -> Option<(NodeKind, &str)> {
    let (word, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphabetic())?);
    let words = [
        ("switch", NodeKind::Switch),
        ("ca", NodeKind::Ca),
        ("hca", NodeKind::Ca),
        ("rt", NodeKind::Router),
    ];
    let kind = words
        .into_iter()
        .find(|(spelling, _)| word.eq_ignore_ascii_case(spelling))?
        .1;
    rest.trim_start()
        .starts_with(|c: char| c.is_ascii_digit())
        .then_some((kind, rest))
}

pub(super) fn is_record(line: &str) -> bool {
    header_kind(line).is_some_and(|(_, rest)| {
        rest.trim_start()
            .trim_start_matches(char::is_numeric)
            .trim_start()
            .starts_with('"')
    })
}

/// Such as `S-0002c90300001234`.
fn node_id(text: &str) -> Option<(NodeKind, Guid)> {
    let (letter, digits) = text.split_once('-')?;
    let kind = match letter {
        "S" | "s" => NodeKind::Switch,
        "H" | "h" => NodeKind::Ca,
        "R" | "r" => NodeKind::Router,
        _ => return None,
    };
    Some((kind, Guid::from_hex(digits)?))
}

/// What is before the first quote, between it and the last, and after. A name may hold quotes.
fn around_name(comment: &str) -> (&str, Option<&str>, &str) {
    match comment
        .split_once('"')
        .and_then(|(before, rest)| Some((before, rest.rsplit_once('"')?)))
    {
        Some((before, (name, after))) => (before, Some(name), after),
        None => (comment, None, ""),
    }
}

fn number_after(text: &str, key: &str) -> Option<u16> {
    text.split_ascii_whitespace()
        .skip_while(|word| !word.eq_ignore_ascii_case(key))
        .nth(1)?
        .parse()
        .ok()
}

fn read_address(text: &str, mention: &mut Mention) {
    mention.lid = number_after(text, "lid").and_then(Lid::new);
    mention.lmc = number_after(text, "lmc")
        .filter(|&lmc| lmc < 8)
        .unwrap_or(0) as u8;
}

/// Such as `4xHDR`.
fn rate(text: &str) -> (Option<Width>, Option<Speed>) {
    let parts = text
        .split_ascii_whitespace()
        .filter_map(|word| Some(word.split_at(word.find(['x', 'X'])? + 1)));
    let mut rates =
        parts.map(|(width, speed)| (Width::from_spelling(width), Speed::from_spelling(speed)));
    rates.find(|rate| rate.0.is_some()).unwrap_or_default()
}

/// Such as `[1](2c903001234)`. A short number in parentheses is a front panel's label.
fn port_ref<'a>(text: &str, kind: NodeKind, guid: Guid) -> Option<Mention<'a>> {
    let (number, rest) = text.trim_start().strip_prefix('[')?.split_once(']')?;
    let groups = rest
        .split('(')
        .skip(1)
        .filter_map(|group| Some(group.split_once(')')?.0));
    let port_guid = groups
        .filter(|group| group.len() > 3)
        .filter_map(Guid::from_hex)
        .last();
    Some(Mention {
        port_guid,
        ..Mention::new(guid, port_number(number)?, kind)
    })
}

fn link(line: &str, (kind, guid): (NodeKind, Guid)) -> Option<[Mention<'_>; 2]> {
    let (cabling, comment) = line.split_once('#').unwrap_or((line, ""));
    let (near, Some(peer), far) = around_name(cabling) else {
        return None;
    };
    let (peer_kind, peer_guid) = node_id(peer)?;
    let (mut near, mut far) = (
        port_ref(near, kind, guid)?,
        port_ref(far, peer_kind, peer_guid)?,
    );
    let (before, description, after) = around_name(comment);
    read_address(after, &mut far);
    if kind != NodeKind::Switch {
        read_address(before, &mut near);
    }
    near.rate = rate(if description.is_some() { after } else { before });
    Some([
        near,
        Mention {
            description,
            rate: near.rate,
            ..far
        },
    ])
}

/// The `key=value` lines above a header.
#[derive(Default)]
struct Preamble {
    vendor_id: Option<u32>,
    device_id: Option<u16>,
    system_guid: Option<Guid>,
}

impl Preamble {
    /// Returns whether the line is fine, or none of these.
    fn read(&mut self, line: &str) -> bool {
        let Some((key, value)) = line.split_once('=') else {
            return true;
        };
        let number = c_integer(value.split(['#', '(']).next().unwrap_or_default().trim());
        match key.trim().to_ascii_lowercase().as_str() {
            "vendid" => self.vendor_id = number.and_then(|number| number.try_into().ok()),
            "devid" => self.device_id = number.and_then(|number| number.try_into().ok()),
            "sysimgguid" => self.system_guid = number.and_then(Guid::non_zero),
            _ => return true,
        }
        number.is_some()
    }
}

fn header(
    builder: &mut Builder,
    number: usize,
    line: &str,
    preamble: Preamble,
) -> Option<(NodeKind, Guid)> {
    let (kind, rest) = header_kind(line)?;
    let (identity, comment) = rest.split_once('#').unwrap_or((rest, ""));
    let (count, id, _) = around_name(identity);
    let (port_count, guid) = (port_number(count)?, node_id(id?)?.1);
    let (_, description, details) = around_name(comment);
    let mut mention = Mention {
        description,
        ..Mention::new(guid, 0, kind)
    };
    read_address(details, &mut mention);
    let node = builder.define(number, mention)?;
    let is_repeated = node.port_count.replace(port_count).is_some();
    (node.vendor_id, node.device_id, node.system_guid) =
        (preamble.vendor_id, preamble.device_id, preamble.system_guid);
    node.enhanced_port0 = details
        .contains("port 0")
        .then(|| details.contains("enhanced"));
    if is_repeated {
        builder.warn(
            number,
            format!("{guid} has a record above too; the two are merged"),
        );
    }
    Some((kind, guid))
}

fn read_comment(builder: &mut Builder, words: &[&str]) {
    match words {
        ["Initiated", "from", "node", guid, ..] => builder.start = Guid::from_hex(guid),
        // ibmon's own export notes what it could not read.
        ["Gap:", what, guid, port] => {
            let id = Guid::from_hex(guid)
                .zip(port.parse().ok())
                .map(|(guid, port)| PortId { guid, port });
            builder.gaps.extend(
                id.zip(GapKind::from_spelling(what))
                    .map(|(id, what)| Gap::at(id, what, "it was not read when the file was made")),
            );
        }
        _ => {}
    }
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let (mut builder, mut preamble, mut owner) = (Builder::default(), Preamble::default(), None);
    for (number, line) in lines(text) {
        if let Some(comment) = line.strip_prefix('#') {
            read_comment(
                &mut builder,
                &comment.split_ascii_whitespace().collect::<Vec<_>>(),
            );
        } else if line.starts_with('[') && !line[1..].starts_with(char::is_alphabetic) {
            match owner.map(|owner| (owner, link(line, owner))) {
                Some((_, Some([near, far]))) => builder.link(number, near, far),
                Some(((_, guid), None)) => {
                    builder.warn(
                        number,
                        "skipped; expected a link, such as: [1] \"S-0002c90300001234\"[7]",
                    );
                    builder.gaps.push(Gap::at(
                        PortId { guid, port: 0 },
                        GapKind::Node,
                        format!("line {number} is damaged"),
                    ));
                }
                None => builder.warn(number, "skipped; this link has no node's header above it"),
            }
        } else if header_kind(line).is_some() {
            owner = header(&mut builder, number, line, std::mem::take(&mut preamble));
            builder.last_switch = owner
                .filter(|owner| owner.0 == NodeKind::Switch)
                .map(|owner| owner.1);
            if owner.is_none() {
                builder.warn(
                    number,
                    "skipped; expected a header, such as: Switch 36 \"S-0002c90300001234\"",
                );
            }
        } else if line.contains("bad status") || line.contains("timed out") {
            builder.warn(
                number,
                "ibnetdiscover got no answer here, so the file may lack part of the fabric",
            );
            let route = line
                .split([' ', ';'])
                .find_map(|word| word.strip_prefix("0,"));
            builder.dead_routes.extend(
                route.and_then(|hops| hops.split(',').map(port_number).collect::<Option<Vec<_>>>()),
            );
        } else if ["\"S-", "\"H-", "\"R-"].iter().any(|id| line.contains(id))
            || !preamble.read(line)
        {
            builder.warn(number, "skipped; it looks like a damaged record");
            owner = None;
        } else if line.starts_with("vendid") {
            (owner, builder.last_switch) = (None, None);
        }
    }
    builder
}
