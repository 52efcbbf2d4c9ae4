//! What changed between two looks at a fabric. What lies behind a gap is unknown, not removed.

mod baseline;
mod links;
mod nodes;
mod plan;

use std::sync::Arc;

pub(crate) use baseline::Baseline;
pub(crate) use plan::diff_with_plan;
use serde::Serialize;

use crate::model::{End, Fabric, Gap, Node, PortId, Topology, spelt_enum};

spelt_enum! {
    pub(crate) enum ChangeKind {
        NodeLost = "node_lost",
        LinkLost = "link_lost",
        LinksSwapped = "links_swapped",
        LinkMoved = "link_moved",
        LinkChanged = "link_changed",
        NodeReplaced = "node_replaced",
        NodeAdded = "node_added",
        LinkAdded = "link_added",
        NodeRenamed = "node_renamed",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Change {
    pub kind: ChangeKind,
    pub fabric: String,
    pub summary: String,
    /// A node and the ports that it hangs on, or the ends of links in pairs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<End>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<End>,
}

struct Comparison<'a> {
    old: &'a Fabric,
    new: &'a Fabric,
    /// The old fabric is a cabling plan, in which a node that the new one lacks has a made-up GUID.
    is_plan: bool,
    changes: Vec<Change>,
}

impl Comparison<'_> {
    fn report(&mut self, kind: ChangeKind, summary: String, before: Vec<End>, after: Vec<End>) {
        self.changes.push(Change {
            kind,
            fabric: self.new.name.clone(),
            summary,
            before,
            after,
        });
    }

    fn old_end(&self, mut end: End) -> End {
        end.guid
            .take_if(|guid| self.is_plan && self.new.topology.node(*guid).is_none());
        end
    }

    /// The word for how things were, or how they should be.
    fn was(&self) -> &'static str {
        if self.is_plan { "should be" } else { "was" }
    }

    fn run(mut self) -> Vec<Change> {
        let successors = self.compare_nodes();
        self.compare_links(&successors);
        self.changes.sort_by(|a, b| {
            a.kind
                .cmp(&b.kind)
                .then_with(|| natord::compare(&a.summary, &b.summary))
        });
        self.changes
    }
}

/// The fabric as a port listing has it: each port of an end node is a node, under the port's GUID.
fn by_port_guid(fabric: &Fabric) -> Fabric {
    let topology = &fabric.topology;
    let translate = |id: PortId| match topology.port(id) {
        Some((node, port)) if !node.is_switch() => PortId {
            guid: port.guid.unwrap_or(id.guid),
            ..id
        },
        _ => id,
    };
    let mut nodes = Vec::new();
    for node in topology.nodes() {
        for ports in node
            .ports
            .chunks(if node.is_switch() { usize::MAX } else { 1 })
        {
            let mut part = Node {
                guid: translate(node.port_id(&ports[0])).guid,
                ports: ports.to_vec(),
                ..node.clone()
            };
            part.ports
                .iter_mut()
                .for_each(|port| port.remote = port.remote.map(translate));
            nodes.push(part);
        }
    }
    nodes.sort_by_key(|node| node.guid);
    nodes.dedup_by_key(|node| node.guid);
    let mut listed = Fabric::new(fabric.name.clone(), Arc::new(Topology::new(nodes)));
    let gap = |gap: &Gap| Gap {
        guid: translate(PortId {
            guid: gap.guid,
            port: gap.port.unwrap_or(0),
        })
        .guid,
        ..gap.clone()
    };
    listed.set_gaps(fabric.gaps.iter().map(gap).collect());
    listed
}

pub(crate) fn diff(old: &Fabric, new: &Fabric) -> Vec<Change> {
    let compare = |old, new| {
        Comparison {
            old,
            new,
            is_plan: false,
            changes: Vec::new(),
        }
        .run()
    };
    match [old, new] {
        both if both
            .iter()
            .any(|fabric| fabric.is_unreachable() && !fabric.is_complete()) =>
        {
            Vec::new()
        }
        both if both
            .iter()
            .flat_map(|fabric| fabric.topology.nodes())
            .any(|node| node.guid_is_port) =>
        {
            let (old, new) = (by_port_guid(old), by_port_guid(new));
            Comparison {
                old: &old,
                new: &new,
                is_plan: false,
                changes: Vec::new(),
            }
            .run()
        }
        _ => compare(old, new),
    }
}
