//! The `.lst` of OpenSM and ibdiagnet: a line for each link. Every number is hexadecimal.
//!
//! ```text
//! { SW Ports:24 SystemGUID:… NodeGUID:… PortGUID:… VenID:… DevID:… Rev:… {leaf1} LID:0003 PN:01 }
//! { CA Ports:01 … {gpu1 mlx5_0} LID:0001 PN:01 } PHY=4x LOG=ACT SPD=50
//! ```

use rustc_hash::FxHashSet;

use super::{
    Dialect,
    builder::Builder,
    mention::{LinkMention, Mention, StatedRate},
};
use crate::{
    input::parse::text::uncommented_lines,
    model::{Guid, Lid, NodeKind, PhysState, PortId, PortState, Speed, Width},
};

const BETWEEN_ENDS: &str = " } { ";

#[derive(Clone, Copy)]
struct StatedEnd<'a> {
    mention: Mention<'a>,
    port_count: Option<u8>,
    system_guid: Option<Guid>,
    vendor_id: Option<u32>,
    device_id: Option<u16>,
}

struct Record<'a> {
    line: usize,
    ends: [StatedEnd<'a>; 2],
}

pub(super) fn is_record(line: &str) -> bool {
    parse_ends(line).is_some()
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut builder = Builder::new(Dialect::SubnetList);
    let mut records = Vec::new();
    for (line, text) in uncommented_lines(text) {
        match parse_ends(text) {
            Some(ends) => records.push(Record { line, ends }),
            None if text.starts_with('{') => builder.warn(
                line,
                "skipped; expected both ends of a link, each in braces",
            ),
            None => {}
        }
    }

    // OpenSM lists each link from both ends, so there a missing line shows that the file is cut.
    let near_ends: FxHashSet<PortId> = records
        .iter()
        .map(|record| record.ends[0].mention.id)
        .collect();
    let is_listed_once = !records
        .iter()
        .any(|record| near_ends.contains(&record.ends[1].mention.id));
    for Record {
        line,
        ends: [near, far],
    } in records
    {
        add_link(&mut builder, line, near, far);
        if is_listed_once {
            add_link(&mut builder, line, far, near);
        }
    }
    builder
}

fn add_link<'a>(builder: &mut Builder<'a>, line: usize, near: StatedEnd<'a>, far: StatedEnd<'a>) {
    if let Some(node) = builder.define(line, near.mention) {
        node.port_count = near.port_count;
        node.system_guid = near.system_guid;
        node.vendor_id = near.vendor_id;
        node.device_id = near.device_id;
    }
    let link = LinkMention {
        near: near.mention,
        far: far.mention,
    };
    builder.link(line, link);
}

/// A name may hold anything, so each place where the second end could start is tried.
fn parse_ends(line: &str) -> Option<[StatedEnd<'_>; 2]> {
    const MOST_TRIES: usize = 32;

    let (ends, link) = line.strip_prefix('{')?.rsplit_once('}')?;
    let mut splits = ends.match_indices(BETWEEN_ENDS).take(MOST_TRIES);
    splits.find_map(|(start, _)| {
        let near = parse_end(&ends[..start], link)?;
        let far = parse_end(&ends[start + BETWEEN_ENDS.len()..], link)?;
        Some([near, far])
    })
}

fn parse_end<'a>(text: &'a str, link: &str) -> Option<StatedEnd<'a>> {
    let (head, rest) = text.split_once('{')?;
    let (name, tail) = rest.rsplit_once('}')?;
    let number = |key: &str| {
        let digits = value_of(head, key).or_else(|| value_of(tail, key))?;
        u64::from_str_radix(digits, 16).ok()
    };
    let guid = |key: &str| Guid::non_zero(number(key)?);
    // The subnet manager's own node has `-SM` after its type.
    let kind = match head.trim_start().get(..2)?.to_ascii_uppercase().as_str() {
        "SW" => NodeKind::Switch,
        "CA" => NodeKind::Ca,
        "RT" => NodeKind::Router,
        _ => return None,
    };
    let port = u8::try_from(number("PN")?).ok().filter(|&port| port > 0)?;
    let mention = Mention {
        description: Some(name),
        port_guid: guid("PortGUID"),
        lid: Lid::new(number("LID")?.try_into().ok()?),
        rate: StatedRate {
            width: value_of(link, "PHY").and_then(Width::from_spelling),
            speed: value_of(link, "SPD").and_then(parse_speed),
        },
        state: value_of(link, "LOG").and_then(parse_state),
        phys_state: Some(PhysState::LinkUp),
        ..Mention::new(guid("NodeGUID")?, port, kind)
    };
    Some(StatedEnd {
        mention,
        port_count: number("Ports").and_then(|count| count.try_into().ok()),
        system_guid: guid("SystemGUID"),
        vendor_id: number("VenID").and_then(|id| id.try_into().ok()),
        // OpenSM prints the far end's shifted up by 16 bits.
        device_id: number("DevID")
            .and_then(|id| u16::try_from(id).or(u16::try_from(id >> 16)).ok()),
    })
}

fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text
        .split_ascii_whitespace()
        .filter_map(|word| word.split_once([':', '=']));
    pairs.find_map(|(name, value)| name.eq_ignore_ascii_case(key).then_some(value))
}

/// One lane's rate in Gb/s.
fn parse_speed(text: &str) -> Option<Speed> {
    match text {
        "2.5" => Some(Speed::Sdr),
        "5" => Some(Speed::Ddr),
        "10" => Some(Speed::Qdr),
        "14" => Some(Speed::Fdr),
        "25" => Some(Speed::Edr),
        "50" => Some(Speed::Hdr),
        "100" => Some(Speed::Ndr),
        "200" => Some(Speed::Xdr),
        name => Speed::from_spelling(name),
    }
}

fn parse_state(text: &str) -> Option<PortState> {
    match text.to_ascii_uppercase().as_str() {
        "INI" => Some(PortState::Init),
        "ARM" => Some(PortState::Armed),
        "ACT" => Some(PortState::Active),
        _ => None,
    }
}
