//! How wide each group of a tree is, and how high each tier.
//!
//! A block with many cards wraps into several rows. For a given limit on the width, a binary search
//! finds the fewest rows with which each band fits. The limit grows by a tenth at a time, until the
//! picture is a landscape.

use std::collections::BTreeMap;

use super::{
    geometry::div_ceil,
    groups::{Band, Group},
    scene::Card,
    seating::Seating,
};

pub(super) const CARD_GAP: i32 = 8;
pub(super) const GROUP_GAP: i32 = 64;

/// A landscape is at least this many times as wide as it is high.
pub(super) const LANDSCAPE_RATIO: f32 = 2.0;
/// About how much height the wires between two tiers take.
const ESTIMATED_TIER_GAP: i32 = 100;

/// The cards of one block, wrapped into rows of equal length.
pub(super) struct BlockGrid {
    pub columns: i32,
    pub width: i32,
    pub height: i32,
}

impl BlockGrid {
    /// With as few rows as fit into `room`, but at least one column.
    pub fn within(room: i32, block: &[usize], cards: &[Card]) -> Self {
        let seating = Seating::of(block, cards);
        let count = seating.cell_count() as i32;
        let step = seating.step as i32;
        // The cards of a tier are all of one size.
        let card = cards[block[0]].rect;
        let fitting_columns = (room + CARD_GAP) / (card.width + CARD_GAP);
        let most_columns = (fitting_columns - fitting_columns % step).max(step);
        let rows = div_ceil(count, most_columns);
        let columns = seating.columns_for(rows as usize) as i32;
        Self {
            columns,
            width: length_of_line(columns, card.width),
            height: length_of_line(rows, card.height),
        }
    }
}

/// The length of a row or column of cards, with the gaps between them.
fn length_of_line(count: i32, card_length: i32) -> i32 {
    count * (card_length + CARD_GAP) - CARD_GAP
}

/// The widths of the groups in one band.
pub(super) struct BandWidths {
    pub groups: Vec<i32>,
}

impl BandWidths {
    /// With as few rows as fit `limit`, or else with one column in each block.
    fn within(limit: i32, band: &Band, cards: &[Card]) -> Self {
        let blocks = band.groups.iter().flat_map(|group| group.blocks.values());
        let largest_block = blocks.map(Vec::len).max().unwrap_or(1);
        let row_counts: Vec<usize> = (1..largest_block).collect();
        let too_few =
            row_counts.partition_point(|&rows| Self::with_rows(rows, band, cards).total() > limit);
        Self::with_rows(too_few + 1, band, cards)
    }

    /// If no block has more than that many rows.
    fn with_rows(rows: usize, band: &Band, cards: &[Card]) -> Self {
        let groups = band.groups.iter();
        Self {
            groups: groups
                .map(|group| group_width(rows, group, cards))
                .collect(),
        }
    }

    /// With the gaps between the groups.
    pub fn total(&self) -> i32 {
        let gaps = (self.groups.len() as i32 - 1) * GROUP_GAP;
        self.groups.iter().sum::<i32>() + gaps
    }
}

/// That of its widest block.
fn group_width(rows: usize, group: &Group, cards: &[Card]) -> i32 {
    let mut widest = 0;
    for block in group.blocks.values() {
        let columns = Seating::of(block, cards).columns_for(rows) as i32;
        widest = widest.max(length_of_line(columns, cards[block[0]].rect.width));
    }
    widest
}

/// The sizes of a whole tree.
pub(super) struct Fit {
    /// For each band.
    pub band_widths: Vec<BandWidths>,
    /// By tier, the height of its highest block.
    pub tier_heights: BTreeMap<u8, i32>,
}

impl Fit {
    /// The first fit that is a landscape, for limits from `least_limit` up.
    pub fn landscape(least_limit: i32, ratio: f32, bands: &[Band], cards: &[Card]) -> Self {
        let mut limit = least_limit;
        loop {
            let fit = Self::within(limit, bands, cards);
            if fit.width() <= limit && ratio * fit.estimated_height() as f32 <= limit as f32 {
                return fit;
            }
            limit += limit / 10;
        }
    }

    fn within(limit: i32, bands: &[Band], cards: &[Card]) -> Self {
        let mut band_widths = Vec::new();
        let mut tier_heights = BTreeMap::<u8, i32>::new();
        for band in bands {
            let widths = BandWidths::within(limit, band, cards);
            for (group, &room) in band.groups.iter().zip(&widths.groups) {
                for (&tier, block) in &group.blocks {
                    let height = BlockGrid::within(room, block, cards).height;
                    let highest = tier_heights.entry(tier).or_default();
                    *highest = height.max(*highest);
                }
            }
            band_widths.push(widths);
        }
        Self {
            band_widths,
            tier_heights,
        }
    }

    /// That of the widest band.
    pub fn width(&self) -> i32 {
        let widths = self.band_widths.iter().map(BandWidths::total);
        widths.max().unwrap_or(0)
    }

    fn estimated_height(&self) -> i32 {
        let heights = self.tier_heights.values();
        heights.map(|height| height + ESTIMATED_TIER_GAP).sum()
    }
}
