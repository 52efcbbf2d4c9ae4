//! A tree: a row for each tier, with pods and chassis side by side.
//!
//! Past a hundred or so bundles, lines between single switches are a hairball. The switches of
//! each pod or chassis and tier then become a block, and cables are drawn between blocks.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Anchor, Cable, Caption, Card, FrameKind, Ink, Rect, Scene,
    scene::{Frame, shorten},
};
use crate::analysis::{Structure, tier_name};

const MOST_BUNDLES: usize = 110;
const MOST_CARDS_IN_A_ROW: usize = 24;
const CARD_GAP: i32 = 8;
const GROUP_GAP: i32 = 64;
const SMALLEST_WIDTH_TO_WRAP: i32 = 1700;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Pod(usize),
    Chassis(usize),
    Rest,
}

/// A pod or chassis: its cards in each tier.
struct Group {
    owner: Owner,
    blocks: BTreeMap<u8, Vec<usize>>,
}

fn pair_count<K: Ord + Copy>(cables: &[Cable], key: impl Fn(usize) -> K) -> usize {
    cables
        .iter()
        .map(|cable| cable.cards.map(&key))
        .map(|[a, b]| (a.min(b), a.max(b)))
        .collect::<BTreeSet<_>>()
        .len()
}

/// As finely as leaves few enough bands of cables.
fn groups(cards: &[Card], structure: &Structure, cables: &[Cable]) -> Vec<Group> {
    let pod_of: BTreeMap<_, _> = structure
        .pods
        .iter()
        .enumerate()
        .flat_map(|(index, pod)| pod.iter().map(move |&node| (node, index)))
        .collect();
    let owner = |card: usize, coarseness: u8| {
        let node = structure
            .topology
            .node_index(cards[card].guids[0])
            .unwrap_or_default();
        match (structure.chassis_of[node], pod_of.get(&node)) {
            (Some(_), _) if cards[card].guids.len() > 1 => Owner::Rest,
            (Some(chassis), _) if coarseness < 1 => Owner::Chassis(chassis),
            (_, Some(&pod)) if coarseness < 2 && structure.pods.len() > 1 => Owner::Pod(pod),
            _ => Owner::Rest,
        }
    };
    let coarseness = (0..2)
        .find(|&level| {
            pair_count(cables, |card| (owner(card, level), cards[card].tier)) <= 2 * MOST_BUNDLES
        })
        .unwrap_or(2);
    let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (index, card) in cards.iter().enumerate() {
        let owner = owner(index, coarseness);
        // Loose switches have no frame to hold their tiers together.
        groups
            .entry((owner, (owner == Owner::Rest).then_some(card.tier)))
            .or_default()
            .entry(card.tier)
            .or_default()
            .push(index);
    }
    groups
        .into_iter()
        .map(|((owner, _), blocks)| Group { owner, blocks })
        .collect()
}

/// Groups that share a tier must stand side by side. The lowest band comes first.
fn bands(mut groups: Vec<Group>) -> Vec<Vec<Group>> {
    groups.sort_by_key(|group| group.blocks.keys().next().copied());
    let (mut bands, mut top) = (Vec::<Vec<Group>>::new(), None);
    for group in groups {
        let (lowest, highest) = (
            group.blocks.keys().next().copied(),
            group.blocks.keys().last().copied(),
        );
        match bands.last_mut() {
            Some(band) if lowest <= top => band.push(group),
            _ => bands.push(vec![group]),
        }
        top = top.max(highest);
    }
    bands
}

/// A block at most `room` wide: its columns, width and height.
fn grid(cards: &[Card], block: &[usize], room: i32) -> (i32, i32, i32) {
    let (count, Rect { width, height, .. }) = (block.len() as i32, cards[block[0]].rect);
    let columns = ((room + CARD_GAP) / (width + CARD_GAP)).clamp(1, count);
    let rows = (count + columns - 1) / columns;
    let columns = (count + rows - 1) / rows;
    (
        columns,
        columns * (width + CARD_GAP) - CARD_GAP,
        rows * (height + CARD_GAP) - CARD_GAP,
    )
}

/// The width that each group of a band takes if no block may have more than `rows` rows.
fn widths(cards: &[Card], band: &[Group], rows: usize) -> Vec<i32> {
    let width = |block: &Vec<usize>| {
        block.len().div_ceil(rows) as i32 * (cards[block[0]].rect.width + CARD_GAP) - CARD_GAP
    };
    band.iter()
        .map(|group| group.blocks.values().map(width).max().unwrap_or(0))
        .collect()
}

fn span(widths: &[i32]) -> i32 {
    widths.iter().map(|width| width + GROUP_GAP).sum::<i32>() - GROUP_GAP
}

/// Each band's group widths, and each tier's height.
type Fit = (Vec<Vec<i32>>, BTreeMap<u8, i32>);

/// With as few rows as fit `limit`.
fn fit(cards: &[Card], bands: &[Vec<Group>], limit: i32) -> Fit {
    let narrowest = |band: &Vec<Group>| {
        let most = band
            .iter()
            .flat_map(|group| group.blocks.values())
            .map(Vec::len)
            .max()
            .unwrap_or(1);
        let rows: Vec<_> = (1..most).collect();
        widths(
            cards,
            band,
            1 + rows.partition_point(|&rows| span(&widths(cards, band, rows)) > limit),
        )
    };
    let (all_widths, mut heights) = (
        bands.iter().map(narrowest).collect::<Vec<_>>(),
        BTreeMap::new(),
    );
    for (group, &room) in bands.iter().flatten().zip(all_widths.iter().flatten()) {
        for (&tier, block) in &group.blocks {
            let height = heights.entry(tier).or_default();
            *height = grid(cards, block, room).2.max(*height);
        }
    }
    (all_widths, heights)
}

