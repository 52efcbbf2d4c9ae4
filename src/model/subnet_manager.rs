//! The subnet managers of a fabric, as their SMInfo attribute describes them.

use super::{Guid, Lid, public_enum};

public_enum! {
    /// A subnet manager's role.
    pub enum SmState {
        NotActive = "not_active",
        Discovering = "discovering",
        Standby = "standby",
        Master = "master",
    }
}

impl SmState {
    /// From the SMState field of SMInfo, which counts from 0 in the order of the variants.
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Self::ALL.get(code as usize).copied()
    }
}

/// A subnet manager that answered.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubnetManager {
    /// The GUID of the node that it runs on.
    pub guid: Guid,
    /// The GUID of the port that it runs on.
    pub port_guid: Option<Guid>,
    /// That port's LID.
    pub lid: Option<Lid>,
    /// Its role, if it is one that ibmon knows.
    pub state: Option<SmState>,
    /// From 0 to 15. The highest becomes master.
    pub priority: u8,
    /// Its ActCount, which wraps.
    pub activity: u32,
}
