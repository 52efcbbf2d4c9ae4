//! An in-memory fabric on a virtual clock, for what ibsim cannot do. It is not in the shipped binary.
//!
//! It writes its replies from raw offsets, so that it and libibmad's field table check each other.
#![cfg_attr(
    not(test),
    allow(dead_code, unused_imports, reason = "benchmarks need only part of it")
)]

mod agents;
mod wire;
mod world;

pub(crate) use wire::{Fate, Lab};
pub(crate) use world::{Pma, World};
