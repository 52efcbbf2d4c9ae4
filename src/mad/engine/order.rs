//! What goes into the engine, and what comes out.

use enum_map::Enum;

use crate::{
    mad::{Packet, Request},
    model::{Failure, Guid, Lid},
};

/// A management class. Each has a lane of its own in the engine, so none waits for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Enum, strum::EnumIter)]
pub(crate) enum MadClass {
    /// Subnet management packets, sent by directed route.
    Smp,
    /// Requests to performance management agents, sent by LID.
    Pma,
    /// NVIDIA's registers.
    Vendor,
}

/// How a request ranks among the others of its class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Priority {
    /// A sweep is waiting for it.
    #[default]
    Foreground,
    /// No sweep waits for it, but it shares the window with those that do, so that it is never
    /// starved.
    Discovery,
    /// It goes out only while its class has nothing else to do, and takes little of the window.
    Background,
}

/// Who serves a request. Each gets only a couple of requests at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Agent {
    /// A node's subnet management agent.
    Sma(Guid),
    /// Whoever is on the far side of a node's ports. Parallel cables may all lead to one agent.
    Beyond(Guid),
    /// A subnet manager's process, which can hang while its node still answers.
    Sm(Guid),
    /// The performance management agent at a LID.
    Pma(Lid),
    /// The firmware of a node, whichever of its ports is addressed.
    Firmware(Guid),
}

impl Agent {
    /// Whether one request's fate says anything about the next one's.
    pub(super) fn is_one_device(self) -> bool {
        !matches!(self, Self::Beyond(_))
    }
}

/// The sender's note of what a request is for. It comes back with the completion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tag {
    /// Which of the collectors that are running sent it.
    pub sender: u16,
    /// That collector's priority.
    pub priority: Priority,
    /// A place in one of that collector's own lists.
    pub index: usize,
    /// A port that the request itself does not name, such as the one that a probe leaves by.
    pub port: u8,
}

impl Tag {
    pub fn at(index: usize) -> Self {
        Self {
            index,
            ..Self::default()
        }
    }
}

/// A request, with who serves it and what it is for.
#[derive(Debug, Clone)]
pub(crate) struct Order {
    pub agent: Agent,
    pub request: Request,
    pub tag: Tag,
}

impl Order {
    /// A repeated Set could clear what was counted in between. A vendor request with the wrong key
    /// is met with silence, and each one may send the subnet manager a trap.
    pub(super) fn is_sent_only_once(&self) -> bool {
        self.request.is_set() || self.class() == MadClass::Vendor
    }

    pub fn class(&self) -> MadClass {
        match self.request {
            Request::Smp { .. } => MadClass::Smp,
            Request::Pma { .. } => MadClass::Pma,
            Request::Vendor { .. } => MadClass::Vendor,
        }
    }
}

/// How an order ended, after any retries.
#[derive(Debug)]
pub(crate) struct Completion {
    pub order: Order,
    pub result: Result<Packet, Failure>,
}
