//! A value for each counter, as a JSON object.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::words::Word;
use crate::model::{Counter, Counts};

/// By counter name. Up to 2^64 - 1, and data counts 4 octets
#[derive(JsonSchema)]
#[schemars(rename = "counts")]
pub(crate) struct SavedCounts<'a>(#[schemars(with = "BTreeMap<String, u64>")] Cow<'a, Counts>);

impl<'a> SavedCounts<'a> {
    pub fn new(counts: &'a Counts) -> Self {
        Self(Cow::Borrowed(counts))
    }

    pub(super) fn owned(counts: Counts) -> Self {
        Self(Cow::Owned(counts))
    }

    pub fn to_counts(&self) -> Counts {
        Counts::clone(&self.0)
    }
}

impl Serialize for SavedCounts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter())
    }
}

impl<'de> Deserialize<'de> for SavedCounts<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(CountsVisitor).map(Self::owned)
    }
}

/// Passes over the counters that this release does not know, and values that are no count.
struct CountsVisitor;

impl<'de> de::Visitor<'de> for CountsVisitor {
    type Value = Counts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Counts, A::Error> {
        let mut counts = Counts::default();
        while let Some((name, value)) = map.next_entry::<Word<Counter>, u64>()? {
            if let Word::Known(counter) = name
                && counter.can_reach(value)
            {
                counts.set(counter, Some(value));
            }
        }
        Ok(counts)
    }
}
