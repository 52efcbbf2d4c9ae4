//! Finding nodes by a name or an address without going through them all.

use std::{
    hash::{BuildHasher, Hash},
    sync::OnceLock,
};

use enum_map::{Enum, EnumMap};
use rustc_hash::FxBuildHasher;

/// What a node can be looked up by.
#[derive(Clone, Copy, Enum)]
pub(super) enum By {
    Name,
    Host,
    ShortHost,
    OtherName,
    Guid,
    Lid,
    Serial,
}

/// For one list of nodes. Each part is built when it is first needed, since most words need few.
#[derive(Default)]
pub(crate) struct NodeIndex(EnumMap<By, OnceLock<Vec<Posting>>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Posting {
    hash: u64,
    position: usize,
}

impl NodeIndex {
    /// The positions, below `count`, that have that key, in order. `keys_at` gives those of one.
    pub(super) fn positions<K: Hash + Eq>(
        &self,
        by: By,
        key: &K,
        count: usize,
        keys_at: impl Fn(usize) -> Vec<K>,
    ) -> Vec<usize> {
        let postings = self.0[by].get_or_init(|| {
            let mut postings = Vec::new();
            for position in 0..count {
                for key in keys_at(position) {
                    let hash = FxBuildHasher.hash_one(key);
                    postings.push(Posting { hash, position });
                }
            }
            postings.sort_unstable();
            postings.dedup();
            postings.shrink_to_fit();
            postings
        });
        let hash = FxBuildHasher.hash_one(key);
        let from_first = &postings[postings.partition_point(|it| it.hash < hash)..];
        let candidates = from_first.iter().take_while(|it| it.hash == hash);
        let positions = candidates.map(|it| it.position);
        positions.filter(|&it| keys_at(it).contains(key)).collect()
    }
}
