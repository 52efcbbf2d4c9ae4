//! Deciding which nodes to drain and which to give back, from the verdicts and the scheduler's
//! answer. It does no I/O and reads no clock.

mod nodes;
mod round;

pub(crate) use round::{Action, DrainPolicy, Step, decide};
