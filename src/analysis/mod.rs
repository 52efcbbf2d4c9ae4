//! Questions about a fabric that need no I/O.

mod chassis;
mod choose;
mod diff;
mod graph;
mod names;
mod siblings;
mod structure;
#[cfg(test)]
mod tests;
mod tiers;

pub(crate) use choose::choose_ports;
pub(crate) use diff::{Change, diff, diff_with_plan};
pub(crate) use graph::Graph;
pub(crate) use names::{factory_named_hosts, lint_names, propose_names};
pub(crate) use siblings::slow_links;
pub(crate) use structure::{Structure, tier_name};
