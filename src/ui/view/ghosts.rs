//! The topology that the live map draws. What has just gone keeps its place, so that the map
//! neither jumps nor hides the fault.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::model::{Guid, LastRemote, Node, NodeKind, Port, PortId, Topology};

const LIFETIME: Duration = Duration::from_secs(24 * 3600);

fn is_recent(last: &LastRemote) -> bool {
    last.since
        .and_then(|since| since.elapsed().ok())
        .is_none_or(|age| age < LIFETIME)
}

/// Adds the port if its node lacks it. `None` if it has a link.
fn free_port(nodes: &mut BTreeMap<Guid, Node>, id: PortId) -> Option<&mut Port> {
    let ports = &mut nodes.get_mut(&id.guid)?.ports;
    let position = ports
        .binary_search_by_key(&id.port, |port| port.number)
        .unwrap_or_else(|position| {
            ports.insert(
                position,
                Port {
                    number: id.port,
                    ..Port::default()
                },
            );
            position
        });
    Some(&mut ports[position]).filter(|port| port.remote.is_none())
}

/// `now` with its lost links. `before`, the last result, tells what lay behind them.
pub(super) fn with_ghosts(now: &Arc<Topology>, before: Option<&Arc<Topology>>) -> Arc<Topology> {
    let lost = now
        .ports()
        .filter(|(_, port)| port.remote.is_none())
        .filter_map(|(node, port)| {
            let last = port.last_remote.as_deref().filter(|last| is_recent(last))?;
            Some((node.port_id(port), last.id, Some(last)))
        });
    let mut links: Vec<_> = lost.collect();
    if links.is_empty() {
        return before
            .filter(|_| now.nodes().is_empty())
            .unwrap_or(now)
            .clone();
    }
    let mut nodes: BTreeMap<_, _> = now
        .nodes()
        .iter()
        .map(|node| (node.guid, node.clone()))
        .collect();
    while let Some((near, far, last)) = links.pop() {
        if free_port(&mut nodes, near).is_none() {
            continue;
        }
        nodes.entry(far.guid).or_insert_with(|| {
            match before.and_then(|before| before.node(far.guid)) {
                Some(known) => {
                    let mut ghost = known.clone();
                    for port in &mut ghost.ports {
                        let id = PortId {
                            guid: far.guid,
                            port: port.number,
                        };
                        links.extend(port.remote.take().map(|remote| (id, remote, None)));
                    }
                    ghost
                }
                None => {
                    let kind = if last.is_some_and(|last| last.is_switch) {
                        NodeKind::Switch
                    } else {
                        NodeKind::Ca
                    };
                    Node {
                        name: last.map(|last| last.name.clone()).unwrap_or_default(),
                        ..Node::new(far.guid, kind)
                    }
                }
            }
        });
        if free_port(&mut nodes, far)
            .map(|port| port.remote = Some(near))
            .is_some()
        {
            free_port(&mut nodes, near)
                .into_iter()
                .for_each(|port| port.remote = Some(far));
        }
    }
    Arc::new(Topology::new(nodes.into_values().collect()))
}
