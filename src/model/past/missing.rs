//! What should be on the fabric and cannot be found.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Not,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{End, Guid, Panel, PortId, Topology, group_by_shared_keys, value_schemas};

/// A remembered node that is out of reach, or an adapter of which some ports are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "missing_node")]
pub(crate) struct MissingNode {
    #[schemars(schema_with = "value_schemas::guid")]
    pub guid: Guid,
    pub name: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_switch: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::guid")]
    pub system_guid: Option<Guid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device_id: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panel: Option<Panel>,
    /// The links that it had.
    pub links: Vec<MissingLink>,
}

/// One of a missing node's ports, and where it was cabled to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "missing_link")]
pub(crate) struct MissingLink {
    #[schemars(schema_with = "value_schemas::port_number")]
    pub port: u8,
    #[schemars(schema_with = "value_schemas::guid")]
    pub peer_guid: Guid,
    #[schemars(schema_with = "value_schemas::port_number")]
    pub peer_port: u8,
    /// The base LID that it last had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lid: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::guid")]
    pub port_guid: Option<Guid>,
}

impl MissingLink {
    pub fn new(port: u8, peer: PortId) -> Self {
        Self {
            port,
            peer_guid: peer.guid,
            peer_port: peer.port,
            lid: None,
            port_guid: None,
        }
    }

    pub fn peer(self) -> PortId {
        PortId {
            guid: self.peer_guid,
            port: self.peer_port,
        }
    }
}

impl MissingNode {
    /// An adapter of which nothing else is known.
    pub fn new(guid: Guid, name: String) -> Self {
        Self {
            guid,
            name,
            is_switch: false,
            system_guid: None,
            device_id: None,
            panel: None,
            links: Vec::new(),
        }
    }

    pub fn port_id(&self, link: MissingLink) -> PortId {
        PortId {
            guid: self.guid,
            port: link.port,
        }
    }

    pub fn end(&self) -> End {
        End::named(Some(self.guid), &self.name)
    }
}

/// For a topology that comes without a past: the absent peers that its ports remember. What those
/// hide is unknown.
pub(crate) fn implied_missing(topology: &Topology) -> Vec<MissingNode> {
    let mut missing = BTreeMap::<Guid, MissingNode>::new();
    for near in topology.all_ports() {
        if let Some(peer) = &near.port.last_remote
            && topology.find_port(peer.id).is_none()
        {
            let node = missing.entry(peer.id.guid).or_insert_with(|| MissingNode {
                is_switch: peer.is_switch,
                ..MissingNode::new(peer.id.guid, peer.name.clone())
            });
            node.links.push(MissingLink::new(peer.id.port, near.id()));
        }
    }
    missing.into_values().collect()
}

/// Sorts the missing switches into those that went missing for one reason.
///
/// A switch that nothing in reach leads to is only hidden, and belongs with those that hide it. Two
/// switches that were each lost from sight directly are two faults, even if they are neighbours.
pub(crate) fn outages(missing: &[MissingNode]) -> Vec<Vec<&MissingNode>> {
    let switches: Vec<&MissingNode> = missing.iter().filter(|node| node.is_switch).collect();
    let missing_guids: BTreeSet<Guid> = missing.iter().map(|node| node.guid).collect();
    let is_hidden = |switch: &&&MissingNode| {
        switch
            .links
            .iter()
            .all(|link| missing_guids.contains(&link.peer_guid))
    };
    let hidden: BTreeSet<Guid> = switches
        .iter()
        .filter(is_hidden)
        .map(|switch| switch.guid)
        .collect();
    group_by_shared_keys(switches, |switch| {
        let neighbours = switch.links.iter().map(|link| link.peer_guid);
        neighbours
            .chain([switch.guid])
            .filter(|guid| hidden.contains(guid))
            // The chips of an XDR switch are one switch.
            .chain(
                switch
                    .system_guid
                    .filter(|guid| switch.panel == Some(Panel::Xdr) && guid.get() != 0),
            )
            .collect()
    })
}
