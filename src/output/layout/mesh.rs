//! A fabric that is no tree: each switch as far from the others as it is in hops, on a grid.

use std::collections::{BTreeSet, VecDeque};

use super::{Cable, Card};

/// Distances from this many switches fix the shape, and keep the cost in step with the size.
const PIVOTS: usize = 64;
const ROUNDS: i32 = 40;
const GAP: i32 = 46;

fn hops_from(start: usize, neighbours: &[BTreeSet<usize>]) -> Vec<Option<f64>> {
    let (mut hops, mut queue) = (vec![None; neighbours.len()], VecDeque::from([(start, 0.0)]));
    hops[start] = Some(0.0);
    while let Some((card, distance)) = queue.pop_front() {
        for &next in &neighbours[card] {
            if hops[next].is_none() {
                hops[next] = Some(distance + 1.0);
                queue.push_back((next, distance + 1.0));
            }
        }
    }
    hops
}

/// Stress majorization by gradient descent, one pair at a time.
fn relax(neighbours: &[BTreeSet<usize>]) -> Vec<(f64, f64)> {
    const GOLDEN_ANGLE: f64 = 2.399_963;
    let count = neighbours.len();
    let far = (0..count)
        .step_by(count.div_ceil(PIVOTS))
        .flat_map(|pivot| {
            hops_from(pivot, neighbours)
                .into_iter()
                .enumerate()
                .filter_map(move |(card, hops)| {
                    Some((pivot, card, hops.filter(|&hops| hops > 1.0)?))
                })
        });
    let near = neighbours
        .iter()
        .enumerate()
        .flat_map(|(card, others)| others.iter().map(move |&other| (card, other, 1.0)));
    let mut pairs: Vec<_> = far.chain(near).collect();
    pairs.sort_by_key(|&(a, b, _)| ((a * count + b) as u32).wrapping_mul(0x9E37_79B9));
    let spiral = |index: usize| {
        (
            (index as f64 * GOLDEN_ANGLE).sin_cos(),
            (index as f64).sqrt(),
        )
    };
    let mut places: Vec<_> = (0..count)
        .map(spiral)
        .map(|((sin, cos), radius)| (radius * cos, radius * sin))
        .collect();
    let longest = pairs.iter().map(|pair| pair.2).fold(1.0, f64::max);
    for round in 0..ROUNDS {
        let heat = longest.powi(2)
            * (0.05 / longest.powi(2)).powf(f64::from(round) / f64::from(ROUNDS - 1));
        for &(a, b, hops) in &pairs {
            let (x, y) = (places[a].0 - places[b].0, places[a].1 - places[b].1);
            let length = (x * x + y * y).sqrt().max(1e-6);
            let pull = (heat / (hops * hops)).min(1.0) * (length - hops) / (2.0 * length);
            places[a] = (places[a].0 - pull * x, places[a].1 - pull * y);
            places[b] = (places[b].0 + pull * x, places[b].1 + pull * y);
        }
    }
    places
}

pub(super) fn place(cards: &mut [Card], cables: &[Cable]) {
    if cards.is_empty() {
        return;
    }
    let mut neighbours = vec![BTreeSet::new(); cards.len()];
    for &Cable { cards: [a, b], .. } in cables {
        neighbours[a].insert(b);
        neighbours[b].insert(a);
    }
    let places = relax(&neighbours);
    let cell = cards.iter().fold((0, 0), |cell, card| {
        (
            cell.0.max(card.rect.width + GAP),
            cell.1.max(card.rect.height + GAP),
        )
    });
    // Three cells for each card leave room to put it near its place.
    let spread = places.iter().map(|(x, y)| x * x + y * y).sum::<f64>() / cards.len() as f64 - {
        let (x, y) = places
            .iter()
            .fold((0.0, 0.0), |sum, place| (sum.0 + place.0, sum.1 + place.1));
        (x * x + y * y) / (cards.len() as f64).powi(2)
    };
    let scale = (3.0 * cards.len() as f64 * f64::from(cell.0) * f64::from(cell.1)
        / (std::f64::consts::TAU * spread.max(0.1)))
    .sqrt();
    let mut taken = BTreeSet::new();
    for (card, (x, y)) in cards.iter_mut().zip(places) {
        let wish = (
            (1.25 * x * scale / f64::from(cell.0)).round() as i32,
            (0.8 * y * scale / f64::from(cell.1)).round() as i32,
        );
        let ring = |radius: i32| {
            (-radius..=radius).flat_map(move |step| {
                [
                    (step, -radius),
                    (step, radius),
                    (-radius, step),
                    (radius, step),
                ]
            })
        };
        let mut spots = (0..).flat_map(ring).map(|(x, y)| (wish.0 + x, wish.1 + y));
        let (column, row) = spots.find(|&spot| taken.insert(spot)).unwrap_or(wish);
        (card.rect.x, card.rect.y) = (column * cell.0, row * cell.1);
    }
}
