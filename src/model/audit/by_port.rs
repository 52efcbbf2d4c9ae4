//! A value for each port, of which a large fabric has only a few different ones.

use std::{borrow::Cow, collections::BTreeMap, hash::Hash, sync::Arc};

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{Guid, PortId, Time};

/// Port 0 stands for a switch itself.
#[derive(Debug, PartialEq)]
pub(crate) struct ByPort<T> {
    /// When the values were read. A file may not tell.
    pub time: Option<Time>,
    /// In the order of their ports.
    entries: Vec<Entry<T>>,
    /// The ports that were read again after `time`, and when.
    read_later: BTreeMap<PortId, Time>,
}

#[derive(Debug, PartialEq)]
struct Entry<T> {
    port: PortId,
    value: Arc<T>,
}

impl<T: Eq + Hash> ByPort<T> {
    pub fn new(time: Option<Time>, values: impl IntoIterator<Item = (PortId, T)>) -> Self {
        let mut distinct = FxHashSet::<Arc<T>>::default();
        let entry_of = |(port, value): (PortId, T)| {
            let value = distinct.get(&value).cloned().unwrap_or_else(|| {
                let new = Arc::new(value);
                distinct.insert(new.clone());
                new
            });
            Entry { port, value }
        };
        Self::of_entries(time, values.into_iter().map(entry_of).collect())
    }

    /// The same, with newer values for some ports.
    pub fn with(&self, time: Time, values: impl IntoIterator<Item = (PortId, T)>) -> Self {
        let mut entries = Self::new(None, values).entries;
        let mut read_later = self.read_later.clone();
        read_later.extend(entries.iter().map(|it| (it.port, time)));
        entries.extend(self.entries.iter().map(|it| Entry {
            port: it.port,
            value: it.value.clone(),
        }));
        Self {
            read_later,
            ..Self::of_entries(self.time, entries)
        }
    }
}

impl<T> ByPort<T> {
    /// Of two entries for one port, the first counts.
    fn of_entries(time: Option<Time>, mut entries: Vec<Entry<T>>) -> Self {
        entries.sort_by_key(|entry| entry.port);
        entries.dedup_by_key(|entry| entry.port);
        entries.shrink_to_fit();
        Self {
            time,
            entries,
            read_later: BTreeMap::new(),
        }
    }

    pub fn time_of(&self, port: PortId) -> Option<Time> {
        self.read_later.get(&port).copied().or(self.time)
    }

    pub fn get(&self, port: PortId) -> Option<&T> {
        let index = self.entries.binary_search_by_key(&port, |it| it.port);
        Some(&self.entries[index.ok()?].value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (PortId, &T)> + Clone {
        self.entries.iter().map(|entry| (entry.port, &*entry.value))
    }
}

/// The ports that are alike share a record.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
struct Saved<T> {
    /// When they were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Time>,
    alike: Vec<Alike<T>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
struct Alike<T> {
    #[serde(flatten)]
    value: T,
    /// The port numbers, by node GUID. Port 0 is a switch itself.
    #[schemars(with = "BTreeMap<String, Vec<u8>>")]
    ports: BTreeMap<Guid, Vec<u8>>,
}

impl<T: Serialize + Ord> Serialize for ByPort<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut by_value = BTreeMap::<&T, BTreeMap<Guid, Vec<u8>>>::new();
        for (id, value) in self.iter() {
            let ports = by_value.entry(value).or_default();
            ports.entry(id.guid).or_default().push(id.port);
        }
        let alike = by_value.into_iter();
        let saved = Saved {
            time: self.time,
            alike: alike.map(|(value, ports)| Alike { value, ports }).collect(),
        };
        saved.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByPort<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Saved::<T>::deserialize(deserializer)?;
        let mut entries = Vec::new();
        for Alike { value, ports } in saved.alike {
            let value = Arc::new(value);
            for (guid, numbers) in ports {
                entries.extend(numbers.into_iter().map(|port| Entry {
                    port: PortId { guid, port },
                    value: value.clone(),
                }));
            }
        }
        Ok(Self::of_entries(saved.time, entries))
    }
}

impl<T: JsonSchema> JsonSchema for ByPort<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("ByPort<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Saved::<T>::json_schema(generator)
    }
}
