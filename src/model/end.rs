//! A place on the fabric, as findings, events and reports name it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Guid, LastRemote, Node, PortId, PortRef, is_factory_name};

/// A node, or one of its ports. It prints as `leaf1 port 5`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct End {
    /// Unknown for a node that only a cabling plan has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guid: Option<Guid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u8>,
    pub name: String,
}

impl End {
    /// A whole node.
    pub fn node(node: &Node) -> Self {
        Self {
            guid: Some(node.guid),
            port: None,
            name: node.name.clone(),
        }
    }

    /// One port of a node.
    pub fn at(end: PortRef) -> Self {
        Self {
            port: Some(end.port.number),
            ..Self::node(end.node)
        }
    }

    /// Its port, or port 0 for a whole node. `None` if the GUID is unknown.
    pub fn place(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port.unwrap_or(0),
        })
    }

    /// `None` for a whole node, and for one whose GUID is unknown.
    pub fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port?,
        })
    }
}

impl LastRemote {
    pub fn end(&self) -> End {
        End {
            guid: Some(self.id.guid),
            port: Some(self.id.port),
            name: self.name.clone(),
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.trim())?;
        // Many nodes share a factory name, so it alone would send nobody to the right one.
        if let Some(guid) = self.guid
            && is_factory_name(&self.name)
            && self.name != guid.to_string()
        {
            write!(f, " ({guid})")?;
        }
        if let Some(port) = self.port {
            write!(f, " port {port}")?;
        }
        Ok(())
    }
}
