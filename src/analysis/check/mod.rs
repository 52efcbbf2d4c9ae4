//! Judging a fabric: from one sweep's result to a verdict. Nothing here does I/O or reads a clock.
//!
//! `Checker::judge` is the way in. It gathers the `Evidence` from the fabric and its `Past`, and
//! the `rules` turn that into drafts. `causes` leaves one draft for each cause, `hysteresis` keeps
//! the findings from flickering, and `coverage` says how much was seen.

mod cable_notes;
mod causes;
mod checker;
#[cfg(test)]
mod counter_tests;
mod coverage;
mod draft;
mod evidence;
mod found;
mod hosts;
mod hysteresis;
mod implied_past;
mod outage;
#[cfg(test)]
mod past_tests;
mod periods;
mod phy_sight;
mod planned;
mod rules;
mod settings;
mod slow_together;
#[cfg(test)]
mod tests;
mod witness;

pub(crate) use checker::{Checker, Judgement};
pub(crate) use hysteresis::Memo;
pub(crate) use settings::{Input, PhyLimits, Settings, SilenceRule};
