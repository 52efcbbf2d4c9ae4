//! Finding what most of a group have in common.

use std::cmp::Reverse;

use itertools::Itertools;

/// Fewer than this agree by chance.
pub(super) const FEWEST_TO_AGREE: usize = 3;

#[derive(Debug, Clone, Copy)]
pub(super) struct Vote<T> {
    pub winner: T,
    pub agreeing: usize,
    pub voters: usize,
}

impl<T: Ord> Vote<T> {
    /// The commonest value, or the lowest of the commonest.
    pub fn among(values: impl IntoIterator<Item = T>) -> Option<Self> {
        let sorted = values.into_iter().sorted_unstable();
        let voters = sorted.len();
        let counts = sorted.dedup_with_count();
        let (agreeing, winner) = counts.min_by_key(|&(count, _)| Reverse(count))?;
        Some(Self {
            winner,
            agreeing,
            voters,
        })
    }

    /// The value that more than half have.
    pub fn majority(values: impl IntoIterator<Item = T>) -> Option<T> {
        let vote = Self::among(values)?;
        (2 * vote.agreeing > vote.voters).then_some(vote.winner)
    }

    /// Whether so many agree that those who differ are mistakes.
    pub fn is_clear(&self) -> bool {
        self.agreeing >= FEWEST_TO_AGREE && 3 * self.agreeing >= 2 * self.voters
    }
}
