//! `ibnetdiscover -p`: a line for each port.

use super::builder::{Builder, Mention, port_number};
use crate::{
    input::parse::uncommented_lines,
    model::{Guid, Lid, NodeKind, Speed, Width, printable},
};

const BETWEEN_NAMES: &str = "' - '";

fn kind(word: &str) -> Option<NodeKind> {
    let words = [
        ("SW", NodeKind::Switch),
        ("CA", NodeKind::Ca),
        ("RT", NodeKind::Router),
    ];
    words
        .into_iter()
        .find(|(spelling, _)| word.eq_ignore_ascii_case(spelling))
        .map(|entry| entry.1)
}

fn is_record(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    words.next().and_then(kind).is_some()
        && words.next().is_some_and(|lid| lid.parse::<u32>().is_ok())
}

pub(super) fn is_whole_record(line: &str) -> bool {
    record(line).is_some()
}

/// Type, LID, port and GUID.
fn end<'a>(words: &[&str]) -> Option<Mention<'a>> {
    let [word, lid, port, guid, ..] = words else {
        return None;
    };
    let guid = Guid::from_hex(guid).filter(|_| guid.len() >= 16)?;
    let lid = Lid::new(lid.parse().ok()?);
    Some(Mention {
        lid,
        port_guid: Some(guid),
        ..Mention::new(guid, port_number(port)?, kind(word)?)
    })
}

/// The port, its peer, and the text between the outer quotes.
fn record(line: &str) -> Option<(Mention<'_>, Option<Mention<'_>>, &str)> {
    let (head, names) = line.split_once('\'')?;
    let (words, (names, tail)) = (
        head.split_ascii_whitespace().collect::<Vec<_>>(),
        names.rsplit_once('\'')?,
    );
    let near = end(&words)?;
    // A port with no peer shows a rate too, which means nothing.
    let Some(dash) = words.iter().position(|&word| word == "-") else {
        return Some((near, None, names));
    };
    let rate = (
        Width::from_spelling(words.get(4)?),
        Speed::from_spelling(words.get(5)?),
    );
    let far =
        end(&words[dash + 1..]).filter(|_| tail.contains(')') && names.contains(BETWEEN_NAMES))?;
    Some((
        Mention { rate, ..near },
        Some(Mention { rate, ..far }),
        names,
    ))
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let (mut builder, mut ambiguous) = (Builder::default(), Vec::new());
    builder.has_port_guids_only = true;
    for (number, line) in uncommented_lines(text) {
        let record = record(line);
        if let Some((near, ..)) = record {
            builder.last_switch = Some(near.id.guid).filter(|_| near.kind == NodeKind::Switch);
        }
        match record {
            Some((near, None, name)) => {
                _ = builder.define(
                    number,
                    Mention {
                        description: Some(name),
                        ..near
                    },
                );
            }
            Some((near, Some(far), names)) if names.matches(BETWEEN_NAMES).count() > 1 => {
                ambiguous.push((number, near, far, names))
            }
            Some((near, Some(far), names)) => link(
                &mut builder,
                number,
                [near, far],
                names.split_once(BETWEEN_NAMES),
            ),
            None if is_record(line) || line.contains(BETWEEN_NAMES) => {
                builder.warn(
                    number,
                    "skipped; expected a port, such as: SW 5 1 0x0002c90300001234 4x QDR 'leaf1'",
                );
            }
            None => {}
        }
    }
    // A name can hold the separator. Other lines then tell where the one or the other name ends.
    for (number, near, far, names) in ambiguous {
        let known = [near, far].map(|end| {
            builder
                .node(end.id.guid)
                .and_then(|node| node.description.clone())
        });
        let mut splits = names
            .match_indices(BETWEEN_NAMES)
            .map(|(at, _)| (&names[..at], &names[at + BETWEEN_NAMES.len()..]));
        let split =
            splits.find(|(a, b)| known[0] == Some(printable(a)) || known[1] == Some(printable(b)));
        link(
            &mut builder,
            number,
            [near, far],
            split.or(names.split_once(BETWEEN_NAMES)),
        );
    }
    builder
}

fn link<'a>(
    builder: &mut Builder<'a>,
    line: usize,
    [near, far]: [Mention<'a>; 2],
    names: Option<(&'a str, &'a str)>,
) {
    let (description, peer) = names.unzip();
    builder.link(
        line,
        Mention {
            description,
            ..near
        },
        Mention {
            description: peer,
            ..far
        },
    );
}
