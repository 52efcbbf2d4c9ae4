//! The operator's silences: for hosts or switches, or for findings by their id.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CheckKind, Silence};

/// As `ibmon silence add` makes it.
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

/// One `[[check.silence]]` of the config.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SilenceRule {
    /// A finding's id, or the start of ids and a `*`.
    pub id: String,
    pub silence: Silence,
}

impl SilenceRule {
    pub fn covers(&self, finding_id: &str) -> bool {
        match self.id.strip_suffix('*') {
            Some(prefix) => finding_id.starts_with(prefix),
            None => finding_id == self.id,
        }
    }
}

/// All that a verdict was silenced by.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Silences {
    pub planned_work: Vec<PlannedWork>,
    pub by_id: Vec<SilenceRule>,
}
