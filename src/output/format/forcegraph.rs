//! FabricMon's JSON for a d3 force graph.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use serde::Serialize;

use crate::model::{Fabric, Guid, NodeKind, Speed, Width};

#[derive(Serialize)]
struct Graph<'a> {
    nodes: Vec<GraphNode<'a>>,
    links: Vec<GraphLink>,
}

#[derive(Serialize)]
struct GraphNode<'a> {
    id: String,
    desc: &'a str,
    nodetype: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    vendor_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    device_id: Option<u16>,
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

fn id(guid: Guid) -> String {
    format!("{:016x}", guid.get())
}

pub(crate) fn write(fabrics: &[&Fabric], out: &mut dyn Write) -> io::Result<()> {
    // An adapter with two ports can be on two fabrics.
    let nodes: BTreeMap<_, _> = fabrics
        .iter()
        .flat_map(|fabric| fabric.topology.nodes())
        .map(|node| (node.guid, node))
        .collect();
    let nodes = nodes.values().map(|node| GraphNode {
        id: id(node.guid),
        desc: &node.name,
        nodetype: match node.kind {
            NodeKind::Ca => 1,
            NodeKind::Switch => 2,
            NodeKind::Router => 3,
        },
        vendor_id: node.vendor_id,
        device_id: node.device_id,
    });
    let links = fabrics
        .iter()
        .flat_map(|fabric| fabric.topology.links())
        .map(|[(node, port), (peer, _)]| GraphLink {
            source: id(node.guid),
            target: id(peer.guid),
            link_width: port.width,
            link_speed: port.speed,
        });
    serde_json::to_writer(
        &mut *out,
        &Graph {
            nodes: nodes.collect(),
            links: links.collect(),
        },
    )?;
    writeln!(out)
}
