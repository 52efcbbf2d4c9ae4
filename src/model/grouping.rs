//! Putting together the things that have a common cause.

use std::collections::{BTreeMap, btree_map::Entry};

use petgraph::unionfind::UnionFind;

/// When the links of this many hosts on one switch fail alike, the cause is not in their cables.
pub(crate) const HOSTS_OF_ONE_CAUSE: usize = 4;

/// Two items are in one group if they share a key, or are joined by others that do. The groups, and
/// the items in each, keep the order that they came in.
pub(crate) fn group_by_shared_keys<T, K: Ord>(
    items: Vec<T>,
    keys_of: impl Fn(&T) -> Vec<K>,
) -> Vec<Vec<T>> {
    let mut sets = UnionFind::new(items.len());
    let mut first_with_key = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        for key in keys_of(item) {
            sets.union(index, *first_with_key.entry(key).or_insert(index));
        }
    }

    let mut groups: Vec<Vec<T>> = Vec::new();
    let mut position_of_set = BTreeMap::new();
    for (index, item) in items.into_iter().enumerate() {
        match position_of_set.entry(sets.find_mut(index)) {
            Entry::Occupied(position) => Vec::push(&mut groups[*position.get()], item),
            Entry::Vacant(position) => {
                position.insert(groups.len());
                groups.push(vec![item]);
            }
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_key_joins_items_even_through_a_third() {
        let groups = group_by_shared_keys(vec!["ab", "x", "cd", "", "bc"], |word| {
            word.chars().collect()
        });
        assert_eq!(groups, [vec!["ab", "cd", "bc"], vec!["x"], vec![""]]);
    }
}
