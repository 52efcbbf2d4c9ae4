//! Comparing two whole fabrics.

use std::sync::Arc;

use super::{
    change::Change,
    comparison::{Basis, Comparison},
    links::compare_links,
    nodes::compare_nodes,
    physical,
    planes::{compare_planes, folded, is_other_lead_chip},
};
use crate::model::{Fabric, Gap, Node, PortId, Topology, sorted_gaps};

/// What has changed from one look at a fabric to a later one.
pub(crate) fn diff(old: &Fabric, new: &Fabric) -> Vec<Change> {
    if is_unread(old) || is_unread(new) {
        return Vec::new();
    }
    let [before, after] = [old, new].map(folded);
    if lacks_node_guids(old) || lacks_node_guids(new) {
        return compare(
            &by_port_guid(&before),
            &by_port_guid(&after),
            Basis::EarlierLook,
        );
    }
    let mut changes = compare(&before, &after, Basis::EarlierLook);
    changes.retain(|change| !is_other_lead_chip(change, old, new));
    changes.extend(compare_planes(old, new));
    changes.extend(physical::compare(old, new));
    changes
}

/// The changes, by kind and then by summary.
pub(super) fn compare(old: &Fabric, new: &Fabric, basis: Basis) -> Vec<Change> {
    let mut comparison = Comparison {
        old,
        new,
        basis,
        changes: Vec::new(),
    };
    let successors = compare_nodes(&mut comparison);
    compare_links(&mut comparison, &successors);

    let mut changes = comparison.changes;
    changes.sort_by(|a, b| {
        let by_summary = || natord::compare(&a.summary, &b.summary);
        a.kind.cmp(&b.kind).then_with(by_summary)
    });
    changes
}

/// Whether it has no nodes because nothing could be read, and not because they are gone.
fn is_unread(fabric: &Fabric) -> bool {
    fabric.is_unreachable() && !fabric.is_complete()
}

fn lacks_node_guids(fabric: &Fabric) -> bool {
    fabric.topology.nodes().iter().any(|node| node.guid_is_port)
}

/// The fabric as a port listing has it: each port of an end node is a node, under the port's GUID.
fn by_port_guid(fabric: &Fabric) -> Fabric {
    let topology = &fabric.topology;
    let mut nodes = Vec::new();
    for node in topology.nodes() {
        let ports_per_node = if node.is_switch() { usize::MAX } else { 1 };
        for ports in node.ports.chunks(ports_per_node) {
            let mut listed = Node {
                guid: listed_id(topology, node.port_id(&ports[0])).guid,
                ports: ports.to_vec(),
                ..node.clone()
            };
            for port in &mut listed.ports {
                port.remote = port.remote.map(|remote| listed_id(topology, remote));
            }
            nodes.push(listed);
        }
    }
    nodes.sort_by_key(|node| node.guid);
    nodes.dedup_by_key(|node| node.guid);

    let gaps = fabric.gaps.iter().map(|gap| Gap {
        guid: listed_id(topology, gap.place()).guid,
        ..gap.clone()
    });
    Fabric {
        gaps: sorted_gaps(gaps.collect()),
        ..Fabric::new(fabric.name.clone(), Arc::new(Topology::new(nodes)))
    }
}

/// What a port listing would know that port by.
fn listed_id(topology: &Topology, id: PortId) -> PortId {
    if let Some(end) = topology.find_port(id)
        && !end.node.is_switch()
        && let Some(guid) = end.port.guid
    {
        return PortId { guid, ..id };
    }
    id
}
