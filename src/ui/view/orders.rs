//! The order of a long list's rows, kept while someone pages through it.
//!
//! Each sweep reorders a list that is sorted by traffic, so its pages would repeat some rows and
//! miss others. The first page therefore names its order, and the later ones ask for that.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash},
};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::query::Query;

/// One of the longest list takes half a megabyte.
const MOST_KEPT: usize = 16;

/// The one that was last used is first.
#[derive(Default)]
pub(super) struct Orders(Mutex<VecDeque<Order>>);

struct Order {
    name: String,
    /// A hash of what each row is of.
    rows: Vec<u64>,
}

impl Orders {
    /// Puts the rows in the order that the query names, if that is kept, with new rows last.
    /// Returns the name of the order that they are in.
    pub fn arrange<T, K: Hash>(
        &self,
        rows: &mut [T],
        query: &Query,
        key_of: impl Fn(&T) -> K,
    ) -> String {
        let hash_of = |row: &T| FxBuildHasher.hash_one(key_of(row));
        let mut kept = self.0.lock();
        let mut take = |name: &str| {
            let position = kept.iter().position(|it| it.name == name)?;
            kept.remove(position)
        };
        let order = match query.order.as_deref().and_then(&mut take) {
            Some(order) => {
                let positions: FxHashMap<u64, usize> =
                    order.rows.iter().copied().zip(0..).collect();
                rows.sort_by_cached_key(|row| *positions.get(&hash_of(row)).unwrap_or(&usize::MAX));
                order
            }
            None => {
                let rows: Vec<u64> = rows.iter().map(hash_of).collect();
                let name = format!("{:x}", FxBuildHasher.hash_one(&rows));
                take(&name).unwrap_or(Order { name, rows })
            }
        };
        let name = order.name.clone();
        kept.push_front(order);
        kept.truncate(MOST_KEPT);
        name
    }
}
