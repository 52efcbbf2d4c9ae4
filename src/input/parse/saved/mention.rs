//! What one line of a text format says about one port.

use crate::model::{Guid, Lid, LinkRate, NodeKind, PhysState, PortId, PortState, Speed, Width};

/// A port as one line describes it. Port 0 stands for the node alone.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention<'a> {
    pub id: PortId,
    pub kind: NodeKind,
    /// The node's description.
    pub description: Option<&'a str>,
    pub port_guid: Option<Guid>,
    pub lid: Option<Lid>,
    pub lmc: u8,
    pub rate: StatedRate,
    /// The best that both ends support, where a file says that it is more than the link has.
    pub could_be: Option<LinkRate>,
    pub state: Option<PortState>,
    pub phys_state: Option<PhysState>,
}

impl Mention<'_> {
    pub fn new(guid: Guid, port: u8, kind: NodeKind) -> Self {
        Self {
            id: PortId { guid, port },
            kind,
            description: None,
            port_guid: None,
            lid: None,
            lmc: 0,
            rate: StatedRate::default(),
            could_be: None,
            state: None,
            phys_state: None,
        }
    }
}

/// A link's width and speed, as far as a line gives them in words that ibmon knows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct StatedRate {
    pub width: Option<Width>,
    pub speed: Option<Speed>,
}

/// A link as the line of its near end describes it.
#[derive(Debug, Clone, Copy)]
pub(super) struct LinkMention<'a> {
    pub near: Mention<'a>,
    pub far: Mention<'a>,
}

/// Reads the number of an external port.
pub(super) fn port_number(text: &str) -> Option<u8> {
    let number = text.trim().parse().ok()?;
    (1..=254).contains(&number).then_some(number)
}
