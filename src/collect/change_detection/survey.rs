//! What a sweep has read by the time that it looks for quiet changes.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::{
    collect::comparison::Comparison,
    model::{Gap, PortId, PortRef, SubnetManager},
};

pub(in crate::collect) struct Survey<'a> {
    pub comparison: Comparison<'a>,
    pub managers: &'a [SubnetManager],
    /// Those of the topology, and those of the ports whose counters cannot be asked for.
    pub gaps: &'a [Gap],
    /// The ports that this sweep has rechecked already.
    pub fresh: &'a FxHashSet<PortId>,
    /// The ports that it was asked to read. A shard watches only its own.
    pub is_chosen: &'a dyn Fn(PortRef) -> bool,
    /// Since boot.
    pub now: Duration,
}
