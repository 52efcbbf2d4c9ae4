//! The output of `iblinkinfo`: a line for each port, under a heading for each node.
//!
//! ```text
//! Switch: 0x0002c90300bb0000 leaf1:
//!    3    1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>   1    1[  ] "gpu1 mlx5_0" ( )
//! ```
//!
//! A line does not give its far end's GUID, so that end is found by its own line. With `-l` there
//! are no headings, and each line has both GUIDs and both names, but no type of node.

use std::collections::HashMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    Dialect,
    builder::Builder,
    mention::{LinkMention, Mention, StatedRate, port_number},
};
use crate::{
    input::parse::text::uncommented_lines,
    model::{FileFlaw, GapKind, Guid, Lid, LinkRate, NodeKind, PhysState, PortState, Speed, Width},
};

const BEFORE_LINK: &str = "==(";
const AFTER_LINK: &str = ")==>";
const MOST_PLANES: usize = 4;

/// One end, as far as one line tells.
#[derive(Clone, Copy)]
struct StatedEnd<'a> {
    guid: Option<Guid>,
    name: Option<&'a str>,
    lid: u16,
    port: u8,
}

struct Record<'a> {
    near: StatedEnd<'a>,
    far: Option<StatedEnd<'a>>,
    /// The far end did not answer iblinkinfo.
    is_far_end_silent: bool,
    rate: StatedRate,
    could_be: Option<LinkRate>,
    state: Option<PortState>,
    phys_state: Option<PhysState>,
}

#[derive(Clone, Copy)]
struct Heading<'a> {
    kind: NodeKind,
    guid: Option<Guid>,
    name: &'a str,
}

/// A record whose own node is known.
struct PortLine<'a> {
    line: usize,
    near: Mention<'a>,
    record: Record<'a>,
}

/// What two lines of one link agree on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address<'a> {
    name: &'a str,
    lid: u16,
    port: u8,
}

pub(super) fn is_record(line: &str) -> bool {
    parse_record(line).is_some()
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut builder = Builder::new(Dialect::LinkInfo);
    let mut ports = port_lines(text, &mut builder);
    mark_switches(&mut ports);
    let by_addresses = ports
        .iter()
        .filter_map(|port| Some((port.addresses()?, port.near)))
        .into_group_map();
    let kinds: FxHashMap<Guid, NodeKind> = ports
        .iter()
        .map(|port| (port.near.id.guid, port.near.kind))
        .collect();

    let is_of_switches_only = is_of_switches_only(&ports, &by_addresses);
    if let Some(first) = ports.first().filter(|_| is_of_switches_only) {
        builder.warn(
            first.line,
            "the adapters are left out, as by --switches-only, so little is known of them",
        );
    }

    for port in &ports {
        let near = port.near;
        builder.last_switch = (near.kind == NodeKind::Switch).then_some(near.id.guid);
        let (Some(stated), Some([own, other])) = (port.record.far, port.addresses()) else {
            builder.define(port.line, near);
            if port.record.is_far_end_silent {
                builder.add_gap(near.id, GapKind::Peer, FileFlaw::SilentPeer);
            }
            continue;
        };
        let far = match (
            stated.guid,
            by_addresses.get(&[other, own]).map(Vec::as_slice),
        ) {
            (Some(guid), _) => {
                let kind = kinds.get(&guid).copied().unwrap_or(NodeKind::Ca);
                let far = Mention {
                    could_be: near.could_be,
                    ..mention_of(stated, guid, kind, near.rate)
                };
                if is_of_switches_only && kind == NodeKind::Ca {
                    builder.link(
                        port.line,
                        LinkMention {
                            near: far,
                            far: near,
                        },
                    );
                }
                far
            }
            (None, Some(&[far])) => far,
            (None, None) if is_of_switches_only => {
                builder.define(port.line, near);
                continue;
            }
            (None, _) => {
                builder.define(port.line, near);
                builder.add_gap(near.id, GapKind::Peer, FileFlaw::NoRecord);
                builder.warn(port.line, "its far end has no line of its own; save all of iblinkinfo's output, or use -l");
                continue;
            }
        };
        builder.link(port.line, LinkMention { near, far });
    }
    builder
}

