//! Talking to a fabric in management datagrams (MADs).
//!
//! `ffi` binds libibumad and libibmad, `wire` turns requests into bytes and replies into values,
//! `engine` keeps many requests in flight, and `host` chooses and opens this host's ports.

pub(crate) mod engine;
mod ffi;
pub(crate) mod host;
#[cfg(any(test, feature = "benchmarks"))]
pub(crate) mod in_memory;
mod wire;

pub(crate) use wire::*;
