//! Puts lost links and nodes back into the topology that the live map draws.
//!
//! What has just gone keeps its place, so that the map neither jumps nor hides the fault. A port
//! that is down remembers its last peer. From those ports, a depth-first walk through the topology
//! that was drawn before finds what lay behind them, such as the hosts of a lost switch.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::model::{Guid, LastRemote, Node, NodeKind, Port, PortId, Topology};

/// How long a lost link stays on the map.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A link to put back. The node of `near` is already in the drawn topology.
struct LostLink<'a> {
    near: PortId,
    far: PortId,
    /// What `near` remembers of `far`. `None` if `near` is on a lost node itself.
    remembered: Option<&'a LastRemote>,
}

/// `current` with what it has lately lost. `previous` is what this returned the last time.
pub(super) fn with_lost_parts(
    current: &Arc<Topology>,
    previous: Option<&Arc<Topology>>,
) -> Arc<Topology> {
    // If the whole fabric is out of reach, all of it keeps its place.
    if current.nodes().is_empty() {
        return previous.unwrap_or(current).clone();
    }
    let mut pending = recently_lost_links(current);
    if pending.is_empty() {
        return current.clone();
    }

    let mut nodes: BTreeMap<Guid, Node> = current
        .nodes()
        .iter()
        .map(|node| (node.guid, node.clone()))
        .collect();
    while let Some(link) = pending.pop() {
        if free_port(&mut nodes, link.near).is_none() {
            continue;
        }
        nodes.entry(link.far.guid).or_insert_with(|| {
            match previous.and_then(|previous| previous.node(link.far.guid)) {
                Some(known) => unlinked_copy(known, &mut pending),
                None => remembered_node(&link),
            }
        });
        connect(&mut nodes, &link);
    }
    Arc::new(Topology::new(nodes.into_values().collect()))
}

fn recently_lost_links(topology: &Topology) -> Vec<LostLink<'_>> {
    let mut links = Vec::new();
    for end in topology.all_ports() {
        if end.port.remote.is_none()
            && let Some(last) = end.port.last_remote.as_deref()
            && is_recent(last)
        {
            links.push(LostLink {
                near: end.id(),
                far: last.id,
                remembered: Some(last),
            });
        }
    }
    links
}

fn is_recent(last: &LastRemote) -> bool {
    let age = last.since.and_then(|since| since.elapsed().ok());
    age.is_none_or(|age| age < LIFETIME)
}

/// A copy of a node that was drawn before. Its links go to `pending`, to be put back in turn.
fn unlinked_copy(known: &Node, pending: &mut Vec<LostLink>) -> Node {
    let mut copy = known.clone();
    for port in &mut copy.ports {
        if let Some(far) = port.remote.take() {
            pending.push(LostLink {
                near: known.port_id(port),
                far,
                remembered: None,
            });
        }
    }
    copy
}

/// The far node of a link, for when it was never drawn and only the near port remembers it.
fn remembered_node(link: &LostLink) -> Node {
    let kind = match link.remembered {
        Some(last) if last.is_switch => NodeKind::Switch,
        _ => NodeKind::Ca,
    };
    let name = link.remembered.map(|last| last.name.clone());
    Node {
        name: name.unwrap_or_default(),
        ..Node::new(link.far.guid, kind)
    }
}

/// Does nothing if the far port has been cabled to something else since.
fn connect(nodes: &mut BTreeMap<Guid, Node>, link: &LostLink) {
    let Some(far_port) = free_port(nodes, link.far) else {
        return;
    };
    far_port.remote = Some(link.near);
    if let Some(near_port) = free_port(nodes, link.near) {
        near_port.remote = Some(link.far);
    }
}

/// That port, unless it has a link. It is added if its node lacks it.
fn free_port(nodes: &mut BTreeMap<Guid, Node>, id: PortId) -> Option<&mut Port> {
    let ports = &mut nodes.get_mut(&id.guid)?.ports;
    let position = match ports.binary_search_by_key(&id.port, |port| port.number) {
        Ok(position) => position,
        Err(position) => {
            let port = Port {
                number: id.port,
                ..Port::default()
            };
            ports.insert(position, port);
            position
        }
    };
    let port = &mut ports[position];
    if port.remote.is_some() {
        return None;
    }
    Some(port)
}
