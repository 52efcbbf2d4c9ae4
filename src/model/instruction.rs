//! What an operator can tell ibmon, and what it answers. `POST /api/v1/changes` takes the JSON.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{CheckKind, LoggedEvent, PlannedWork};

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instruction {
    #[serde(flatten)]
    pub action: Action,
    /// Who gives it.
    pub by: String,
    /// The names are looked up on this fabric alone.
    pub fabric: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action {
    AddSilence {
        what: Vec<String>,
        check: Option<CheckKind>,
        reason: String,
        until: Timestamp,
        /// The id to give it if that is still free, so that several daemons agree on one.
        id: Option<u64>,
    },
    RemoveSilence {
        id: u64,
    },
    Repaired {
        what: Vec<String>,
        note: Option<String>,
    },
    Forget {
        what: Vec<String>,
    },
}

/// What has been stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// The one that was added or removed.
    pub silences: Vec<PlannedWork>,
    pub events: Vec<LoggedEvent>,
    pub warnings: Vec<String>,
}

/// An instruction that is wrong in itself, so that giving it again will not help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInstruction(pub String);
