//! A time in the snapshot.

use std::time::SystemTime;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// RFC 3339 in UTC, to the millisecond.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[schemars(rename = "time", extend("format" = "date-time"))]
pub(super) struct SavedTime(#[schemars(with = "String")] Timestamp);

impl SavedTime {
    pub fn new(time: SystemTime) -> Self {
        Self(Timestamp::try_from(time).unwrap_or_default())
    }

    /// `None` if the system's clock cannot hold it.
    pub fn get(self) -> Option<SystemTime> {
        self.0.try_into().ok()
    }
}

impl Serialize for SavedTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.0))
    }
}
