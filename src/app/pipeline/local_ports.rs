//! Which of this host's ports are on a fabric.

use std::collections::BTreeSet;

use crate::{
    mad::host::{Inventory, LocalPort},
    model::{Guid, Source, Topology},
};

pub(super) struct LocalPorts {
    /// Those that could be swept from. The one in use comes first.
    pub sources: Vec<Source>,
    /// The port GUIDs of them all, usable or not.
    pub guids: BTreeSet<Guid>,
}

impl LocalPorts {
    pub fn on(topology: &Topology, in_use: &LocalPort, inventory: &Inventory) -> Self {
        let mut sources = vec![in_use.source.clone()];
        for port in &inventory.usable {
            if port.source != in_use.source && topology.has_port_guid(port.guid) {
                sources.push(port.source.clone());
            }
        }
        let mut guids = BTreeSet::from([in_use.guid]);
        for port in &inventory.all_ports {
            if topology.has_port_guid(port.guid) {
                guids.insert(port.guid);
            }
        }
        Self { sources, guids }
    }
}
