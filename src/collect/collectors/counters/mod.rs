//! Reading the counters of every chosen port, from the performance agent of its end port.
//!
//! ClassPortInfo tells once which counters an agent has. Each port then takes PortCounters (narrow
//! counters, which saturate) and, if the agent has it, PortCountersExtended (wide ones, of 64 bits).

mod poll;
mod prefetch;
mod targets;

pub(in crate::collect) use poll::{CounterPoll, KnownCapabilities, Moment};
pub(in crate::collect) use prefetch::{Prefetch, Prefetched};
pub(in crate::collect) use targets::{Target, choose_targets};
