//! What the engine needs of a local port.

use std::time::{Duration, SystemTime};

use crate::{
    mad::{Destination, Packet},
    model::audit::PKey,
};

/// The local port is gone, and stays gone until it is opened again.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct PortLost(pub String);

#[derive(Debug)]
pub(crate) enum SendError {
    /// This request cannot be sent. Others may be.
    Rejected(String),
    Lost(PortLost),
}

impl From<PortLost> for SendError {
    fn from(lost: PortLost) -> Self {
        Self::Lost(lost)
    }
}

#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly all are replies, and a box would cost each an allocation"
)]
pub(crate) enum Received {
    Reply(Packet),
    /// The kernel has stopped waiting for the reply to this transaction.
    TimedOut(u32),
}

/// How the kernel is to repeat a request. All tries share one transaction ID, so the reply to any
/// of them counts until the last has timed out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tries {
    /// For each try.
    pub timeout: Duration,
    pub retries: u32,
}

impl Tries {
    /// For how long a reply is accepted.
    pub fn total(self) -> Duration {
        self.timeout * (self.retries + 1)
    }
}

pub(crate) trait Transport: Send {
    fn send(&mut self, to: Destination, packet: &Packet, tries: Tries) -> Result<(), SendError>;

    /// Waits at most `wait`, and may return `None` sooner.
    fn receive(&mut self, wait: Duration) -> Result<Option<Received>, PortLost>;

    /// Asks the driver, so the answer does not wait behind the requests that are queued.
    fn is_link_down(&mut self) -> Result<bool, PortLost>;

    /// Looks up where the partition of counter queries is in the port's P_Key table, which the subnet
    /// manager may rearrange at any time. Returns whether it has moved since the last look.
    fn follow_partition(&mut self) -> Result<bool, PortLost>;

    /// The entry of that table by which they leave, as of the last look.
    fn pkey(&self) -> Option<PKey>;

    /// Time since boot, on a clock that never jumps.
    fn now(&self) -> Duration;

    /// The wall clock.
    fn time(&self) -> SystemTime;
}
