//! A gap in JSON, in the snapshot and wherever else one is written.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{Gap, GapKind, Guid, value_schemas};

/// Something that could not be read. It is neither zero nor down.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename = "Gap", expecting = "struct Gap")]
#[schemars(rename = "gap")]
pub(super) struct SavedGap<'a> {
    /// The node GUID.
    #[schemars(schema_with = "value_schemas::guid")]
    guid: Guid,
    /// Absent if the gap concerns the whole node.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::port_number")]
    port: Option<u8>,
    /// What is missing. `peer` is a link that is up, with no answer beyond it.
    #[schemars(schema_with = "value_schemas::gap_kind")]
    what: GapKind,
    /// Why, for people. The wording can change between releases.
    error: Cow<'a, str>,
    /// One fixed word, such as `timed_out`, `refused` or `unsupported`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cow<'a, str>>,
}

impl Serialize for Gap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = SavedGap {
            guid: self.guid,
            port: self.port,
            what: self.what,
            error: Cow::Borrowed(&self.error),
            cause: self.cause_word.as_deref().map(Cow::Borrowed),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Gap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedGap::deserialize(deserializer)?;
        let error = saved.error.into_owned();
        Ok(Self {
            cause_word: saved.cause.map(|word| word.into_owned().into()),
            ..Self::recorded(saved.guid, saved.port, saved.what, error)
        })
    }
}
