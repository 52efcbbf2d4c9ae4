//! The hosts that have not told their adapters what they are called.

use crate::model::{End, Node, Topology, is_factory_name};

/// A port of a host that has a factory name. Only its cable tells which host it is.
#[derive(Debug)]
pub(crate) struct FactoryNamedHost {
    pub host: End,
    /// The port that it is cabled to.
    pub peer: End,
}

/// Each such port that has a link, in the order of their peers.
pub(crate) fn hosts_with_factory_names(topology: &Topology) -> Vec<FactoryNamedHost> {
    let mut hosts = Vec::new();
    for node in topology.nodes() {
        if !is_factory_named_host(node) {
            continue;
        }
        for host in node.port_refs() {
            if let Some(remote) = host.port.remote
                && let Some(peer) = topology.find_port(remote)
            {
                hosts.push(FactoryNamedHost {
                    host: End::at(host),
                    peer: End::at(peer),
                });
            }
        }
    }
    hosts.sort_by(|a, b| {
        natord::compare(&a.peer.name, &b.peer.name).then(a.peer.port.cmp(&b.peer.port))
    });
    hosts
}

/// A node whose description was not read goes by its GUID, but may well have a name.
fn is_factory_named_host(node: &Node) -> bool {
    node.is_host() && node.description.is_some() && is_factory_name(&node.name)
}
