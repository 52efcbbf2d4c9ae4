//! Questions about a fabric that need no I/O.

mod chassis;
pub(crate) mod check;
mod choose;
mod diff;
mod graph;
mod names;
pub(crate) mod plan;
mod siblings;
mod structure;
#[cfg(test)]
mod tests;
mod tiers;

pub(crate) use choose::{choose_ports, nearest_names};
pub(crate) use diff::{Baseline, ChangeKind};
#[cfg(test)]
pub(crate) use diff::{diff, diff_with_plan};
pub(crate) use graph::Graph;
pub(crate) use names::{factory_named_hosts, lint_names, propose_names};
pub(crate) use siblings::{is_sizeable, slow_links};
pub(crate) use structure::{Structure, tier_name};
