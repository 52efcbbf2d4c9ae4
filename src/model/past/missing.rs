//! What should be on the fabric and cannot be found.

use std::{collections::BTreeSet, ops::Not};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{End, Guid, PortId, group_by_shared_keys, host_label, value_schemas};

/// A remembered node that is out of reach, or an adapter of which some ports are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "missing_node")]
pub(crate) struct MissingNode {
    #[schemars(schema_with = "value_schemas::guid")]
    pub guid: Guid,
    pub name: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_switch: bool,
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
}

impl MissingLink {
    pub fn new(port: u8, peer: PortId) -> Self {
        Self {
            port,
            peer_guid: peer.guid,
            peer_port: peer.port,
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
    pub fn port_id(&self, link: MissingLink) -> PortId {
        PortId {
            guid: self.guid,
            port: link.port,
        }
    }

    pub fn end(&self) -> End {
        End {
            guid: Some(self.guid),
            port: None,
            name: self.name.clone(),
        }
    }

    /// `None` unless it is a host's adapter.
    pub fn host(&self) -> Option<String> {
        if self.is_switch {
            None
        } else {
            host_label(self.guid, &self.name)
        }
    }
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
            .collect()
    })
}
