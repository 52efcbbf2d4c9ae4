//! Splitting a fabric's ports among sampler hosts. No I/O.
//!
//! `samplers` finds the hosts that the user lists. `split` gives each device to one of them, with
//! `balance` evening out their loads. `file` is the result as JSON, and `shard` is one daemon's
//! part of that file.

mod affinity;
mod balance;
mod device;
mod file;
mod samplers;
mod shard;
mod split;
#[cfg(test)]
mod tests;

pub(crate) use file::PlanFile;
pub(crate) use samplers::{Sampler, find_samplers};
pub(crate) use shard::{NoShare, Shard};
pub(crate) use split::Plan;
