//! What a test is told of each request, and what it can do to the reply.

use std::time::Duration;

/// A request as it arrived at a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seen {
    /// An index into `World::devices`.
    pub device: usize,
    pub is_smp: bool,
    pub is_set: bool,
    /// The attribute's ID.
    pub attribute: u16,
    /// An SMP's modifier, or a counter query's PortSelect.
    pub port: u8,
    pub is_redirected: bool,
    /// `None` until `Lab::take_seen` starts the record, since counting would slow the benchmarks.
    pub load: Option<Load>,
}

/// How many requests awaited their replies when one was sent. It counts itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Load {
    pub recipient: Recipient,
    /// To that recipient.
    pub at_recipient: usize,
    /// Of the request's class: SMPs, or counter queries.
    pub in_class: usize,
}

/// Who a request is for, as far as its sender can know. Each holds an index into `World::devices`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recipient {
    /// That device's subnet management agent.
    Sma(usize),
    /// The process of the subnet manager on that device.
    Sm(usize),
    /// That device's performance management agent.
    Pma(usize),
    /// Whoever is beyond a port of that device. The request is one of discovery's probes: the first
    /// NodeInfo along its route.
    Beyond(usize),
}

impl Recipient {
    pub fn takes_smps(self) -> bool {
        !matches!(self, Self::Pma(_))
    }
}

/// What happens to a reply. The request has been carried out in any case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Arrives,
    /// It arrives this long after the request was sent.
    Late(Duration),
    Twice,
    /// The kernel tries again, or after the last try reports a timeout.
    Lost,
    /// The kernel reports nothing at all.
    Vanishes,
}
