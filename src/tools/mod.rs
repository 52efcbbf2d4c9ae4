//! What is made from a fabric. Nothing here does I/O.
//!
//! - What has changed, or differs from the cabling plan? `diff`.
//! - What should its nodes be called? `names`.
//! - Which sampler host should read which ports? `plan`.

mod diff;
mod names;
pub(crate) mod plan;

pub(crate) use diff::{Baseline, Change, ChangeKind};
#[cfg(test)]
pub(crate) use diff::{diff, diff_with_plan};
pub(crate) use names::{
    FactoryNamedHost, NameProposal, hosts_with_factory_names, lint_names, name_proposals,
};
