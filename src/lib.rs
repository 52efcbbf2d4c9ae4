//! An InfiniBand fabric monitor.
//!
//! As a library it offers the [`Fabric`] model, [`sweep`] to read the fabrics once, and the
//! [`Writer`] trait with [`main_with_writers`] to give the daemon a destination of your own.

// The layers, from the bottom up. Each imports only from those before it.
mod model;

mod mad;

mod input;

mod collect;

mod state;

mod tools;

mod query;

mod judge;

mod output;

mod ui;

mod app;

pub use app::library::{SweepError, SweepOptions, main_with_writers, sweep};
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use app::testing::FuzzedReader;
#[cfg(any(test, feature = "benchmarks"))]
#[doc(hidden)]
pub use app::testing::{Workload, play_story, waivers_used};
pub use model::{
    Counter, Counts, Fabric, Gap, GapKind, Guid, Lid, Node, NodeKind, PhysState, Port, PortId,
    PortReading, PortState, Reading, SmState, Source, Speed, SubnetManager, Topology, Width,
};
pub use output::writer::{WriteResult, Writer};
