//! A time on the wall clock, as the snapshot and the state directory hold it.

use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// RFC 3339 in UTC, to the millisecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[schemars(rename = "time", extend("format" = "date-time"))]
pub(crate) struct Time(#[schemars(with = "String")] Timestamp);

impl Time {
    /// It is cut to the millisecond here, so that it is the same after it has been stored.
    pub fn new(time: SystemTime) -> Self {
        Timestamp::try_from(time).unwrap_or_default().into()
    }

    /// `None` if the system's clock cannot hold it.
    pub fn get(self) -> Option<SystemTime> {
        self.0.try_into().ok()
    }

    pub fn timestamp(self) -> Timestamp {
        self.0
    }

    pub fn shifted(self, step: SignedDuration) -> Self {
        Self(self.0.checked_add(step).unwrap_or(self.0))
    }

    pub fn before(self, span: Duration) -> Self {
        Self(self.0.checked_sub(span).unwrap_or_default())
    }

    /// Zero if `earlier` is later, which a clock that was set back can bring about.
    pub fn since(self, earlier: Self) -> Duration {
        self.0
            .duration_since(earlier.0)
            .try_into()
            .unwrap_or_default()
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.0))
    }
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self(Timestamp::from_millisecond(time.as_millisecond()).unwrap_or_default())
    }
}
