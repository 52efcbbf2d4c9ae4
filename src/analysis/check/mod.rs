//! Judging a fabric: from one sweep's result to a verdict and events. Nothing here does I/O.
//!
//! `Checker::judge` is the way in. It adds the sweep to the recent errors (`recent`), follows the
//! master subnet manager (`master`), and gathers the `Evidence`. The `rules` turn that into
//! findings, `hysteresis` keeps those from flickering, and `coverage` says how much was seen.

mod checker;
mod coverage;
mod draft;
mod evidence;
mod hysteresis;
mod master;
mod recent;
mod rules;
mod settings;
#[cfg(test)]
mod tests;

pub(crate) use checker::{Checker, Judgement};
pub(crate) use settings::{Settings, SilenceRule};
