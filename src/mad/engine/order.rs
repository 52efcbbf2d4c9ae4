//! What goes into the engine, and what comes out.

use crate::{
    mad::{Packet, Request},
    model::{Guid, Lid},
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

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("timed out")]
    TimedOut,
    #[error("the device stayed busy")]
    Busy,
    #[error("refused with status {0:#06x}")]
    Refused(u16),
    #[error("redirected to where ibmon cannot follow")]
    BadRedirect,
    #[error("could not be sent: {0}")]
    NotSent(String),
    #[error("the reply made no sense")]
    Malformed,
    #[error("no longer wanted")]
    Withdrawn,
}

impl Failure {
    /// Whether the device said that it has no such method or attribute.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Refused(status) if matches!(status & 0x1C, 0x08 | 0x0C))
    }
}

#[derive(Debug)]
pub(crate) struct Completion {
    pub order: Order,
    pub result: Result<Packet, Failure>,
}
