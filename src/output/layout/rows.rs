//! Places the cards of a tree: a row for each tier, with pods and chassis side by side.
//!
//! This is a layered graph drawing whose layers are the tiers. It does not minimise crossings:
//! cards stay in the order of their names. `groups` explains groups, blocks and bands.

use std::collections::BTreeMap;

use super::{
    cable::Cable,
    geometry::{Point, Rect},
    groups::{self, Band, Group, GroupKind, wire_count},
    row_fit::{BandWidths, BlockGrid, CARD_GAP, Fit, GROUP_GAP, LANDSCAPE_RATIO},
    scene::{Anchor, Caption, Card, ColourRole, Frame, FrameKind, Scene},
    seating::Seating,
    text::shorten,
};
use crate::model::plant::{Structure, tier_name};

/// Past either of these, wires between single cards could not be followed.
const MAX_WIRES_BETWEEN_CARDS: usize = 110;
const MAX_CARDS_IN_A_TIER: usize = 24;

/// No block wraps to make a picture narrower than this.
const SMALLEST_WIDTH_TO_WRAP: i32 = 1700;
const UNLIMITED_WIDTH: i32 = i32::MAX / 4;

/// Between the name of a tier and the left edge of the picture.
const TIER_NAME_GAP: i32 = 40;
const FRAME_NAME_SIZE: i32 = 16;
/// The room for one character of a frame's name.
const FRAME_NAME_COLUMN_WIDTH: i32 = 10;
const FRAME_NAME_PADDING: i32 = 4;

/// What the wires are drawn between.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// Single cards. Each tier is one row.
    Cards,
    /// Whole blocks, each of which has a frame and may wrap into several rows.
    Blocks,
}

impl Detail {
    fn for_tree(cards: &[Card], cables: &[Cable]) -> Self {
        let mut cards_by_tier = BTreeMap::<u8, usize>::new();
        for card in cards {
            *cards_by_tier.entry(card.tier).or_default() += 1;
        }
        let largest_tier = cards_by_tier.into_values().max().unwrap_or(0);
        if largest_tier <= MAX_CARDS_IN_A_TIER
            && wire_count(cables, |card| card) <= MAX_WIRES_BETWEEN_CARDS
        {
            Self::Cards
        } else {
            Self::Blocks
        }
    }

    fn least_width_limit(self, aspect: Option<f32>) -> i32 {
        match self {
            Self::Cards => UNLIMITED_WIDTH,
            // A picture that is scaled to fit is the larger, the narrower it is.
            Self::Blocks if aspect.is_some() => SMALLEST_WIDTH_TO_WRAP / 2,
            Self::Blocks => SMALLEST_WIDTH_TO_WRAP,
        }
    }

    /// The room for wires below a tier. In a wide picture they would otherwise run too flat.
    fn tier_gap(self, picture_width: i32) -> i32 {
        match self {
            Self::Cards => (picture_width / 8).clamp(110, 300),
            Self::Blocks => 90,
        }
    }

    /// The room that is added to that between two bands.
    fn band_gap(self, picture_width: i32) -> i32 {
        match self {
            Self::Cards => 0,
            Self::Blocks => (picture_width / 16).min(300),
        }
    }
}

/// Places the cards, and adds the frames and their names. Returns, for each card, what its cables
/// are drawn from.
pub(super) fn place(
    scene: &mut Scene,
    structure: &Structure,
    cables: &[Cable],
    aspect: Option<f32>,
) -> Vec<Anchor> {
    let bands = groups::bands(&scene.cards, structure, cables);
    let detail = Detail::for_tree(&scene.cards, cables);
    let ratio = aspect.unwrap_or(LANDSCAPE_RATIO);
    let fit = Fit::landscape(
        detail.least_width_limit(aspect),
        ratio,
        &bands,
        &scene.cards,
    );
    let mut tier_tops = tier_tops(&bands, &fit, detail);
    if let Some(aspect) = aspect {
        spread_tiers(&mut tier_tops, &fit, aspect);
    }

    let mut placer = Placer {
        anchors: (0..scene.cards.len()).map(Anchor::Card).collect(),
        scene,
        structure,
        detail,
        picture_width: fit.width(),
        tier_tops,
    };
    for (level, (band, widths)) in bands.iter().zip(&fit.band_widths).enumerate() {
        // A frame's name goes on the side that no cables leave by.
        let name_side = if level == 0 { Side::Below } else { Side::Above };
        placer.place_band(band, widths, name_side);
    }
    placer.name_tiers();
    placer.anchors
}

/// The `y` of each tier, with the highest at the top.
fn tier_tops(bands: &[Band], fit: &Fit, detail: Detail) -> BTreeMap<u8, i32> {
    let picture_width = fit.width();
    let mut tops = BTreeMap::new();
    let mut y = 0;
    for band in bands.iter().rev() {
        for tier in band.tiers().into_iter().rev() {
            tops.insert(tier, y);
            y += fit.tier_heights[&tier] + detail.tier_gap(picture_width);
        }
        y += detail.band_gap(picture_width);
    }
    tops
}

#[derive(Debug, Clone, Copy)]
enum Side {
    Above,
    Below,
}

/// The part of the picture's width that a group may use.
#[derive(Debug, Clone, Copy)]
struct Span {
    left: i32,
    width: i32,
}

struct Placer<'a> {
    scene: &'a mut Scene,
    structure: &'a Structure,
    detail: Detail,
    picture_width: i32,
    tier_tops: BTreeMap<u8, i32>,
    /// For each card, what its cables are drawn from.
    anchors: Vec<Anchor>,
}

