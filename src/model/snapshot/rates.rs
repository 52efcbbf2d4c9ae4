//! A port's rates in the snapshot. There is a key for each variant of `Rate`.

use std::{collections::BTreeMap, ops::Not};

use enum_map::EnumMap;
use enumset::EnumSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{
    counts::SavedCounts,
    words::{FromWord, WordSet},
};
use crate::model::{Counter, Counts, Rate, Rates, value_schemas};

/// What changed since the port's last reading. It exists where state is kept.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "rates")]
pub(super) struct SavedRates<'a> {
    /// The time since that reading.
    // Always written. Rates that are read without it are dropped.
    #[schemars(range(min = 0))]
    seconds: Option<f64>,
    #[serde(flatten, serialize_with = "serialize_known")]
    #[schemars(schema_with = "value_schemas::rate_values")]
    values: EnumMap<Rate, Option<f64>>,
    /// The rates whose counters filled up, or were cleared by someone else, in that time.
    #[serde(skip_serializing_if = "WordSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    lower_bounds: WordSet<Rate>,
    /// Each error counter that rose, and by how much.
    #[serde(skip_serializing_if = "Option::is_none")]
    new_errors: Option<SavedCounts<'a>>,
    /// Its traffic counters fell, as they do when the device restarts.
    #[serde(default, skip_serializing_if = "Not::not")]
    was_cleared: bool,
}

impl<'a> SavedRates<'a> {
    pub fn new(rates: &'a Rates) -> Self {
        Self {
            seconds: Some(rates.seconds),
            values: EnumMap::from_fn(|rate| rates.get(rate)),
            lower_bounds: WordSet::new(rates.lower_bounds()),
            new_errors: rates.rises.as_deref().map(SavedCounts::new),
            was_cleared: rates.was_cleared,
        }
    }

    pub fn to_rates(&self) -> Option<Rates> {
        let mut rates = Rates::over(self.seconds?);
        for (rate, value) in self.values {
            if let Some(value) = value {
                rates.set(rate, value, self.lower_bounds.get().contains(rate));
            }
        }
        rates.was_cleared = self.was_cleared;
        let new_errors = self.new_errors.as_ref();
        rates.rises = new_errors.map(|counts| Box::new(counts.to_counts()));
        Some(rates)
    }
}

fn serialize_known<S: Serializer>(
    values: &EnumMap<Rate, Option<f64>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let known = values
        .iter()
        .filter_map(|(rate, &value)| Some((rate, value?)));
    serializer.collect_map(known)
}

/// Not derived, because here a value of the wrong type is passed over, and spoils nothing else.
impl<'de> Deserialize<'de> for SavedRates<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut saved = Self::default();
        for (key, value) in BTreeMap::<String, Value>::deserialize(deserializer)? {
            match key.as_str() {
                "seconds" => saved.seconds = value.as_f64(),
                "lower_bounds" => saved.lower_bounds = WordSet::new(rates_named_in(&value)),
                "new_errors" => saved.new_errors = counts_in(&value).map(SavedCounts::owned),
                "was_cleared" => saved.was_cleared = value == true,
                other => {
                    if let Some(rate) = Rate::from_word(other) {
                        saved.values[rate] = value.as_f64();
                    }
                }
            }
        }
        Ok(saved)
    }
}

fn rates_named_in(list: &Value) -> EnumSet<Rate> {
    let Some(names) = list.as_array() else {
        return EnumSet::new();
    };
    let names = names.iter().filter_map(Value::as_str);
    names.filter_map(Rate::from_word).collect()
}

fn counts_in(object: &Value) -> Option<Counts> {
    let mut counts = Counts::default();
    for (name, count) in object.as_object()? {
        if let Some(counter) = Counter::from_word(name) {
            counts.set(counter, count.as_u64());
        }
    }
    Some(counts)
}
