//! Directors: several switch chips in one chassis.

use std::collections::BTreeMap;

use super::{Graph, graph::Edge};
use crate::model::{Guid, Node};

const VOLTAIRE: u32 = 0x8F1;
/// Cisco/Topspin, SilverStorm/QLogic and Xsigo put the slot into byte 4 of the system GUID.
const SLOT_IN_GUID: [u32; 3] = [0x5AD, 0x66A, 0x1397];

#[derive(Debug)]
pub(crate) struct Chassis {
    pub name: String,
    /// Each switch, with its blade's name where that can be told.
    pub blades: Vec<(usize, Option<String>)>,
}

/// The chassis and blade in `MF0;core1:MCS8500/L01/U1`, or in `QLogic 12800 GUID=0x66a1310 L101`.
fn named_place(node: &Node) -> Option<(String, String)> {
    let description = node.description.as_deref()?;
    if let Some((model, rest)) = description.split_once(" GUID=") {
        let (guid, blade) = rest.split_once(' ')?;
        return Some((
            format!("{model} {:06x}", Guid::from_hex(guid)?.0 & 0xFF_FFFF),
            blade.trim().to_owned(),
        ));
    }
    let (name, path) = description.strip_prefix("MF0;")?.split_once(':')?;
    let blade = path.split_once('/')?.1;
    (blade.starts_with(['L', 'S']) && blade.contains('/'))
        .then(|| (name.to_owned(), blade.trim().to_owned()))
}

/// A Voltaire fabric board: its chassis's model, and how many of its ports lead to each line board.
fn voltaire_spine(node: &Node) -> Option<(&'static str, u8)> {
    match node
        .device_id
        .filter(|_| node.vendor_id == Some(VOLTAIRE))?
    {
        0x5A0B | 0x5A33 => Some(("ISR9096", 6)),
        0x5A08 | 0x5A32 => Some(("ISR9288", 2)),
        0x5A37 => Some(("ISR2012", 2)),
        0x5A40 => Some(("ISR2004", 6)),
        0x5A5C => Some(("ISR4700", 2)),
        0x5A5D => Some(("ISR4700", 1)),
        0x5A60 => Some(("ISR4200", 4)),
        _ => None,
    }
}

/// Voltaire's boards share no GUID, so the backplane's fixed wiring tells their chassis and slots.
fn voltaire_chassis(graph: &Graph) -> Vec<Chassis> {
    // A double-density fabric board's upper ports are on the front panel.
    let is_backplane = |node: usize, port: u8| {
        voltaire_spine(&graph.nodes[node]).is_some_and(|(_, step)| step > 1 || port <= 18)
    };
    let joins = |node: usize, edge: &Edge| {
        is_backplane(node, edge.port) || is_backplane(edge.peer, edge.peer_port)
    };
    let blade = |node: usize| {
        let edge = graph.edges[node].iter().find(|edge| joins(node, edge))?;
        let before = edge.peer_port.checked_sub(1)?;
        Some(
            match (
                voltaire_spine(&graph.nodes[node]),
                voltaire_spine(&graph.nodes[edge.peer]),
            ) {
                (Some(("ISR4700", 1)), _) => {
                    format!("Spine {} Chip {}", before / 2 + 1, 2 - before % 2)
                }
                (Some(("ISR4700", _)), _) => format!("Spine {} Chip 1", before / 2 + 1),
                (Some(("ISR4200", _)), _) => {
                    format!(
                        "Spine {} Chip 1",
                        if before < 4 { 1 } else { (before + 2) / 4 }
                    )
                }
                (Some((_, 2)), _) => format!("Spine {} Chip {}", before / 3 + 1, before % 3 + 1),
                (Some(_), _) => format!("Spine {} Chip 1", before / 3 + 1),
                (None, Some(("ISR4700" | "ISR4200", step))) => {
                    format!("Line {} Chip 1", before / step + 1)
                }
                (None, spine) => {
                    format!(
                        "Line {} Chip {}",
                        before / spine?.1 + 1,
                        before / (spine?.1 / 2) % 2 + 1
                    )
                }
            },
        )
    };
    let boards = graph
        .switches()
        .filter(|&switch| graph.nodes[switch].vendor_id == Some(VOLTAIRE));
    let chassis = graph
        .pieces(boards, joins)
        .into_iter()
        .filter(|piece| piece.len() > 1)
        .filter_map(|piece| {
            let (guid, model) = piece
                .iter()
                .filter_map(|&node| {
                    Some((
                        graph.nodes[node].guid,
                        voltaire_spine(&graph.nodes[node])?.0,
                    ))
                })
                .min()?;
            Some(Chassis {
                name: format!("{model} {:06x}", guid.0 & 0xFF_FFFF),
                blades: piece.into_iter().map(|node| (node, blade(node))).collect(),
            })
        });
    chassis.collect()
}

/// The groups of two or more of `switches` that share a key, which are taken out of it.
fn take_groups<K: Ord>(
    switches: &mut Vec<usize>,
    key: impl Fn(usize) -> Option<K>,
) -> Vec<(K, Vec<usize>)> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    switches
        .iter()
        .filter_map(|&switch| Some((key(switch)?, switch)))
        .for_each(|(key, switch)| groups.entry(key).or_default().push(switch));
    groups.retain(|_, members| members.len() > 1);
    switches.retain(|&switch| key(switch).is_none_or(|key| !groups.contains_key(&key)));
    groups.into_iter().collect()
}

pub(super) fn find_chassis(graph: &Graph) -> Vec<Chassis> {
    let mut all = voltaire_chassis(graph);
    let mut loose: Vec<_> = graph
        .switches()
        .filter(|&switch| graph.nodes[switch].vendor_id != Some(VOLTAIRE))
        .collect();
    let system = |switch: usize| {
        let node = &graph.nodes[switch];
        let has_slot = node
            .vendor_id
            .is_some_and(|vendor| SLOT_IN_GUID.contains(&vendor));
        Some(
            node.system_guid?.0
                & if has_slot {
                    0xFFFF_FFFF_00FF_FFFF
                } else {
                    u64::MAX
                },
        )
    };
    let place = |switch: usize| named_place(&graph.nodes[switch]);
    let by_guid = take_groups(&mut loose, system)
        .into_iter()
        .map(|(guid, members)| (format!("chassis {:06x}", guid & 0xFF_FFFF), members));
    for (fallback, members) in
        by_guid.chain(take_groups(&mut loose, |switch| Some(place(switch)?.0)))
    {
        let name = members
            .iter()
            .find_map(|&switch| place(switch))
            .map_or(fallback, |place| place.0);
        all.push(Chassis {
            name,
            blades: members
                .into_iter()
                .map(|switch| (switch, place(switch).map(|place| place.1)))
                .collect(),
        });
    }
    all.sort_by(|a, b| natord::compare(&a.name, &b.name));
    all
}
