//! Names to which a later release may add, such as those of speeds and counters.
//!
//! Reading passes over one that this release does not know, where a derived enum would fail.

use std::{fmt, marker::PhantomData};

use enumset::{EnumSet, EnumSetType};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::{Counter, Rate, Speed, Width};

/// An enum that the snapshot spells as a word.
pub(super) trait FromWord: Sized {
    fn from_word(word: &str) -> Option<Self>;
}

impl FromWord for Width {
    fn from_word(word: &str) -> Option<Self> {
        Self::from_spelling(word)
    }
}

impl FromWord for Speed {
    fn from_word(word: &str) -> Option<Self> {
        Self::from_spelling(word)
    }
}

impl FromWord for Counter {
    fn from_word(word: &str) -> Option<Self> {
        let mut counters = Self::ALL.iter().copied();
        counters.find(|counter| counter.name() == word)
    }
}

impl FromWord for Rate {
    fn from_word(word: &str) -> Option<Self> {
        word.parse().ok()
    }
}

/// One word. Only reading gives `Unknown`.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Word<T> {
    Known(T),
    Unknown,
}

impl<T> Word<T> {
    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Unknown => None,
        }
    }
}

impl<'de, T: FromWord> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(WordVisitor(PhantomData))
    }
}

/// Looks a word up without copying it.
struct WordVisitor<T>(PhantomData<T>);

impl<T: FromWord> de::Visitor<'_> for WordVisitor<T> {
    type Value = Word<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Word<T>, E> {
        Ok(T::from_word(word).map_or(Word::Unknown, Word::Known))
    }
}

/// A list of words, written in the order of the enum's variants.
#[derive(Clone, Copy)]
pub(super) struct WordSet<T: EnumSetType>(EnumSet<T>);

impl<T: EnumSetType> WordSet<T> {
    pub fn new(values: EnumSet<T>) -> Self {
        Self(values)
    }

    pub fn get(self) -> EnumSet<T> {
        self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: EnumSetType> Default for WordSet<T> {
    fn default() -> Self {
        Self(EnumSet::new())
    }
}

impl<T: EnumSetType + Serialize> Serialize for WordSet<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0)
    }
}

impl<'de, T: EnumSetType + FromWord> Deserialize<'de> for WordSet<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let words = Vec::<Word<T>>::deserialize(deserializer)?;
        Ok(Self(words.into_iter().filter_map(Word::known).collect()))
    }
}
