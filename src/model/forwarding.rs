//! The switches' linear forwarding tables, as far as they could be read.

use std::collections::BTreeMap;

use super::{Failure, Guid, Lid};

/// One SMP holds the entries of this many LIDs.
pub(crate) const LIDS_PER_BLOCK: u16 = 64;
const NO_ROUTE: u8 = 0xFF;

pub(crate) type ForwardingTables = BTreeMap<Guid, ForwardingTable>;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ForwardingTable {
    /// LinearFDBTop. The switch routes no LID above it, whatever those entries hold.
    top_lid: Option<u16>,
    /// `None` for a block that was not read.
    blocks: Vec<Option<[u8; LIDS_PER_BLOCK as usize]>>,
    /// Why some of it is missing.
    pub failure: Option<Failure>,
}

/// What a table says of one LID.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TableEntry {
    /// Port 0 is the switch itself.
    Port(u8),
    NoRoute,
    Unread,
}

impl ForwardingTable {
    pub fn up_to(top_lid: u16, blocks: usize) -> Self {
        Self {
            top_lid: Some(top_lid),
            blocks: vec![None; blocks],
            failure: None,
        }
    }

    pub fn top_lid(&self) -> Option<u16> {
        self.top_lid
    }

    /// `entries` are those of the block that holds `lid`.
    pub fn set_block(&mut self, lid: Lid, entries: &[u8]) {
        if let Some(block) = self.blocks.get_mut(usize::from(lid.get() / LIDS_PER_BLOCK)) {
            *block = entries.first_chunk().copied();
        }
    }

    pub fn entry(&self, lid: Lid) -> TableEntry {
        if self.top_lid.is_some_and(|top_lid| lid.get() > top_lid) {
            return TableEntry::NoRoute;
        }
        let Some(Some(block)) = self.blocks.get(usize::from(lid.get() / LIDS_PER_BLOCK)) else {
            return TableEntry::Unread;
        };
        match block[usize::from(lid.get() % LIDS_PER_BLOCK)] {
            NO_ROUTE => TableEntry::NoRoute,
            port => TableEntry::Port(port),
        }
    }

    /// It tells whether two readings agree, without keeping both.
    pub fn digest(&self) -> u64 {
        use std::hash::BuildHasher;

        rustc_hash::FxBuildHasher.hash_one((self.top_lid, &self.blocks))
    }
}
