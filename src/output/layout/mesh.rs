//! Places the cards of a fabric that is no tree, so that distances on the map follow those in hops.
//!
//! The algorithm is stress minimisation by stochastic gradient descent: take one pair of cards at a
//! time, and move both towards their ideal distance, by steps that shrink from round to round. Only
//! a few pivots are paired with every card, which keeps the cost in step with the size. The result
//! is then snapped to a grid, so that no cards overlap. Nothing is random: a fabric always gets the
//! same map.

use std::{
    collections::{BTreeSet, VecDeque},
    f64::consts::TAU,
};

use super::{cable::Cable, scene::Card};

const MAX_PIVOTS: usize = 64;
const ROUNDS: i32 = 40;
/// The step size of the last round.
const FINAL_STEP: f64 = 0.05;
/// Keeps two cards in the same place from causing a division by zero.
const LEAST_DISTANCE: f64 = 1e-6;

/// The least room between two cards, in pixels.
const CARD_GAP: i32 = 46;
/// So many grid cells for each card leave room to put it near its position.
const CELLS_PER_CARD: f64 = 3.0;
/// Keeps a single card from causing a division by zero.
const LEAST_VARIANCE: f64 = 0.1;
/// These make the picture wider than it is high, and keep its area.
const HORIZONTAL_STRETCH: f64 = 1.25;
const VERTICAL_STRETCH: f64 = 0.8;

/// Where a card is, in units of one hop.
#[derive(Debug, Clone, Copy)]
struct Position {
    x: f64,
    y: f64,
}

/// Two cards, and the distance that they should have.
struct Pair {
    first: usize,
    second: usize,
    hops: f64,
}

pub(super) fn place(cards: &mut [Card], cables: &[Cable]) {
    if cards.is_empty() {
        return;
    }
    let mut neighbours = vec![BTreeSet::new(); cards.len()];
    for cable in cables {
        neighbours[cable.near_card].insert(cable.far_card);
        neighbours[cable.far_card].insert(cable.near_card);
    }
    let mut positions: Vec<_> = (0..cards.len()).map(starting_position).collect();
    minimise_stress(&mut positions, &shuffled_pairs(&neighbours));
    snap_to_grid(cards, &positions);
}

/// A point on Vogel's sunflower spiral, which spreads any number of points evenly over a disc.
fn starting_position(index: usize) -> Position {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let radius = (index as f64).sqrt();
    let (sin, cos) = (index as f64 * GOLDEN_ANGLE).sin_cos();
    Position {
        x: radius * cos,
        y: radius * sin,
    }
}

/// Each card with its neighbours, and each pivot with every other card that it reaches.
fn shuffled_pairs(neighbours: &[BTreeSet<usize>]) -> Vec<Pair> {
    let count = neighbours.len();
    let mut pairs = Vec::new();
    for pivot in (0..count).step_by(count.div_ceil(MAX_PIVOTS)) {
        for (card, hops) in hops_from(pivot, neighbours).into_iter().enumerate() {
            if let Some(hops @ 2..) = hops {
                pairs.push(Pair {
                    first: pivot,
                    second: card,
                    hops: f64::from(hops),
                });
            }
        }
    }
    for (card, others) in neighbours.iter().enumerate() {
        for &other in others {
            pairs.push(Pair {
                first: card,
                second: other,
                hops: 1.0,
            });
        }
    }
    pairs.sort_by_key(|pair| fibonacci_hash(pair.first * count + pair.second));
    pairs
}

/// Multiplies by 2^32 over the golden ratio, which scatters numbers that are close together.
fn fibonacci_hash(number: usize) -> u32 {
    (number as u32).wrapping_mul(0x9E37_79B9)
}

/// A breadth-first search. A card that cannot be reached has `None`.
fn hops_from(start: usize, neighbours: &[BTreeSet<usize>]) -> Vec<Option<u32>> {
    let mut hops = vec![None; neighbours.len()];
    hops[start] = Some(0);
    let mut queue = VecDeque::from([start]);
    while let Some(card) = queue.pop_front() {
        let one_further = hops[card].map(|hops| hops + 1);
        for &next in &neighbours[card] {
            if hops[next].is_none() {
                hops[next] = one_further;
                queue.push_back(next);
            }
        }
    }
    hops
}

