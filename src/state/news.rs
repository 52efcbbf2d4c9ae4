//! What has happened to single links and nodes since the last sweep, before it is put into events.

use std::mem::{Discriminant, discriminant};

use crate::model::{Guid, LinkRate, PortId};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LinkTurn {
    Fell,
    Returned {
        rate: Option<LinkRate>,
    },
    /// These two ports were not linked the last time that the near one had a link.
    Cabled {
        rate: Option<LinkRate>,
    },
    Retrained {
        from: LinkRate,
        to: LinkRate,
    },
    /// It was up at both sweeps, and its counters show that it went down in between.
    Bounced {
        times: u32,
        rate: Option<LinkRate>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct LinkNews {
    /// On a switch, if either end is.
    pub near: PortId,
    pub far: PortId,
    pub turn: LinkTurn,
}

/// The same from both ends of a link.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct NewsIdentity {
    ends: [PortId; 2],
    turn: Discriminant<LinkTurn>,
}

impl LinkNews {
    pub fn identity(&self) -> NewsIdentity {
        // One end may know the link from before, and the other not.
        let turn = match self.turn {
            LinkTurn::Cabled { rate } => LinkTurn::Returned { rate },
            other => other,
        };
        NewsIdentity {
            ends: [self.near.min(self.far), self.near.max(self.far)],
            turn: discriminant(&turn),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum News {
    Link(LinkNews),
    NodeLost {
        guid: Guid,
        /// A port that it was cabled to.
        neighbor: PortId,
    },
    NodeBack {
        guid: Guid,
    },
}

impl News {
    pub fn link(&self) -> Option<&LinkNews> {
        match self {
            Self::Link(link) => Some(link),
            Self::NodeLost { .. } | Self::NodeBack { .. } => None,
        }
    }

    /// The nodes that it is about.
    pub fn nodes(&self) -> Vec<Guid> {
        match *self {
            Self::Link(link) => vec![link.near.guid, link.far.guid],
            Self::NodeLost { guid, .. } | Self::NodeBack { guid } => vec![guid],
        }
    }
}
