//! Which nodes are drawn, and what each card holds.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Card, HostStyle, Ink, Inks, LABEL_SIZE, MapOptions, Rect, SMALL_SIZE,
    scene::{Chip, shorten, text_width},
};
use crate::{
    analysis::Structure,
    model::{Fabric, GapKind, Link, count_of},
};

const MOST_NAMED_HOSTS: usize = 200;
const PADDING: i32 = 7;
const HEADER: i32 = 36;
const DOT: i32 = 8;

fn visible(structure: &Structure, options: &MapOptions) -> Vec<bool> {
    let graph = &structure.graph;
    let near = options.around.as_ref().map(|(guids, hops)| {
        // The surroundings of a host are those of its switch.
        let centres = guids
            .iter()
            .filter_map(|&guid| structure.topology.node_index(guid));
        let centres = centres.flat_map(|node| {
            graph.switches_by[node]
                .iter()
                .copied()
                .filter(move |_| !graph.nodes[node].is_switch())
                .chain([node])
        });
        (graph.distances(centres), *hops)
    });
    let is_visible = |node: usize| {
        !graph.nodes[node].is_sharp()
            && (options.tiers.is_empty() || options.tiers.contains(&structure.tiers[node]))
            && near.as_ref().is_none_or(|(distances, hops)| {
                distances[node].is_some_and(|distance| distance <= *hops)
            })
    };
    (0..graph.nodes.len()).map(is_visible).collect()
}

/// The cards in the order of their names, all of one size in each tier, and the card of each node that has one.
pub(super) fn make(
    fabric: &Fabric,
    structure: &Structure,
    inks: &Inks,
    options: &MapOptions,
) -> (Vec<Card>, Vec<Option<usize>>) {
    let (graph, is_visible) = (&structure.graph, visible(structure, options));
    let has_card = |&node: &usize| {
        is_visible[node]
            && (graph.nodes[node].is_switch()
                || !graph.switches_by[node]
                    .iter()
                    .any(|&switch| is_visible[switch]))
    };
    let mut members = BTreeMap::<_, Vec<usize>>::new();
    for node in (0..graph.nodes.len()).filter(has_card) {
        members
            .entry(
                structure.chassis_of[node]
                    .filter(|chassis| options.is_collapsed != options.toggled.contains(chassis))
                    .ok_or(node),
            )
            .or_default()
            .push(node);
    }
    let host_count = (0..graph.nodes.len())
        .filter(|&node| is_visible[node] && !graph.nodes[node].is_switch())
        .count();
    let style = options.hosts.unwrap_or(if host_count <= MOST_NAMED_HOSTS {
        HostStyle::Names
    } else {
        HostStyle::Dots
    });

    let card = |(key, nodes): (Result<usize, usize>, Vec<usize>)| {
        let edges = nodes
            .iter()
            .filter(|&&node| graph.nodes[node].is_switch())
            .flat_map(|&node| graph.host_edges(node).map(move |edge| (node, edge)));
        let link = |node: usize, port, peer: usize, peer_port| {
            Some([
                (&graph.nodes[node], graph.nodes[node].port(port)?),
                (&graph.nodes[peer], graph.nodes[peer].port(peer_port)?),
            ])
        };
        let shown = edges.clone().filter(|(_, edge)| is_visible[edge.peer]);
        let hosts: Vec<_> = shown
            .filter_map(|(node, edge)| {
                Some((link(node, edge.port, edge.peer, edge.peer_port)?, edge.peer))
            })
            .collect();
        let trunks = nodes
            .iter()
            .flat_map(|&node| &graph.edges[node])
            .filter(|edge| graph.nodes[edge.peer].is_switch() && !nodes.contains(&edge.peer));
        let parts = [
            (nodes.len() * usize::from(key.is_ok()), "chip"),
            (
                edges
                    .map(|(_, edge)| graph.nodes[edge.peer].host_name().ok_or(edge.peer))
                    .collect::<BTreeSet<_>>()
                    .len(),
                "host",
            ),
            (trunks.count(), "trunk"),
        ];
        let has_gap = nodes.iter().any(|&node| {
            fabric
                .gaps_of(graph.nodes[node].guid)
                .iter()
                .any(|gap| gap.what != GapKind::SubnetManager)
        });
        let is_odd = hosts.iter().any(|(link, _)| inks.of(*link) == Ink::Odd);
        let card = Card {
            rect: Rect::default(),
            guids: nodes.iter().map(|&node| graph.nodes[node].guid).collect(),
            label: shorten(
                &key.map_or_else(
                    |node| structure.label(node),
                    |chassis| structure.chassis[chassis].name.clone(),
                ),
                26,
            ),
            detail: parts
                .iter()
                .filter(|part| part.0 > 0)
                .take(2)
                .map(|&(count, noun)| count_of(count, noun))
                .collect::<Vec<_>>()
                .join(", "),
            tier: nodes
                .iter()
                .map(|&node| structure.tiers[node])
                .min()
                .unwrap_or(0),
            chassis: key.ok(),
            alert: is_odd.then_some(Ink::Odd).or(has_gap.then_some(Ink::Gap)),
            chips: hosts
                .iter()
                .filter(|_| style != HostStyle::Count)
                .map(|&(link, host)| chip(link, structure, host, inks, style))
                .collect(),
        };
        (card, nodes)
    };
    let mut cards: Vec<_> = members.into_iter().map(card).collect();
    cards.sort_by(|a, b| natord::compare(&a.0.label, &b.0.label));
    let mut card_of = vec![None; graph.nodes.len()];
    cards
        .iter()
        .enumerate()
        .for_each(|(index, (_, nodes))| nodes.iter().for_each(|&node| card_of[node] = Some(index)));
    let mut cards: Vec<_> = cards.into_iter().map(|entry| entry.0).collect();
    let mut by_tier: Vec<_> = cards.iter_mut().collect();
    by_tier.sort_by_key(|card| card.tier);
    by_tier
        .chunk_by_mut(|a, b| a.tier == b.tier)
        .for_each(size_alike);
    (cards, card_of)
}