fn minimise_stress(positions: &mut [Position], pairs: &[Pair]) {
    // The step size falls exponentially. At first it corrects even the farthest pair in full.
    let most_hops = pairs.iter().map(|pair| pair.hops).fold(1.0, f64::max);
    let first_step = most_hops.powi(2);
    for round in 0..ROUNDS {
        let progress = f64::from(round) / f64::from(ROUNDS - 1);
        let step = first_step * (FINAL_STEP / first_step).powf(progress);
        for pair in pairs {
            adjust_pair(positions, pair, step);
        }
    }
}

/// Moves two cards equally, along the line between them, towards their ideal distance.
fn adjust_pair(positions: &mut [Position], pair: &Pair, step: f64) {
    let dx = positions[pair.first].x - positions[pair.second].x;
    let dy = positions[pair.first].y - positions[pair.second].y;
    let distance = (dx * dx + dy * dy).sqrt().max(LEAST_DISTANCE);
    // The share of the error to correct. Near pairs weigh more.
    let share = (step / (pair.hops * pair.hops)).min(1.0);
    let pull = share * (distance - pair.hops) / (2.0 * distance);

    positions[pair.first].x -= pull * dx;
    positions[pair.first].y -= pull * dy;
    positions[pair.second].x += pull * dx;
    positions[pair.second].y += pull * dy;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    column: i32,
    row: i32,
}

impl Cell {
    fn offset(self, columns: i32, rows: i32) -> Self {
        Self {
            column: self.column + columns,
            row: self.row + rows,
        }
    }
}

/// Gives each card in turn the free cell that is nearest to its position.
fn snap_to_grid(cards: &mut [Card], positions: &[Position]) {
    let widest = cards.iter().map(|card| card.rect.width).max();
    let highest = cards.iter().map(|card| card.rect.height).max();
    let cell_width = widest.unwrap_or(0) + CARD_GAP;
    let cell_height = highest.unwrap_or(0) + CARD_GAP;

    // Points that fill a disc evenly cover an area of 2π times their variance.
    let area_in_hops = TAU * variance(positions).max(LEAST_VARIANCE);
    let cell_count = CELLS_PER_CARD * cards.len() as f64;
    let area_in_pixels = cell_count * f64::from(cell_width) * f64::from(cell_height);
    let pixels_per_hop = (area_in_pixels / area_in_hops).sqrt();

    let mut taken = BTreeSet::new();
    for (card, position) in cards.iter_mut().zip(positions) {
        let x = HORIZONTAL_STRETCH * position.x * pixels_per_hop;
        let y = VERTICAL_STRETCH * position.y * pixels_per_hop;
        let wanted = Cell {
            column: (x / f64::from(cell_width)).round() as i32,
            row: (y / f64::from(cell_height)).round() as i32,
        };
        let cell = nearest_free_cell(wanted, &taken);
        taken.insert(cell);
        card.rect.x = cell.column * cell_width;
        card.rect.y = cell.row * cell_height;
    }
}

/// The mean squared distance of the positions from their centre.
fn variance(positions: &[Position]) -> f64 {
    let mut sum_x = 0.0;
    let mut sum_y = 0.0;
    let mut sum_of_squares = 0.0;
    for &Position { x, y } in positions {
        sum_x += x;
        sum_y += y;
        sum_of_squares += x * x + y * y;
    }
    let count = positions.len() as f64;
    sum_of_squares / count - (sum_x * sum_x + sum_y * sum_y) / count.powi(2)
}

/// Searches ever larger square rings around `wanted`.
fn nearest_free_cell(wanted: Cell, taken: &BTreeSet<Cell>) -> Cell {
    let mut radius = 0;
    loop {
        for along in -radius..=radius {
            let top = wanted.offset(along, -radius);
            let bottom = wanted.offset(along, radius);
            let left = wanted.offset(-radius, along);
            let right = wanted.offset(radius, along);
            for cell in [top, bottom, left, right] {
                if !taken.contains(&cell) {
                    return cell;
                }
            }
        }
        radius += 1;
    }
}
