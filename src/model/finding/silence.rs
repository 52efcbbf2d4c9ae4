//! What keeps a known finding from raising an alarm.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The operator's word that a finding is known, so that it raises no alarm for a time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Silence {
    pub reason: String,
    pub until: Timestamp,
}
