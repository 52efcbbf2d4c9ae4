//! What is wrong: from one sweep's result to a verdict. Nothing here does I/O or reads a clock.
//!
//! `Checker::judge` is the way in. It gathers the `Evidence` from the fabric and its `Past`, and the
//! `rules` find faults in that. Then come four stages. Only the first ends a fault:
//!
//! 1. `tracking` follows each fault from sweep to sweep, so that none flickers or closes unseen.
//! 2. `silences` marks those that the operator knows of.
//! 3. `inhibition` puts each symptom under the fault that explains it.
//! 4. `grouping` makes one finding of those with one cause, and `impact` says whom it touches.
//!
//! `fitness` keeps what the findings have shown of each host, and `drain` decides what to tell its
//! scheduler. `coverage` says how much was seen. `burn_in`, `routes` and `local` judge other evidence.

mod basis;
mod bit_errors;
mod burn_in;
mod cable_notes;
mod checker;
mod coverage;
mod draft;
pub(crate) mod drain;
mod evidence;
mod fault;
mod fitness;
mod grouping;
mod impact;
mod implied_past;
mod inhibition;
pub(crate) mod local;
mod named;
mod outage;
mod periods;
pub(crate) mod routes;
mod rules;
mod settings;
mod shards;
mod siblings;
mod silences;
mod slow_by_design;
#[cfg(test)]
mod tests;
mod tracking;
mod work_site;

pub(crate) use burn_in::{BurnIn, burn_in};
pub(crate) use checker::{Checker, Judgement};
pub(crate) use settings::{Input, PhyLimits, Settings};
pub(crate) use siblings::slow_link_groups;
