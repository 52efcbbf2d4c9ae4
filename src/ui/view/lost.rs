//! Puts lost links and nodes back into the topology that the live map draws.
//!
//! What has just gone keeps its place, so that the map neither jumps nor hides the fault. A port
//! that is down remembers its last peer. From those ports, a depth-first walk through the topology
//! that was drawn before finds what lay behind them, such as the hosts of a lost switch. After a
//! restart there is none, and the walk goes through the fabric's missing nodes instead.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::model::{Fabric, Guid, LastRemote, MissingNode, Node, NodeKind, Port, PortId, Topology};

/// How long a lost link stays on the map.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A link to put back. The node of `near` is already in the drawn topology.
struct LostLink<'a> {
    near: PortId,
    far: PortId,
    /// What `near` remembers of `far`. `None` if `near` is on a lost node itself.
    remembered: Option<&'a LastRemote>,
}

/// The topology with what it has lately lost. `previous` is what this returned the last time.
pub(super) fn with_lost_parts(fabric: &Fabric, previous: Option<&Arc<Topology>>) -> Arc<Topology> {
    let current = &fabric.topology;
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
            let guid = link.far.guid;
            if let Some(drawn) = previous.and_then(|previous| previous.node(guid)) {
                unlinked_copy(drawn, &mut pending)
            } else if let Some(missing) = fabric
                .past
                .as_ref()
                .and_then(|past| past.missing_node(guid))
            {
                unlinked_node(missing, &mut pending)
            } else {
                remembered_node(&link)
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

/// The same, for a node that was missing before it was ever drawn.
fn unlinked_node(missing: &MissingNode, pending: &mut Vec<LostLink>) -> Node {
    for &link in &missing.links {
        pending.push(LostLink {
            near: missing.port_id(link),
            far: link.peer(),
            remembered: None,
        });
    }
    bare_node(missing.guid, &missing.name, missing.is_switch)
}

fn bare_node(guid: Guid, name: &str, is_switch: bool) -> Node {
    let kind = if is_switch {
        NodeKind::Switch
    } else {
        NodeKind::Ca
    };
    Node {
        name: name.to_owned(),
        ..Node::new(guid, kind)
    }
}

/// The far node of a link, for when it was never drawn and only the near port remembers it.
fn remembered_node(link: &LostLink) -> Node {
    match link.remembered {
        Some(last) => bare_node(last.id.guid, &last.name, last.is_switch),
        None => Node::new(link.far.guid, NodeKind::Ca),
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
