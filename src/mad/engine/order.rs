//! What goes into the engine, and what comes out.

use crate::{
    mad::{Packet, Request},
    model::{Failure, Guid, Lid},
};

/// Who serves a request. Each gets only a couple of requests at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Agent {
    /// A node's subnet management agent.
    Sma(Guid),
    /// Whoever is on the far side of a node's ports. Parallel cables may all lead to one agent.
    Beyond(Guid),
    /// A subnet manager's process, which can hang while its node still answers.
    Sm(Guid),
    Pma(Lid),
}

impl Agent {
    /// Whether one request's fate says anything about the next one's.
    pub(super) fn is_one_device(self) -> bool {
        !matches!(self, Self::Beyond(_))
    }
}

/// The sender's note of what a request is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tag {
    pub index: usize,
    pub port: u8,
    pub is_background: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Order {
    pub agent: Agent,
    pub request: Request,
    pub tag: Tag,
}

#[derive(Debug)]
pub(crate) struct Completion {
    pub order: Order,
    pub result: Result<Packet, Failure>,
}
