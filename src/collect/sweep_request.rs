//! What a sweep is asked to do, and what it is told of the past.

use std::sync::Arc;

use crate::{
    input::values::Threshold,
    model::{Account, Guid, PortRef, Topology},
};

/// Everything that a sweep needs from outside `collect`.
pub(crate) struct SweepRequest<'a> {
    /// As the sweeper last saw it, with the peers that memory adds to the ports that have none.
    pub topology: &'a Arc<Topology>,
    /// Each port's last sample, if it has one, by `Topology::port_index`. It may be empty.
    pub accounts: Vec<Option<Arc<Account>>>,
    /// The nodes that have run a subnet manager, and may start one again.
    pub former_managers: &'a [Guid],
    /// Whether to read a port's counters.
    pub is_chosen: &'a dyn Fn(PortRef) -> bool,
    pub reset_threshold: Threshold,
    pub background: BackgroundRounds,
}

/// What a sweep does about the background measurements that are due.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BackgroundRounds {
    /// It starts them, and a later sweep reports their values.
    Start,
    /// It waits for them after the counters, and reports their values itself.
    Await,
    Skip,
}
