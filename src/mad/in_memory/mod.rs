//! A simulated fabric on a virtual clock, for what ibsim cannot do. The shipped binary lacks it.
//!
//! A test builds a `World` of devices and cables, and puts it into a `Lab`, which stands in for the
//! real host. Through the `Lab` it can change the world, see each request, and spoil any reply.
//!
//! Replies are written at raw offsets, and share no constants with `wire`, so that this and
//! libibmad's field table check each other.
#![cfg_attr(
    not(test),
    allow(dead_code, unused_imports, reason = "benchmarks need only part of it")
)]

mod device;
mod firmware;
mod lab;
mod layout;
mod pma;
mod port;
mod routing;
mod seen;
mod shapes;
mod shared;
mod sma;
mod transport;
mod world;

pub(crate) use device::{Pma, SimSm};
pub(crate) use firmware::{Firmware, Hole, Manner};
pub(crate) use lab::Lab;
pub(crate) use port::SimPort;
pub(crate) use seen::{Fate, Recipient, Seen};
pub(crate) use world::{SimAdapter, World};