impl Placer<'_> {
    /// The groups share out the width that their band does not need.
    fn place_band(&mut self, band: &Band, widths: &BandWidths, name_side: Side) {
        let spare = (self.picture_width - widths.total()) / band.groups.len() as i32;
        let mut x = 0;
        for (group, &width) in band.groups.iter().zip(&widths.groups) {
            let is_loose = matches!(group.kind, GroupKind::Loose { .. });
            let span = if is_loose && self.detail == Detail::Cards {
                // With wires to each card, a short row spreads out above a long one.
                Span {
                    left: x,
                    width: width + spare,
                }
            } else {
                Span {
                    left: x + spare / 2,
                    width,
                }
            };
            self.place_group(group, span, name_side);
            x += width + spare + GROUP_GAP;
        }
    }

    fn place_group(&mut self, group: &Group, span: Span, name_side: Side) {
        let mut block_rects = Vec::new();
        for (tier, block) in &group.blocks {
            let rect = self.place_block(block, span, self.tier_tops[tier]);
            if self.detail == Detail::Blocks {
                self.frame_block(block, rect);
            }
            block_rects.push(rect);
        }
        let rect = Rect::around(block_rects).grown(CARD_GAP);
        self.frame_group(group.kind, rect, name_side);
    }

    /// Centres a block's cards in `span`. Returns the rectangle around them, with a margin.
    fn place_block(&mut self, block: &[usize], span: Span, top: i32) -> Rect {
        let cards = &mut self.scene.cards;
        let grid = BlockGrid::within(span.width, block, cards);
        let extra_gap = match self.detail {
            Detail::Cards => (span.width - grid.width) / grid.columns,
            Detail::Blocks => 0,
        };
        let used_width = grid.width + extra_gap * (grid.columns - 1);
        let left = span.left + (span.width - used_width) / 2;

        for (cell, &card) in Seating::of(block, cards).cells.into_iter().zip(block) {
            let index = cell as i32;
            let column = index % grid.columns;
            let row = index / grid.columns;
            let rect = &mut cards[card].rect;
            rect.x = left + column * (rect.width + CARD_GAP + extra_gap);
            rect.y = top + row * (rect.height + CARD_GAP);
        }
        Rect::around(block.iter().map(|&card| cards[card].rect)).grown(CARD_GAP)
    }

    /// Adds a frame around a block, and draws its cards' cables from there.
    fn frame_block(&mut self, block: &[usize], rect: Rect) {
        let anchor = Anchor::Frame(self.scene.frames.len());
        for &card in block {
            self.anchors[card] = anchor;
        }
        self.scene.frames.push(Frame {
            rect,
            kind: FrameKind::Block,
            chassis: None,
        });
    }

    fn frame_group(&mut self, kind: GroupKind, rect: Rect, name_side: Side) {
        match kind {
            GroupKind::Pod(pod) => {
                let frame = Frame {
                    rect,
                    kind: FrameKind::Pod,
                    chassis: None,
                };
                self.add_named_frame(frame, &format!("pod {}", pod + 1), name_side);
            }
            GroupKind::Chassis(chassis) => {
                let frame = Frame {
                    rect,
                    kind: FrameKind::Chassis,
                    chassis: Some(chassis),
                };
                self.add_named_frame(frame, &self.structure.chassis[chassis].name, name_side);
            }
            GroupKind::Loose { .. } => {}
        }
    }

    /// The frame grows by a strip on one side, which holds the name.
    fn add_named_frame(&mut self, mut frame: Frame, name: &str, side: Side) {
        let inner = frame.rect;
        let name = shorten(name, (inner.width / FRAME_NAME_COLUMN_WIDTH) as usize);
        let mut caption = Caption::at(Point::default(), name, FRAME_NAME_SIZE, ColourRole::Text);
        let strip_height = caption.rect.height + FRAME_NAME_PADDING;

        let name_offset = strip_height / 2 - FRAME_NAME_PADDING;
        let name_y = match side {
            Side::Above => inner.y - name_offset,
            Side::Below => inner.bottom() + name_offset,
        };
        let centre = Point::new(inner.centre().x, name_y);
        caption.rect = Rect::centred(centre, caption.rect.width, caption.rect.height);
        self.scene.captions.push(caption);

        frame.rect.height += strip_height;
        if let Side::Above = side {
            frame.rect.y -= strip_height;
        }
        self.scene.frames.push(frame);
    }

    /// The names stand to the left of the picture, and grow with it to stay readable.
    fn name_tiers(&mut self) {
        let size = (self.picture_width / 110).clamp(14, 36);
        for (&tier, &top) in &self.tier_tops {
            let corner = Point::new(0, top);
            let mut caption = Caption::at(corner, tier_name(tier), size, ColourRole::Quiet);
            caption.rect.x = -caption.rect.width - TIER_NAME_GAP;
            self.scene.captions.push(caption);
        }
    }
}

/// Moves the tiers apart until the picture has that width over its height.
fn spread_tiers(tops: &mut BTreeMap<u8, i32>, fit: &Fit, aspect: f32) {
    let bottoms = tops.iter().map(|(tier, top)| top + fit.tier_heights[tier]);
    // The tiers' names stand to the left.
    let width = fit.width() + 2 * TIER_NAME_GAP;
    let spare = (width as f32 / aspect) as i32 - bottoms.max().unwrap_or(0);
    let mut from_top: Vec<&mut i32> = tops.values_mut().collect();
    from_top.sort_unstable();
    let gaps = from_top.len() as i32 - 1;
    for (above, top) in (0..).zip(from_top).skip(1) {
        *top += spare.max(0) * above / gaps;
    }
}
