//! Talking to a fabric in management datagrams (MADs).
//!
//! `ffi` binds libibumad and libibmad, `wire` turns requests into bytes and replies into values,
//! `engine` keeps many requests in flight, and `host` chooses and opens this host's ports.
//! `in_memory` is a simulated fabric for tests.
//!
//! Two classes of MAD are used. Subnet management packets (SMPs) travel by directed route to a
//! node's subnet management agent (SMA), and tell what the fabric looks like. Performance
//! management MADs travel by LID to a node's performance management agent (PMA), and hold counters.

pub(crate) mod engine;
mod ffi;
pub(crate) mod host;
#[cfg(any(test, feature = "benchmarks"))]
pub(crate) mod in_memory;
mod wire;

pub(crate) use wire::*;
