//! Grouping switches that are cabled to mostly the same things.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// Of which of two sets more than half must be shared.
#[derive(Clone, Copy)]
pub(super) enum Overlap {
    OfLarger,
    OfSmaller,
}

impl Overlap {
    fn joins(self, shared: usize, first: &[usize], second: &[usize]) -> bool {
        let size = match self {
            Self::OfLarger => first.len().max(second.len()),
            Self::OfSmaller => first.len().min(second.len()),
        };
        // One shared member is what a single stray cable makes.
        shared >= 2 && 2 * shared > size
    }
}

/// Groups the indexes of sorted sets that are equal or overlap, directly or through others. Empty
/// sets are in no group.
pub(super) fn overlapping(sets: &[Vec<usize>], overlap: Overlap) -> Vec<Vec<usize>> {
    let mut groups = UnionFind::new(sets.len());
    // Most sets equal another, so comparing only the first of each keeps this near to linear.
    let mut first_equal = FxHashMap::<&[usize], usize>::default();
    let mut sets_with_member = FxHashMap::<usize, Vec<usize>>::default();
    for (index, set) in sets.iter().enumerate() {
        let first = *first_equal.entry(set).or_insert(index);
        if first != index {
            groups.union(index, first);
            continue;
        }
        let mut shared_with = FxHashMap::<usize, usize>::default();
        for &member in set {
            let earlier_sets = sets_with_member.entry(member).or_default();
            for &earlier in &*earlier_sets {
                *shared_with.entry(earlier).or_default() += 1;
            }
            earlier_sets.push(index);
        }
        for (earlier, shared) in shared_with {
            if overlap.joins(shared, set, &sets[earlier]) {
                groups.union(index, earlier);
            }
        }
    }

    let filled = (0..sets.len()).filter(|&index| !sets[index].is_empty());
    let by_group = filled.into_group_map_by(|&index| groups.find(index));
    by_group.into_values().sorted().collect()
}
