//! A place on the fabric, as a report names it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Guid, Node, Port};

/// It prints as `leaf1 port 5`.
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
    pub fn node(node: &Node) -> Self {
        Self {
            guid: Some(node.guid),
            port: None,
            name: node.name.clone(),
        }
    }

    pub fn port((node, port): (&Node, &Port)) -> Self {
        Self {
            port: Some(port.number),
            ..Self::node(node)
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.trim())?;
        // Many nodes share a factory name, so it alone would send nobody to the right one.
        if let Some(guid) = self
            .guid
            .filter(|guid| super::is_factory_name(&self.name) && self.name != guid.to_string())
        {
            write!(f, " ({guid})")?;
        }
        self.port.map_or(Ok(()), |port| write!(f, " port {port}"))
    }
}
