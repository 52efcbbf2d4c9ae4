//! Directors: several switch chips in one chassis, which the fabric shows as separate switches.
//!
//! The vendors' special cases follow `libibnetdisc/chassis.c` in rdma-core.

mod director;
mod find;
mod voltaire;

pub(super) use director::Chassis;
pub(super) use find::find_chassis;
