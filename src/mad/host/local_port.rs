//! The ports of this host, and those among them that can sweep a fabric.

use crate::model::{Guid, PortId, Source};

/// What identifies a port of this host, whether or not it can be used. A GUID that is unknown is 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct OwnPort {
    pub source: Source,
    pub id: PortId,
    /// The port GUID.
    pub guid: Guid,
}

/// A port of this host that is up, and can send both SMPs and counter queries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LocalPort {
    /// Where counter queries leave from, and the name that users know the port by.
    pub source: Source,
    /// The subnet management interface, where SMPs leave from. It differs from `source` only on a
    /// multi-plane (XDR) adapter.
    pub smi: Source,
    pub node_guid: Guid,
    /// The port GUID.
    pub guid: Guid,
    /// The P_Key table: the partitions that the port is in.
    pub pkeys: Vec<u16>,
    /// Whether its adapter is an SR-IOV virtual function.
    pub is_virtual: bool,
    /// Whether a subnet manager has made it active, without which it reads no counters.
    pub is_active: bool,
}

impl LocalPort {
    pub fn identity(&self) -> OwnPort {
        OwnPort {
            source: self.source.clone(),
            id: self.id(),
            guid: self.guid,
        }
    }

    /// What identifies the port on the fabric.
    pub fn id(&self) -> PortId {
        PortId {
            guid: self.node_guid,
            port: self.source.port,
        }
    }
}
