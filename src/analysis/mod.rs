//! Questions about a fabric that need no I/O.
//!
//! - What shape is it? `Structure`, built from `graph`, `tiers` and `chassis`.
//! - Which ports does the user mean? `choose`.
//! - What should its nodes be called? `names`.
//! - How is it meant to be cabled, to judge by its own regularity? `pattern`.
//! - Which links are slower than their like? `siblings`, and `slow_by_design`.
//! - What has changed, or differs from the cabling plan? `diff`.
//! - Which sampler host should read which ports? `plan`.
//! - What is wrong with it? `check`. Which of that touches some hosts? `scope`.
//! - Which jobs does a fault touch, and how do they fare? `jobs`.
//! - Are its forwarding tables sound, and whose routes cross a cable? `routes`.
//! - What has gone wrong with its cables since a baseline? `burn_in`.
//! - Are this host's own adapters fit for a job? `local`.
//! - What has happened to some hosts, and to which cables most? `event_log`.
//! - Which hosts, switches and cables has it? `inventory`.

mod bit_errors;
mod burn_in;
mod bystanders;
mod chassis;
pub(crate) mod check;
mod choose;
mod diff;
pub(crate) mod event_log;
mod graph;
pub(crate) mod inventory;
pub(crate) mod jobs;
pub(crate) mod local;
mod names;
mod pattern;
pub(crate) mod plan;
pub(crate) mod routes;
mod scope;
mod short_guid;
mod siblings;
mod slow_by_design;
mod structure;
mod switch_graph;
#[cfg(test)]
mod tests;
mod tiers;

pub(crate) use burn_in::{BurnIn, burn_in};
pub(crate) use choose::{
    Chosen, Directory, NamedTopology, SelectError, Selection, nearest_names, refuse_huge_list,
};
pub(crate) use diff::{Baseline, ChangeKind};
#[cfg(test)]
pub(crate) use diff::{diff, diff_with_plan};
pub(crate) use graph::Graph;
pub(crate) use names::{
    FactoryNamedHost, NameProposal, hosts_with_factory_names, lint_names, name_proposals,
};
pub(crate) use pattern::{Absences, Exception, Rails, find_exceptions};
pub(crate) use scope::{ports_in_scope, verdict_about};
pub(crate) use siblings::slow_link_groups;
pub(crate) use slow_by_design::SlowLinks;
pub(crate) use structure::{Structure, tier_name};
