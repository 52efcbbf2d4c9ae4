//! FabricMon's JSON for a d3 force graph: a list of nodes and a list of links.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::Serialize;

use crate::model::{Fabric, Guid, LinkRef, Node, NodeKind, Speed, Width};

#[derive(Serialize)]
struct Graph<'a> {
    nodes: Vec<GraphNode<'a>>,
    links: Vec<GraphLink>,
}

#[derive(Serialize)]
struct GraphNode<'a> {
    id: String,
    desc: &'a str,
    /// As the NodeType field of NodeInfo numbers them.
    nodetype: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    vendor_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device_id: Option<u16>,
}

impl<'a> GraphNode<'a> {
    fn new(node: &'a Node) -> Self {
        Self {
            id: node_id(node.guid),
            desc: &node.name,
            nodetype: match node.kind {
                NodeKind::Ca => 1,
                NodeKind::Switch => 2,
                NodeKind::Router => 3,
            },
            vendor_id: node.vendor_id,
            device_id: node.device_id,
        }
    }
}

#[derive(Serialize)]
struct GraphLink {
    source: String,
    target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    link_width: Option<Width>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link_speed: Option<Speed>,
}

impl GraphLink {
    fn new(link: LinkRef) -> Self {
        Self {
            source: node_id(link.near.node.guid),
            target: node_id(link.far.node.guid),
            link_width: link.near.port.width,
            link_speed: link.near.port.speed,
        }
    }
}

fn node_id(guid: Guid) -> String {
    format!("{:016x}", guid.get())
}

/// Writes one graph for all the fabrics.
pub(crate) fn write(fabrics: &[&Fabric], out: &mut dyn Write) -> io::Result<()> {
    // By GUID, because an adapter with two ports can be on two fabrics.
    let mut nodes = BTreeMap::new();
    let mut links = Vec::new();
    for fabric in fabrics {
        for node in fabric.topology.nodes() {
            nodes.insert(node.guid, node);
        }
        links.extend(fabric.topology.all_links().map(GraphLink::new));
    }
    let nodes = nodes.into_values().map(GraphNode::new).collect();
    serde_json::to_writer(&mut *out, &Graph { nodes, links })?;
    writeln!(out)
}