/// Returns what each card's cables are drawn from.
pub(super) fn place(scene: &mut Scene, structure: &Structure, cables: &[Cable]) -> Vec<Anchor> {
    let bands = bands(groups(&scene.cards, structure, cables));
    let longest_row = (0..=u8::MAX)
        .map(|tier| scene.cards.iter().filter(|card| card.tier == tier).count())
        .max()
        .unwrap_or(0);
    let is_detailed =
        pair_count(cables, |card| card) <= MOST_BUNDLES && longest_row <= MOST_CARDS_IN_A_ROW;
    let limits = std::iter::successors(
        Some(if is_detailed {
            i32::MAX / 4
        } else {
            SMALLEST_WIDTH_TO_WRAP
        }),
        |limit| Some(limit + limit / 10),
    );
    let mut fits = limits.map(|limit| (limit, fit(&scene.cards, &bands, limit)));
    let is_landscape = |(limit, (widths, heights)): &(i32, Fit)| {
        widths.iter().all(|band| span(band) <= *limit)
            && *limit >= 2 * heights.values().map(|height| height + 100).sum::<i32>()
    };
    let (_, (all_widths, heights)) = fits.find(is_landscape).unwrap_or_default();
    let width = all_widths.iter().map(|band| span(band)).max().unwrap_or(0);

    let (mut tops, mut y) = (BTreeMap::new(), 0);
    for band in bands.iter().rev() {
        let tiers: BTreeSet<_> = band
            .iter()
            .flat_map(|group| group.blocks.keys().copied())
            .collect();
        for &tier in tiers.iter().rev() {
            tops.insert(tier, y);
            y += heights[&tier]
                + if is_detailed {
                    (width / 8).clamp(110, 300)
                } else {
                    90
                };
        }
        y += if is_detailed {
            0
        } else {
            (width / 16).min(300)
        };
    }

    let mut anchors: Vec<_> = (0..scene.cards.len()).map(Anchor::Card).collect();
    for (level, (band, widths)) in bands.iter().zip(&all_widths).enumerate() {
        let spare = (width - span(widths)) / band.len() as i32;
        let mut x = 0;
        for (group, &room) in band.iter().zip(widths.iter()) {
            // With a line for each switch, a short row spreads out above a long one.
            let slot = room + spare;
            let (left, room) = if is_detailed && group.owner == Owner::Rest {
                (x, slot)
            } else {
                (x + spare / 2, room)
            };
            let mut rects = Vec::new();
            for (tier, block) in &group.blocks {
                let (columns, block_width, _) = grid(&scene.cards, block, room);
                let stretch = if is_detailed {
                    (room - block_width) / columns
                } else {
                    0
                };
                let first = left + (room - block_width - stretch * (columns - 1)) / 2;
                for (index, &card) in (0..).zip(block) {
                    let rect = &mut scene.cards[card].rect;
                    (rect.x, rect.y) = (
                        first + index % columns * (rect.width + CARD_GAP + stretch),
                        tops[tier] + index / columns * (rect.height + CARD_GAP),
                    );
                }
                rects.push(
                    Rect::around(block.iter().map(|&card| scene.cards[card].rect)).grown(CARD_GAP),
                );
                if !is_detailed {
                    block
                        .iter()
                        .for_each(|&card| anchors[card] = Anchor::Frame(scene.frames.len()));
                    scene.frames.push(Frame {
                        rect: rects[rects.len() - 1],
                        kind: FrameKind::Block,
                        chassis: None,
                    });
                }
            }
            frame(
                scene,
                structure,
                group.owner,
                Rect::around(rects.into_iter()).grown(CARD_GAP),
                level == 0,
            );
            x += slot + GROUP_GAP;
        }
    }
    let size = (width / 110).clamp(14, 36);
    for (tier, top) in tops {
        let mut caption = Caption::at((0, top), tier_name(tier), size, Ink::Quiet);
        caption.rect.x = -caption.rect.width - 40;
        scene.captions.push(caption);
    }
    anchors
}

/// The name goes on the side that no cables leave by.
fn frame(scene: &mut Scene, structure: &Structure, owner: Owner, rect: Rect, is_at_bottom: bool) {
    let (kind, name) = match owner {
        Owner::Pod(pod) => (FrameKind::Pod, format!("pod {}", pod + 1)),
        Owner::Chassis(chassis) => (FrameKind::Chassis, structure.chassis[chassis].name.clone()),
        Owner::Rest => return,
    };
    let mut caption = Caption::at(
        (0, 0),
        shorten(&name, (rect.width / 10) as usize),
        16,
        Ink::Text,
    );
    let height = caption.rect.height + 4;
    let y = if is_at_bottom {
        rect.bottom() + height / 2 - 4
    } else {
        rect.y - height / 2 + 4
    };
    caption.rect = Rect::centred(
        (rect.centre().0, y),
        caption.rect.width,
        caption.rect.height,
    );
    scene.frames.push(Frame {
        rect: Rect {
            y: rect.y - if is_at_bottom { 0 } else { height },
            height: rect.height + height,
            ..rect
        },
        kind,
        chassis: if let Owner::Chassis(chassis) = owner {
            Some(chassis)
        } else {
            None
        },
    });
    scene.captions.push(caption);
}
