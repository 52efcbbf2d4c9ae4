//! What the page and `ibmon top` can ask for: a view, and its parameters.

use serde::{Deserialize, Serialize};

use crate::model::{Guid, PortId};

/// A view. Its name in snake case is its path under `/ui/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ViewName {
    /// The verdict, and a summary of each fabric.
    Status,
    /// The table of links.
    Links,
    /// One node and its ports.
    Node,
    /// One link, with the counters and history of both ends.
    Link,
    /// The nodes that match `Query::filter`.
    Search,
    /// The shapes on the map.
    Map,
    /// The values that colour those shapes.
    Paint,
}

/// The parameters of a view. Each view ignores those that mean nothing to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    /// The first, if `None`.
    pub fabric: Option<String>,
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub sort: Sort,
    pub reverse: bool,
    /// A part of a name or GUID, or a LID.
    pub filter: String,
    /// The chassis to open or close against the default, as numbers with dots between.
    pub toggle: String,
}

impl Query {
    /// The port that it names, if it names one.
    pub fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port?,
        })
    }
}

/// Which links come first in the table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sort {
    #[default]
    Busiest,
    Congested,
    Worst,
    Name,
}
