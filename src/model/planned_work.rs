//! A silence that names hosts or switches, as `ibmon silence add` makes it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::CheckKind;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlannedWork {
    pub id: u64,
    /// As they were typed. They are looked up in each sweep, so that a new adapter is covered too.
    pub what: Vec<String>,
    /// Without one it covers every check, and the gaps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckKind>,
    pub reason: String,
    pub until: Timestamp,
}

impl PlannedWork {
    /// These bear on every host, whichever runs the subnet manager.
    pub const NEVER_COVERED: [CheckKind; 3] = [
        CheckKind::SmMissing,
        CheckKind::SmMultipleMasters,
        CheckKind::MonitorState,
    ];
}
