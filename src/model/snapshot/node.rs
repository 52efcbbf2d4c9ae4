//! A node in the snapshot.

use std::{borrow::Cow, ops::Not};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::port::SavedPort;
use crate::model::{
    Fabric, Guid, Node, NodeKind, NodeMeasurements, PortReading, printable, value_schemas,
};

/// A switch, adapter or router.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "node")]
pub(crate) struct SavedNode<'a> {
    /// The node GUID.
    #[schemars(schema_with = "value_schemas::guid")]
    pub guid: Guid,
    /// The node comes from a port listing, which has only its port's GUID.
    #[serde(default, skip_serializing_if = "Not::not")]
    guid_is_port: bool,
    #[serde(rename = "type")]
    #[schemars(schema_with = "value_schemas::node_kind")]
    kind: NodeKind,
    /// The node name map's entry, else the description, else the GUID. It need not be unique.
    // Always written, but a file that lacks it can be read.
    name: Option<Cow<'a, str>>,
    /// What the node calls itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Cow<'a, str>>,
    /// The last real name of a node that now has a factory name, as a host has while it boots.
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier_name: Option<Cow<'a, str>>,
    /// Shared by the parts of one chassis or one adapter.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::guid")]
    system_guid: Option<Guid>,
    /// The vendor's OUI.
    #[serde(skip_serializing_if = "Option::is_none")]
    vendor_id: Option<u32>,
    /// The vendor's number for the chip.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::whole_number")]
    device_id: Option<u16>,
    /// How many ports the node has, on this fabric or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::port_number")]
    port_count: Option<u8>,
    /// Whether a switch's port 0 is an enhanced one.
    #[serde(skip_serializing_if = "Option::is_none")]
    enhanced_port0: Option<bool>,
    #[serde(flatten)]
    pub measurements: Cow<'a, NodeMeasurements>,
    /// By number. A switch lists all but port 0.
    pub ports: Vec<SavedPort<'a>>,
}

impl<'a> SavedNode<'a> {
    /// `ports` are those of the node's ports that the snapshot lists.
    pub fn new(fabric: &'a Fabric, node: &'a Node, ports: &[PortReading<'a>]) -> Self {
        let measurements = fabric.measurements.nodes.get(&node.guid);
        Self {
            guid: node.guid,
            guid_is_port: node.guid_is_port,
            kind: node.kind,
            name: Some(Cow::Borrowed(&node.name)),
            description: node.description.as_deref().map(Cow::Borrowed),
            earlier_name: node.earlier_name.as_deref().map(Cow::Borrowed),
            system_guid: node.system_guid,
            vendor_id: node.vendor_id,
            device_id: node.device_id,
            port_count: node.port_count,
            enhanced_port0: node.enhanced_port0,
            measurements: measurements.map(Cow::Borrowed).unwrap_or_default(),
            ports: ports
                .iter()
                .map(|&port| SavedPort::new(fabric, port))
                .collect(),
        }
    }

    pub fn to_node(&self) -> Node {
        let mut node = Node {
            guid_is_port: self.guid_is_port,
            description: self.description.as_deref().map(printable),
            earlier_name: self.earlier_name.as_deref().map(printable),
            system_guid: self.system_guid,
            vendor_id: self.vendor_id,
            device_id: self.device_id,
            port_count: self.port_count,
            enhanced_port0: self.enhanced_port0,
            ports: self.ports.iter().map(SavedPort::to_port).collect(),
            ..Node::new(self.guid, self.kind)
        };
        let name = self.name.as_deref().map(printable);
        node.rename(name.as_deref());
        // A snapshot has every node's name, wherever it came from.
        node.is_mapped &= node.description.as_ref().is_some_and(|it| *it != node.name);
        node
    }
}
