//! The `[fabrics]` section: each fabric's name and local ports, and the settings that are its own.

use std::collections::BTreeMap;

use serde::{
    Deserialize, Deserializer,
    de::value::{MapAccessDeserializer, SeqAccessDeserializer},
};
use toml::{Table, Value};

use super::{CounterScope, MadConfig, PhyConfig, check::CheckConfig, policy::PolicyConfig};
use crate::{input::values::Threshold, mad::host::PortPattern};

/// A list of ports, or a table with `ports` and sections that override the file's own.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FabricConfig {
    pub ports: Vec<PortPattern>,
}

/// It is read in this form so that a mistake is reported with its line.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the values come from `overridden`")]
struct FabricTable {
    ports: Vec<PortPattern>,
    sweep: Option<OwnSweep>,
    mad: Option<MadConfig>,
    phy: Option<PhyConfig>,
    check: Option<CheckConfig>,
    policy: Option<PolicyConfig>,
}

/// The other keys of `[sweep]` are the same for every fabric.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the values come from `overridden`")]
struct OwnSweep {
    reset_threshold: Option<Threshold>,
    counters: Option<CounterScope>,
}

impl<'de> Deserialize<'de> for FabricConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = Vec<PortPattern>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a list of local ports, or a table with `ports`")
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(
                self,
                list: A,
            ) -> Result<Self::Value, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(
                self,
                table: A,
            ) -> Result<Self::Value, A::Error> {
                Ok(FabricTable::deserialize(MapAccessDeserializer::new(table))?.ports)
            }
        }

        deserializer
            .deserialize_any(Visitor)
            .map(|ports| Self { ports })
    }
}

/// For each fabric that has sections of its own, the whole file as that fabric is to read it.
pub(super) fn overridden(mut file: Table) -> BTreeMap<String, Table> {
    let mut files = BTreeMap::new();
    let Some(Value::Table(fabrics)) = file.remove("fabrics") else {
        return files;
    };
    for (name, fabric) in fabrics {
        let Value::Table(sections) = fabric else {
            continue;
        };
        let mut own = file.clone();
        for (section, keys) in sections {
            if let Value::Table(keys) = keys
                && let Value::Table(common) =
                    own.entry(section).or_insert_with(|| Table::new().into())
            {
                override_keys(common, keys);
            }
        }
        files.insert(name.trim().to_owned(), own);
    }
    files
}

fn override_keys(section: &mut Table, own: Table) {
    for (key, value) in own {
        match (section.get_mut(&key), value) {
            // The silences for every fabric hold beside its own.
            (Some(Value::Array(common)), Value::Array(more)) if key == "silence" => {
                common.extend(more)
            }
            (_, value) => drop(section.insert(key, value)),
        }
    }
}
