//! Which cell of a block's grid each card takes.
//!
//! Leaves on rails stand with a unit in each row, or several side by side, and a rail in each
//! column. A leaf that is missing then leaves a hole.

use itertools::Itertools;

use super::Card;

pub(super) struct Seating {
    /// For each card of the block, counted along the rows.
    pub cells: Vec<usize>,
    /// A row is a multiple of this many cells.
    pub step: usize,
}

impl Seating {
    pub fn of(block: &[usize], cards: &[Card]) -> Self {
        let seats = || block.iter().filter_map(|&card| cards[card].seat);
        let units: Vec<usize> = seats().map(|seat| seat.unit).sorted().dedup().collect();
        let rails: Vec<usize> = seats().map(|seat| seat.rail).sorted().dedup().collect();
        let seat_count = units.len() * rails.len();
        let is_mostly_holes = seat_count > 2 * seats().count();
        if rails.len() < 2 || is_mostly_holes {
            return Self {
                cells: (0..block.len()).collect(),
                step: 1,
            };
        }

        let mut other_cells = seat_count..;
        let rank = |value: usize, values: &[usize]| values.partition_point(|&other| other < value);
        let cells = block.iter().filter_map(|&card| match cards[card].seat {
            Some(seat) => Some(rank(seat.unit, &units) * rails.len() + rank(seat.rail, &rails)),
            None => other_cells.next(),
        });
        Self {
            cells: cells.collect(),
            step: rails.len(),
        }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.iter().max().map_or(0, |last| last + 1)
    }

    /// The fewest columns that fit all cells into this many rows.
    pub fn columns_for(&self, rows: usize) -> usize {
        self.cell_count().div_ceil(rows).next_multiple_of(self.step)
    }
}