/// Whether only switches have lines, and each far end that has none could be an adapter's port. A
/// file that is cut off lacks switches too, whose ports have higher numbers.
fn is_of_switches_only<'a>(
    ports: &[PortLine<'a>],
    listed: &HashMap<[Address<'a>; 2], Vec<Mention>>,
) -> bool {
    let far_ends = ports.iter().filter_map(PortLine::addresses);
    let unlisted = far_ends.filter(|[own, other]| !listed.contains_key(&[*other, *own]));
    let unlisted: Vec<Address> = unlisted.map(|[_, other]| other).collect();
    let could_be_adapter =
        |end: &Address| usize::from(end.port) <= MOST_PLANES && !end.name.starts_with("MF0;");
    ports.iter().all(|port| port.near.kind == NodeKind::Switch)
        && !unlisted.is_empty()
        && unlisted.iter().all(could_be_adapter)
}

fn port_lines<'a>(text: &'a str, builder: &mut Builder) -> Vec<PortLine<'a>> {
    let mut heading = None;
    let mut ports = Vec::new();
    for (line, text) in uncommented_lines(text) {
        if let Some(new) = parse_heading(text) {
            heading = Some(new);
            continue;
        }
        match parse_record(text).and_then(|record| PortLine::new(line, record, heading)) {
            Some(port) => ports.push(port),
            None if text.contains(BEFORE_LINK) => {
                builder.warn(line, "skipped; expected a port as iblinkinfo prints it")
            }
            None => {}
        }
    }
    ports
}

/// Without headings, a switch is a GUID with several ports, since each port of an adapter has its
/// own. The planes of an XDR adapter share one, but are four at most, and each has one lane.
fn mark_switches(ports: &mut [PortLine]) {
    let without_heading = ports
        .iter_mut()
        .filter(|port| port.record.near.name.is_some());
    for lines in without_heading
        .into_group_map_by(|port| port.near.id.guid)
        .into_values()
    {
        let are_planes = lines.len() <= MOST_PLANES
            && lines
                .iter()
                .all(|port| port.near.rate.width == Some(Width::X1));
        let is_managed = lines[0]
            .near
            .description
            .is_some_and(|name| name.starts_with("MF0;"));
        if is_managed || (lines.len() > 1 && !are_planes) {
            for port in lines {
                port.near.kind = NodeKind::Switch;
            }
        }
    }
}

impl<'a> PortLine<'a> {
    fn new(line: usize, record: Record<'a>, heading: Option<Heading<'a>>) -> Option<Self> {
        let guid = record
            .near
            .guid
            .or(heading.and_then(|heading| heading.guid))?;
        let (name, kind) = match record.near.name {
            Some(name) => (name, NodeKind::Ca),
            None => (heading?.name, heading?.kind),
        };
        let near = Mention {
            description: Some(name),
            could_be: record.could_be,
            state: record.state,
            phys_state: record.phys_state,
            ..mention_of(record.near, guid, kind, record.rate)
        };
        Some(Self { line, near, record })
    }

    /// Its own, and then that of its far end.
    fn addresses(&self) -> Option<[Address<'a>; 2]> {
        let near = StatedEnd {
            name: self.near.description,
            ..self.record.near
        };
        Some([near, self.record.far?].map(|end| Address {
            name: end.name.unwrap_or_default(),
            lid: end.lid,
            port: end.port,
        }))
    }
}

fn mention_of(end: StatedEnd<'_>, guid: Guid, kind: NodeKind, rate: StatedRate) -> Mention<'_> {
    Mention {
        description: end.name,
        port_guid: Some(guid),
        lid: Lid::new(end.lid),
        rate,
        ..Mention::new(guid, end.port, kind)
    }
}

fn parse_heading(line: &str) -> Option<Heading<'_>> {
    let (word, rest) = line.split_once([':', ' '])?;
    let rest = rest.strip_suffix(':')?.trim();
    let kind = match word.to_ascii_lowercase().as_str() {
        "switch" => NodeKind::Switch,
        "ca" => NodeKind::Ca,
        "router" => NodeKind::Router,
        _ => return None,
    };
    if kind != NodeKind::Switch {
        return Some(Heading {
            kind,
            guid: None,
            name: rest,
        });
    }
    let (guid, name) = rest.split_once(' ').unwrap_or((rest, ""));
    Some(Heading {
        kind,
        guid: Some(Guid::from_hex(guid)?),
        name: name.trim(),
    })
}

