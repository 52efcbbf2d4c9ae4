//! What is remembered of a subnet manager.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Guid, SmState, Time, value_schemas};

/// A node that runs a subnet manager, or once did.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "manager_past")]
pub(crate) struct ManagerPast {
    #[schemars(schema_with = "value_schemas::guid")]
    pub guid: Guid,
    /// The role that it last gave, or `not_active` once it is known to be gone. Absent if it has
    /// never answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::sm_state")]
    pub state: Option<SmState>,
    /// The ActCount that it last gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<u32>,
    /// Since when that count has stood still.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_since: Option<Time>,
    /// Since when it has not answered, although it is not known to be gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silent_since: Option<Time>,
    /// When it was first found. Absent if it was among the first that were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub appeared_at: Option<Time>,
}

impl ManagerPast {
    /// One of which nothing is known yet.
    pub fn new(guid: Guid) -> Self {
        Self {
            guid,
            state: None,
            activity: None,
            idle_since: None,
            silent_since: None,
            appeared_at: None,
        }
    }
}
