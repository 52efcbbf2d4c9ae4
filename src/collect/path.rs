//! The way that a packet takes through the fabric, and how it ends.

use serde::Serialize;

use crate::model::{End, Failure, Lid, LinkRef, PortId, Topology};

#[derive(Debug)]
pub(crate) struct Path {
    /// Each port that the packet leaves by.
    pub exits: Vec<PortId>,
    /// Why it did not arrive, if it did not.
    pub failure: Option<PathFailure>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PathFailure {
    #[error("the route comes back to {0}")]
    Loop(End),

    #[error("the route leads to {node}, which does not have LID {lid}")]
    WrongNode { node: End, lid: Lid },
    #[error("{switch} routes no LID above {top_lid}")]
    AboveTable { switch: End, top_lid: u16 },
    #[error("{switch} has no route to LID {lid}")]
    NoRoute { switch: End, lid: Lid },
    #[error("the route leaves {node} by port {port}, which is not active")]
    InactivePort { node: End, port: u8 },
    #[error("the file has no cables between the two")]
    NotCabled,

    #[error("the node was not found")]
    NodeNotFound,
    #[error("cannot read the table of {switch}: {failure}")]
    TableUnread { switch: End, failure: Failure },
    #[error("nothing answers beyond {node} port {port}")]
    SilentPeer { node: End, port: u8 },
}

/// How a path ends, under its name in JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Arrived,
    Loop,
    DeadEnd,
    /// Something on the way could not be read.
    Unknown,
}

impl Path {
    pub fn ending(&self) -> Ending {
        match &self.failure {
            None => Ending::Arrived,
            Some(PathFailure::Loop(_)) => Ending::Loop,
            Some(
                PathFailure::WrongNode { .. }
                | PathFailure::AboveTable { .. }
                | PathFailure::NoRoute { .. }
                | PathFailure::InactivePort { .. }
                | PathFailure::NotCabled,
            ) => Ending::DeadEnd,
            Some(
                PathFailure::NodeNotFound
                | PathFailure::TableUnread { .. }
                | PathFailure::SilentPeer { .. },
            ) => Ending::Unknown,
        }
    }

    /// The links that it crosses. Each one's near end is its sender.
    pub fn links<'a>(&self, topology: &'a Topology) -> impl Iterator<Item = LinkRef<'a>> + Clone {
        self.exits.iter().filter_map(|&exit| topology.link_at(exit))
    }
}

/// A path, with the places that it was meant to join.
pub(crate) struct NamedPath<'a> {
    pub from: &'a End,
    pub to: &'a End,
    pub path: &'a Path,
}