/// A name may hold anything, so each place where the link could start is tried.
fn parse_record(line: &str) -> Option<Record<'_>> {
    const MOST_TRIES: usize = 32;

    let mut starts = line.match_indices(BEFORE_LINK).take(MOST_TRIES);
    starts.find_map(|(start, _)| {
        let (link, far) = line[start + BEFORE_LINK.len()..].split_once(AFTER_LINK)?;
        let (before_slash, phys_state) = link.split_once('/')?;
        let words: Vec<&str> = before_slash.split_ascii_whitespace().collect();
        let (state, rate) = words.split_last()?;
        let rate = parse_rate(rate);
        let phys_state = parse_phys_state(phys_state.trim());
        let far_end = parse_end(far);
        Some(Record {
            near: parse_end(&line[..start])?,
            is_far_end_silent: far_end.is_none() && phys_state == Some(PhysState::LinkUp),
            far: far_end,
            rate,
            could_be: parse_could_be(far, rate),
            state: parse_state(state),
            phys_state,
        })
    })
}

/// `[GUID] LID PORT[LABEL]`, with a quoted name before the LID or after the label.
fn parse_end(text: &str) -> Option<StatedEnd<'_>> {
    let quoted = text.split_once('"').and_then(|(before, rest)| {
        let (name, after) = rest.rsplit_once('"')?;
        Some((format!("{before} {after}"), name.trim()))
    });
    let numbers = quoted.as_ref().map_or(text, |(numbers, _)| numbers);
    let (numbers, _label) = numbers.split_once('[')?;
    let (guid, lid, port) = match numbers.split_ascii_whitespace().collect_vec()[..] {
        [lid, port] => (None, lid, port),
        [guid, lid, port] => (Some(Guid::from_hex(guid)?), lid, port),
        _ => return None,
    };
    Some(StatedEnd {
        guid,
        lid: lid.parse().ok()?,
        port: port_in(port)?,
        name: quoted.as_ref().map(|&(_, name)| name),
    })
}

/// ibdiagnet writes a label in the number's place. An adapter's, such as `B65D0F0/1/1`, ends in the
/// number. A switch's, such as `1/12/2` or `sw12p2`, is a cage and its half.
fn port_in(word: &str) -> Option<u8> {
    port_number(word).or_else(|| crate::input::parse::cabling::port_labelled(word))
}

/// From the remark at the line's end, such as `( Could be 4X Could be 25.78125 Gbps)`.
fn parse_could_be(far: &str, rate: StatedRate) -> Option<LinkRate> {
    let (_, remark) = far.rsplit_once('"')?;
    let claims: Vec<Vec<&str>> = remark
        .split("Could be")
        .skip(1)
        .map(|claim| {
            claim
                .trim_end_matches([' ', ')'])
                .split_ascii_whitespace()
                .collect()
        })
        .collect();
    let width = claims
        .iter()
        .find_map(|words| Width::from_spelling(words.first()?));
    // No device of today has more than four lanes, though the simulator claims twelve.
    let width = width.filter(|width| width.lanes() <= 4);
    let speed = claims.iter().find_map(|words| parse_speed(words));
    if width.is_none() && speed.is_none() {
        return None;
    }
    Some(LinkRate {
        width: width.or(rate.width)?,
        speed: speed.or(rate.speed)?,
    })
}

/// As in `4X 10.0 Gbps (FDR10)`. The figure is one lane's signalling rate.
fn parse_rate(words: &[&str]) -> StatedRate {
    StatedRate {
        width: words.first().and_then(|width| Width::from_spelling(width)),
        speed: words.get(1..).and_then(parse_speed),
    }
}

fn parse_speed(words: &[&str]) -> Option<Speed> {
    match words.first().and_then(|rate| rate.split('.').next()) {
        _ if words.iter().any(|word| word.contains("FDR10")) => Some(Speed::Fdr10),
        Some("2") => Some(Speed::Sdr),
        Some("5") => Some(Speed::Ddr),
        Some("10") => Some(Speed::Qdr),
        Some("14") => Some(Speed::Fdr),
        Some("25") => Some(Speed::Edr),
        Some("53") => Some(Speed::Hdr),
        Some("106") => Some(Speed::Ndr),
        Some("212") => Some(Speed::Xdr),
        _ => None,
    }
}

fn parse_state(word: &str) -> Option<PortState> {
    if word.eq_ignore_ascii_case("Initialize") {
        return Some(PortState::Init);
    }
    PortState::from_spelling(word)
}

fn parse_phys_state(word: &str) -> Option<PhysState> {
    match word.to_ascii_lowercase().as_str() {
        "linkup" => Some(PhysState::LinkUp),
        "portconfigurationtraining" => Some(PhysState::Training),
        "linkerrorrecovery" => Some(PhysState::ErrorRecovery),
        "phytest" => Some(PhysState::PhyTest),
        other => PhysState::from_spelling(other),
    }
}
