//! Cables: the links of a fabric, and those that it is remembered to have had.

use std::time::SystemTime;

use crate::model::{LinkRef, PortId, PortRef, Topology};

/// Two ports that are, or last were, joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cable {
    /// The adapter's end first, if it has one.
    pub ends: [PortId; 2],
    pub presence: Presence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Linked,
    Down {
        since: Option<SystemTime>,
    },
    /// Neither end is seen to be down, and one cannot be read, as behind a switch that is gone.
    OutOfSight,
}

impl Cable {
    /// `link` is one of the whole plant's, and `seen` is what the last sweep found. A SHARP node is
    /// part of its switch, so its link is no cable.
    pub(super) fn of(link: LinkRef, seen: &Topology) -> Option<Self> {
        if link.near.node.is_sharp() || link.far.node.is_sharp() {
            return None;
        }
        let link = link.oriented();
        let link = if link.far.node.is_switch() {
            link
        } else {
            link.reversed()
        };
        let ends = link.ends().map(PortRef::id);
        let lost_at = |id: &PortId| seen.find_port(*id)?.port.lost_peer();
        let presence = if !link.near.port.is_restored() {
            Presence::Linked
        } else if let Some(peer) = ends.iter().find_map(lost_at) {
            Presence::Down { since: peer.since }
        } else {
            Presence::OutOfSight
        };
        Some(Self { ends, presence })
    }
}
