//! Partitions. Two ports can talk if they are in the same one, and at least one is a full member.

use std::{collections::BTreeMap, fmt, num::ParseIntError, str::FromStr};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

const FULL_MEMBER: u16 = 0x8000;

/// A partition's number, of 15 bits.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub(crate) struct Partition(u16);

impl Partition {
    /// The subnet manager puts every port into it.
    pub const DEFAULT: Self = Self(0x7FFF);
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#06x}", self.0)
    }
}

impl FromStr for Partition {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pkey = u16::from_str_radix(text.trim_start_matches("0x"), 16)?;
        Ok(PKey(pkey).partition())
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum Membership {
    Limited,
    Full,
}

/// An entry of a P_Key table: a partition, under a bit that tells full members from limited ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PKey(pub u16);

impl PKey {
    pub fn new(partition: Partition, membership: Membership) -> Self {
        match membership {
            Membership::Limited => Self(partition.0),
            Membership::Full => Self(partition.0 | FULL_MEMBER),
        }
    }

    pub fn partition(self) -> Partition {
        Partition(self.0 & !FULL_MEMBER)
    }

    pub fn membership(self) -> Membership {
        match self.0 & FULL_MEMBER {
            0 => Membership::Limited,
            _ => Membership::Full,
        }
    }
}

/// The partitions that a port is in, such as `{"0x0010": "full"}`.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline)]
pub(crate) struct PartitionTable(
    #[schemars(with = "BTreeMap<String, Membership>")] BTreeMap<Partition, Membership>,
);

impl PartitionTable {
    /// That of a port which no subnet manager has changed.
    pub fn open() -> Self {
        Self::from_iter([PKey::new(Partition::DEFAULT, Membership::Full)])
    }

    pub fn membership_of(&self, partition: Partition) -> Option<Membership> {
        self.0.get(&partition).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = PKey> + Clone {
        let entries = self.0.iter();
        entries.map(|(&partition, &membership)| PKey::new(partition, membership))
    }

    /// What is left of it behind a switch port that enforces `filter`.
    pub fn through(&self, filter: &Self) -> Self {
        let if_passed = |pkey: PKey| {
            let allowed = filter.membership_of(pkey.partition())?;
            Some(PKey::new(pkey.partition(), allowed.min(pkey.membership())))
        };
        self.iter().filter_map(if_passed).collect()
    }

    /// The partitions in which the two ports can talk.
    pub fn shared_with(&self, other: &Self) -> impl Iterator<Item = Partition> {
        let can_talk = |pkey: &PKey| {
            let others = other.membership_of(pkey.partition());
            others.is_some_and(|it| it.max(pkey.membership()) == Membership::Full)
        };
        self.iter().filter(can_talk).map(PKey::partition)
    }
}

/// Partition 0 marks an empty entry. A port that has both memberships is a full member.
impl Extend<PKey> for PartitionTable {
    fn extend<I: IntoIterator<Item = PKey>>(&mut self, pkeys: I) {
        for pkey in pkeys.into_iter().filter(|it| it.partition().0 != 0) {
            let known = self
                .0
                .entry(pkey.partition())
                .or_insert(Membership::Limited);
            *known = pkey.membership().max(*known);
        }
    }
}

impl FromIterator<PKey> for PartitionTable {
    fn from_iter<I: IntoIterator<Item = PKey>>(pkeys: I) -> Self {
        let mut table = Self::default();
        table.extend(pkeys);
        table
    }
}

/// Such as `0x0010 full, 0x7fff limited`.
impl fmt::Display for PartitionTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_NAMED: usize = 6;
        if self.0.is_empty() {
            return f.write_str("no partition");
        }
        let named = self.0.iter().take(MAX_NAMED);
        let mut words = named.map(|(partition, membership)| format!("{partition} {membership}"));
        f.write_str(&words.join(", "))?;
        match self.0.len().saturating_sub(MAX_NAMED) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
