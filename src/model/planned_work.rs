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
    /// Who added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Without one it holds on every fabric.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fabric: Option<String>,
}

impl PlannedWork {
    /// These bear on every host, whichever runs the subnet manager.
    pub const NEVER_COVERED: [CheckKind; 3] = [
        CheckKind::SmMissing,
        CheckKind::SmMultipleMasters,
        CheckKind::MonitorState,
    ];

    pub fn ensure_can_cover(check: &CheckKind) -> Result<(), &'static str> {
        if !check.is_known() {
            return Err("give a check's name as findings show it, such as link_lost");
        }
        if Self::NEVER_COVERED.contains(check) {
            return Err("it bears on every host; silence it in the config");
        }
        Ok(())
    }

    pub fn covers(&self, check: &CheckKind, time: Timestamp) -> bool {
        time < self.until && self.check.as_ref().is_none_or(|only| only == check)
    }

    pub fn silence(&self) -> Silence {
        Silence {
            reason: self.reason.clone(),
            until: self.until,
        }
    }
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
