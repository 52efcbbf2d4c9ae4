//! What is remembered of the packets that came with a wrong key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{PortId, Time, audit::Violations};

/// A port that has counted some.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "violation_past")]
pub(crate) struct ViolationPast {
    /// Port 0 is a switch itself.
    #[schemars(with = "String")]
    pub port: PortId,
    /// As the last discovery found them.
    pub counts: Violations,
    /// Absent unless they have lately risen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rise: Option<ViolationRise>,
}

/// From one discovery to the next.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "violation_rise")]
pub(crate) struct ViolationRise {
    pub counts: Violations,
    pub seen_at: Time,
}
