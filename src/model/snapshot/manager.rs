//! A subnet manager in the snapshot, and in `ibmon sm --json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Fabric, Guid, Lid, SmState, SubnetManager, value_schemas};

/// A subnet manager that answered.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "subnet_manager")]
pub(crate) struct SavedManager<'a> {
    /// The GUID of the node that it runs on.
    #[schemars(schema_with = "value_schemas::guid")]
    guid: Guid,
    /// That node's name.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    /// The GUID of the port that it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::guid")]
    port_guid: Option<Guid>,
    /// That port's LID.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::lid")]
    lid: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::sm_state")]
    state: Option<SmState>,
    /// From 0 to 15. The highest becomes master.
    #[schemars(schema_with = "value_schemas::whole_number")]
    priority: u8,
    /// Its ActCount, which wraps.
    activity: u32,
}

impl<'a> SavedManager<'a> {
    pub fn all_of(fabric: &'a Fabric) -> Vec<Self> {
        let managers = fabric.subnet_managers.iter();
        managers.map(|manager| Self::new(fabric, manager)).collect()
    }

    fn new(fabric: &'a Fabric, manager: &SubnetManager) -> Self {
        Self {
            guid: manager.guid,
            name: fabric.topology.known_name_of(manager.guid),
            port_guid: manager.port_guid,
            lid: manager.lid.map(Lid::get),
            state: manager.state,
            priority: manager.priority,
            activity: manager.activity,
        }
    }

    pub(super) fn to_manager(&self) -> SubnetManager {
        SubnetManager {
            guid: self.guid,
            port_guid: self.port_guid,
            lid: self.lid.and_then(Lid::new),
            state: self.state,
            priority: self.priority,
            activity: self.activity,
        }
    }
}
