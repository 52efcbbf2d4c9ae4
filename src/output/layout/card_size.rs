//! How large each card is, and where its chips go in it. The cards of one tier are all alike.

use super::{
    geometry::{Rect, div_ceil},
    scene::Card,
    text::{LABEL_SIZE, SMALL_SIZE, text_width},
};

/// Between a card's edge and what is in it.
const PADDING: i32 = 7;
/// The room for a card's two lines of text.
const HEADER_HEIGHT: i32 = 36;
const CHIP_GAP: i32 = 2;
const DOT_SIZE: i32 = 8;
const NAMED_CHIP_HEIGHT: i32 = 15;
/// How much wider a chip is than its text.
const NAMED_CHIP_PADDING: i32 = 10;
const MAX_NAMES_IN_A_COLUMN: i32 = 16;

pub(super) fn size_by_tier(cards: &mut [Card]) {
    let mut cards: Vec<&mut Card> = cards.iter_mut().collect();
    cards.sort_by_key(|card| card.tier);
    for tier in cards.chunk_by_mut(|a, b| a.tier == b.tier) {
        let grid = ChipGrid::fitting(&Needs::of(tier));
        for card in tier {
            grid.apply_to(card);
        }
    }
}

/// The most that any card of a tier must hold.
#[derive(Default)]
struct Needs {
    chips: i32,
    header_width: i32,
    /// 0 if the chips have no names.
    chip_text_width: i32,
}

impl Needs {
    fn of(cards: &[&mut Card]) -> Self {
        let mut needs = Self::default();
        for card in cards {
            needs.chips = needs.chips.max(card.chips.len() as i32);
            let label_width = text_width(&card.label, LABEL_SIZE);
            let detail_width = text_width(&card.detail, SMALL_SIZE);
            needs.header_width = needs.header_width.max(label_width).max(detail_width);
            for chip in &card.chips {
                let width = text_width(&chip.label, SMALL_SIZE);
                needs.chip_text_width = needs.chip_text_width.max(width);
            }
        }
        needs
    }
}

/// The room for one chip, with the gap to the next.
struct Cell {
    width: i32,
    height: i32,
}

/// The cells below a card's header.
struct ChipGrid {
    cell: Cell,
    columns: i32,
    rows: i32,
    /// The card's width without its padding.
    inner_width: i32,
}

impl ChipGrid {
    fn fitting(needs: &Needs) -> Self {
        if needs.chip_text_width > 0 {
            Self::of_names(needs)
        } else {
            Self::of_dots(needs)
        }
    }

    fn of_names(needs: &Needs) -> Self {
        let cell = Cell {
            width: needs.chip_text_width + NAMED_CHIP_PADDING + CHIP_GAP,
            height: NAMED_CHIP_HEIGHT + CHIP_GAP,
        };
        let columns = div_ceil(needs.chips, MAX_NAMES_IN_A_COLUMN);
        Self::new(cell, columns, needs)
    }

    /// Dots fill the header's width, and more if that keeps them twice as wide as high.
    fn of_dots(needs: &Needs) -> Self {
        let cell = Cell {
            width: DOT_SIZE + CHIP_GAP,
            height: DOT_SIZE + CHIP_GAP,
        };
        let under_header = needs.header_width / cell.width;
        let twice_as_wide = (2 * needs.chips).isqrt();
        let columns = under_header.max(twice_as_wide).max(1);
        Self::new(cell, columns, needs)
    }

    fn new(cell: Cell, columns: i32, needs: &Needs) -> Self {
        let chips_width = cell.width * columns.min(needs.chips) - CHIP_GAP;
        Self {
            cell,
            columns,
            rows: div_ceil(needs.chips, columns),
            inner_width: needs.header_width.max(chips_width),
        }
    }

    fn apply_to(&self, card: &mut Card) {
        card.rect.width = self.inner_width + 2 * PADDING;
        card.rect.height = HEADER_HEIGHT;
        if self.rows > 0 {
            card.rect.height += self.rows * self.cell.height - CHIP_GAP + PADDING;
        }
        for (index, chip) in (0..).zip(&mut card.chips) {
            chip.rect = if chip.is_dot() {
                self.dot_rect(index)
            } else {
                self.name_rect(index)
            };
        }
    }

    /// Dots read across.
    fn dot_rect(&self, index: i32) -> Rect {
        let column = index % self.columns;
        let row = index / self.columns;
        self.chip_rect(column, row, self.cell.width)
    }

    /// Names read downwards, and their columns stretch to fill the card.
    fn name_rect(&self, index: i32) -> Rect {
        let column = index / self.rows;
        let row = index % self.rows;
        let column_width = (self.inner_width + CHIP_GAP) / self.columns;
        self.chip_rect(column, row, column_width)
    }

    fn chip_rect(&self, column: i32, row: i32, column_width: i32) -> Rect {
        Rect {
            x: PADDING + column * column_width,
            y: HEADER_HEIGHT + row * self.cell.height,
            width: column_width - CHIP_GAP,
            height: self.cell.height - CHIP_GAP,
        }
    }
}
