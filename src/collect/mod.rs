//! Observing a fabric: the first step of a sweep. It also resets counters, which is the last.
//!
//! A `Session` runs collectors on one open port. Each collector is a conversation with the fabric
//! about one subject, and they are all in `collectors/`. The `Sweeper` calls them in order and
//! returns an `Observed`. Nothing here is stored, and nothing is judged.

mod change_detection;
mod collector;
mod collectors;
mod comparison;
mod doubts;
mod end_port;
mod gathered;
mod keys;
mod measurement;
mod observed;
mod path;
mod reset;
mod round;
mod route;
mod session;
mod sweep;
mod sweep_request;
mod sweeper;
#[cfg(test)]
mod tests;

pub(crate) use collectors::{
    audit::{AuditOptions, TableScope},
    physical::PhyOptions,
};
pub(crate) use keys::MKeys;
pub(crate) use observed::{FullCounters, Observed};
pub(crate) use path::{Ending, NamedPath, Path, PathFailure};
pub(crate) use reset::{Permit, ResetOutcome, ValidatedResets};
pub(crate) use session::{Discovered, Interrupt, Progress, Reach, Session, SessionOptions};
pub(crate) use sweep_request::{BackgroundRounds, SweepRequest};
pub(crate) use sweeper::Sweeper;