fn chip(link: Link, structure: &Structure, host: usize, inks: &Inks, style: HostStyle) -> Chip {
    let ([(node, port), (peer, _)], ink) = (link, inks.of(link));
    let name = peer
        .host_name()
        .map_or_else(|| structure.label(host), str::to_owned);
    let label = if style == HostStyle::Names {
        format!("{:2} {}", port.number, shorten(&name, 20))
    } else {
        String::new()
    };
    Chip {
        rect: Rect::default(),
        port: node.port_id(port),
        label,
        ink,
    }
}

fn size_alike(cards: &mut [&mut Card]) {
    let chips = || cards.iter().flat_map(|card| &card.chips);
    let most = cards.iter().map(|card| card.chips.len()).max().unwrap_or(0) as i32;
    let text = cards
        .iter()
        .map(|card| text_width(&card.label, LABEL_SIZE).max(text_width(&card.detail, SMALL_SIZE)))
        .max()
        .unwrap_or(0);
    let (cell, columns) = match chips()
        .map(|chip| text_width(&chip.label, SMALL_SIZE))
        .max()
    {
        Some(label @ 1..) => ((label + 12, 17), (most + 15) / 16),
        _ => (
            (DOT + 2, DOT + 2),
            (text / (DOT + 2)).max((2 * most).isqrt()).max(1),
        ),
    };
    let inner = text.max(cell.0 * columns.min(most) - 2);
    let rows = (most + columns - 1) / columns;
    for card in cards {
        card.rect = Rect {
            x: 0,
            y: 0,
            width: inner + 2 * PADDING,
            height: HEADER
                + if most > 0 {
                    rows * cell.1 + PADDING - 2
                } else {
                    0
                },
        };
        for (index, chip) in (0..).zip(&mut card.chips) {
            // Names read downwards, and dots across.
            let (column, row, step) = if chip.label.is_empty() {
                (index % columns, index / columns, cell.0)
            } else {
                (index / rows, index % rows, (inner + 2) / columns)
            };
            chip.rect = Rect {
                x: PADDING + column * step,
                y: HEADER + row * cell.1,
                width: step - 2,
                height: cell.1 - 2,
            };
        }
    }
}
