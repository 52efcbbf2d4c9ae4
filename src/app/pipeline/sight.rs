//! How much of its fabric a local port shows, which decides the port to sweep from.

use crate::{
    mad::host::LocalPort,
    model::{Node, Topology},
};

/// In rising order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    /// Nothing answers beyond the port. From there, a dead cable and a dead switch look the same.
    Nothing,
    /// The port is not active, so it can discover but not read counters.
    Topology,
    Counters,
}

impl Sight {
    /// `topology` is what was discovered from `port`.
    pub fn of(topology: &Topology, port: &LocalPort) -> Self {
        let own_node = topology.node(port.node_guid);
        let Some(adapter) = own_node.filter(|node| !node.is_switch()) else {
            return Self::Counters;
        };
        // The planes of a multi-plane port share its GUID.
        let planes = || {
            let ports = adapter.ports.iter();
            ports.filter(|plane| plane.guid == Some(port.guid))
        };
        if is_alone(topology) {
            Self::Nothing
        } else if planes().any(|plane| plane.is_active()) {
            Self::Counters
        } else {
            Self::Topology
        }
    }
}

/// Whether it has an adapter, and nothing that the adapter is cabled to.
pub(crate) fn is_alone(topology: &Topology) -> bool {
    topology.all_links().next().is_none() && !topology.nodes().iter().any(Node::is_switch)
}

/// Whether it has a link that is up with no answer beyond it, as a port that sees nothing looks from
/// the other side.
pub(crate) fn has_silent_peer(topology: &Topology) -> bool {
    let mut ports = topology.all_ports();
    ports.any(|end| end.port.is_up() && end.port.remote.is_none())
}
