//! An InfiniBand fabric monitor.
//!
//! As a library it offers the [`Fabric`] model, [`sweep`] to read the fabrics once, and the
//! [`Writer`] trait with [`main_with_writers`] to give the daemon a destination of your own.

mod analysis;
mod check;
mod cli;
mod config;
mod daemon;
mod engine;
mod ffi;
mod files;
mod format;
mod history;
mod host;
mod layout;
mod library;
mod mad;
mod model;
mod monitor;
mod parse;
mod plan;
mod report;
mod store;
mod sweep;
mod sysfs;
#[cfg(any(test, feature = "benchmarks"))]
mod testing;
mod top;
mod view;
mod web;
mod writer;

pub use library::{SweepError, SweepOptions, main_with_writers, sweep};
pub use model::{
    Counter, Counts, Fabric, Gap, GapKind, Guid, Lid, Node, NodeKind, PhysState, Port, PortId, PortReading,
    PortState, Reading, SmState, Source, Speed, SubnetManager, Topology, Width,
};
#[cfg(any(test, feature = "benchmarks"))]
#[doc(hidden)]
pub use testing::Workload;
pub use writer::{WriteResult, Writer};
