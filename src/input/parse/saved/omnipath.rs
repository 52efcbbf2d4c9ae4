//! An Omni-Path map: `opaextractlids` under `LIDS`, and `opaextractlink` under `LINKS`.

use rustc_hash::FxHashMap;

use super::builder::{Builder, Mention, port_number};
use crate::{
    input::parse::{c_integer, uncommented_lines},
    model::{Gap, GapKind, Guid, Lid, NodeKind, PortId},
};

/// A spreadsheet pads a row with separators.
pub(super) fn is_section(line: &str, name: &str) -> bool {
    line.trim_end_matches(';').eq_ignore_ascii_case(name)
}

/// `GUID;port;FI|SW;name;LID`
fn node(line: &str) -> Option<Mention<'_>> {
    let (front, lid) = line.trim_end_matches(';').rsplit_once(';')?;
    let [guid, _, kind, name] = front.splitn(4, ';').map(str::trim).collect::<Vec<_>>()[..] else {
        return None;
    };
    let kind = match kind.to_ascii_uppercase().as_str() {
        "FI" => NodeKind::Ca,
        "SW" => NodeKind::Switch,
        _ => return None,
    };
    let (guid, lid) = (
        Guid::from_hex(guid)?,
        c_integer(lid.trim())?.try_into().ok().and_then(Lid::new),
    );
    Some(Mention {
        description: Some(name),
        lid,
        port_guid: Some(guid),
        ..Mention::new(guid, 0, kind)
    })
}

pub(super) fn parse(text: &str) -> Builder<'_> {
    let mut builder = Builder::default();
    builder.has_port_guids_only = true;
    let mut lines = uncommented_lines(text)
        .skip_while(|(_, line)| !is_section(line, "LIDS"))
        .skip(1);
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for (number, line) in lines
        .by_ref()
        .take_while(|(_, line)| !is_section(line, "LINKS"))
    {
        match node(line) {
            Some(node) if builder.define(number, node).is_some() => by_name
                .entry(node.description)
                .or_default()
                .push((number, node)),
            _ => builder.warn(number, "skipped; expected GUID;port;FI or SW;name;LID"),
        }
    }
    let column = lines.by_ref().find_map(|(_, line)| {
        line.split(';')
            .position(|title| title.trim().eq_ignore_ascii_case("Port.NodeDesc"))
    });
    let mut has_lost_a_row = false;
    for (number, line) in lines {
        let cells: Vec<_> = line
            .split(';')
            .skip(column.unwrap_or(0))
            .map(str::trim)
            .collect();
        let end = |at: usize| match by_name.get(&cells.get(at).copied()).map(Vec::as_slice) {
            Some([(_, node)]) => {
                let port = cells
                    .get(at + 1)
                    .and_then(|cell| port_number(cell))
                    .ok_or("skipped; expected a port number")?;
                Ok(Mention {
                    id: PortId { port, ..node.id },
                    ..*node
                })
            }
            Some(_) => Err("skipped; links join by name, and several nodes have this one"),
            None => Err("skipped; it names a node that is not under LIDS"),
        };
        match (end(0), end(2)) {
            (Ok(a), Ok(b)) => [(a, b), (b, a)]
                .into_iter()
                .for_each(|(near, far)| builder.link(number, near, far)),
            (Err(message), other) | (other, Err(message)) => {
                builder.warn(number, message);
                if other.is_err() {
                    let switches = by_name
                        .values()
                        .flatten()
                        .filter(|(_, node)| node.kind == NodeKind::Switch && !has_lost_a_row);
                    builder.gaps.extend(switches.map(|(_, node)| {
                        Gap::at(
                            node.id,
                            GapKind::Node,
                            format!("line {number} cannot be used"),
                        )
                    }));
                    has_lost_a_row = true;
                }
                builder.gaps.extend(other.map(|end| {
                    Gap::at(
                        end.id,
                        GapKind::Peer,
                        format!("line {number} cannot be used"),
                    )
                }));
            }
        }
    }
    for (number, node) in by_name.into_values().flatten() {
        if builder
            .node(node.id.guid)
            .is_some_and(|node| node.ports.is_empty())
        {
            builder.warn(
                number,
                "no usable row under LINKS has this node; is the file cut off?",
            );
            builder.gaps.push(Gap::at(
                node.id,
                GapKind::Node,
                "the file has no link of it",
            ));
        }
    }
    builder
}
