//! What changed between two looks at a fabric, or how a fabric differs from its cabling plan.
//!
//! The nodes of the two are matched first (`nodes`, `replacements`), and then the links between the
//! matched nodes (`links`). What lies behind a gap is unknown, not removed. A cabling plan is first
//! turned into the fabric that it asks for (`plan_names`, `planned`), and then compared likewise.

mod baseline;
mod change;
mod comparison;
mod fabrics;
mod links;
mod nodes;
mod physical;
mod places;
mod plan;
mod plan_names;
mod plan_notes;
mod planes;
mod planned;
mod replacements;

pub(crate) use baseline::Baseline;
pub(crate) use change::{Change, ChangeKind};
#[cfg(test)]
pub(crate) use {fabrics::diff, plan::diff_with_plan};
