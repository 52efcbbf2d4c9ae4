//! Runs ibmon's own pipeline on the in-memory fabric, for tests and benchmarks.
#![cfg_attr(
    not(test),
    allow(dead_code, unused_imports, reason = "benchmarks need only part of it")
)]

#[cfg(feature = "fuzzing")]
mod fuzzing;
mod jobs;
mod logs;
mod rig;
mod scheduler;
mod stories;
#[cfg(test)]
pub(crate) mod two_fabrics;
mod workload;

#[cfg(feature = "fuzzing")]
pub use fuzzing::FuzzedReader;
pub(crate) use jobs::job;
pub(crate) use logs::Logs;
pub(crate) use rig::Rig;
pub(crate) use scheduler::MemoryScheduler;
pub use stories::{play_story, waivers_used};
pub use workload::Workload;

pub(crate) use crate::mad::in_memory::{
    Fate, Firmware, Hole, Lab, Manner, Pma, Seen, SimAdapter, SimPort, SimSm, World,
};
