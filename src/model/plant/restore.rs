//! Putting what is missing back into a topology, where it last was.

use std::{collections::BTreeMap, sync::Arc};

use crate::model::{
    Guid, LastRemote, MissingNode, Node, NodeKind, Port, PortId, PortRef, Topology,
};

/// `missing` is sorted by GUID. It returns `seen` itself if nothing is missing from it.
pub(super) fn restore(seen: &Arc<Topology>, missing: &[MissingNode]) -> Arc<Topology> {
    let mut links = Vec::new();
    for node in missing {
        links.extend(
            node.links
                .iter()
                .map(|&link| [node.port_id(link), link.peer()]),
        );
    }
    links.extend(seen.all_ports().filter_map(|near| lost_link(seen, near)));
    if links.is_empty() {
        return seen.clone();
    }

    let present = seen.nodes().iter().map(|node| (node.guid, node.clone()));
    let mut nodes: BTreeMap<Guid, Node> = present.collect();
    for node in missing {
        nodes
            .entry(node.guid)
            .or_insert_with(|| without_ports(node));
    }
    for [near, far] in links {
        if is_free(&nodes, near) && is_free(&nodes, far) {
            plug(&mut nodes, near, far);
            plug(&mut nodes, far, near);
        }
    }
    Arc::new(Topology::new(nodes.into_values().collect()))
}

/// A link between two ports that are both in sight, unless either has had another peer since.
fn lost_link(seen: &Topology, near: PortRef) -> Option<[PortId; 2]> {
    let far = seen.find_port(near.port.last_remote.as_ref()?.id)?;
    let far_peer = far.port.last_remote.as_ref();
    let is_mutual = far_peer.is_none_or(|peer| peer.id == near.id());
    is_mutual.then(|| [near.id(), far.id()])
}

fn without_ports(missing: &MissingNode) -> Node {
    let kind = if missing.is_switch {
        NodeKind::Switch
    } else {
        NodeKind::Ca
    };
    Node {
        name: missing.name.clone(),
        description: Some(missing.name.clone()),
        system_guid: missing.system_guid,
        device_id: missing.device_id,
        remembered_panel: missing.panel,
        ..Node::new(missing.guid, kind)
    }
}

fn is_free(nodes: &BTreeMap<Guid, Node>, id: PortId) -> bool {
    let is_free_on = |node: &Node| node.port(id.port).is_none_or(|port| port.remote.is_none());
    nodes.get(&id.guid).is_some_and(is_free_on)
}

/// The port gets no state and no rate, since nobody has read those of this link.
fn plug(nodes: &mut BTreeMap<Guid, Node>, near: PortId, far: PortId) {
    let peer = LastRemote {
        id: far,
        name: nodes[&far.guid].name.clone(),
        label: nodes[&far.guid].labelled_port(far.port).label,
        is_switch: nodes[&far.guid].is_switch(),
        since: None,
    };
    let Some(node) = nodes.get_mut(&near.guid) else {
        return;
    };
    let port = Port {
        number: near.port,
        remote: Some(far),
        last_remote: Some(Box::new(peer)),
        ..Port::default()
    };
    match node
        .ports
        .binary_search_by_key(&near.port, |port| port.number)
    {
        Ok(position) => node.ports[position] = port,
        Err(position) => node.ports.insert(position, port),
    }
}
