//! How the cabling was, or should be.

use super::{Change, diff, diff_with_plan};
use crate::{
    input::parse::{PlannedLink, Problem},
    model::{Fabric, Node},
};

pub(crate) enum Baseline {
    Fabrics(Vec<Fabric>),
    Plan(Vec<PlannedLink>),
}

/// How sure it is that the two are one fabric. The least is no likeness at all.
fn likeness(old: &Fabric, new: &Fabric) -> (usize, bool, bool) {
    let is_shared = |node: &&Node| node.is_switch() && new.topology.node(node.guid).is_some();
    (
        old.topology.nodes().iter().filter(is_shared).count(),
        new.name == old.name,
        new.is_unreachable(),
    )
}

impl Baseline {
    /// `new` is every fabric that there is now.
    pub fn compare(&self, new: &[&Fabric]) -> Result<Vec<Change>, Problem> {
        let old = match self {
            Self::Plan(plan) => return diff_with_plan(plan, new),
            Self::Fabrics(old) => old,
        };
        let changes = old.iter().flat_map(|before| {
            let best = new.iter().max_by_key(|after| likeness(before, after));
            let best = best.filter(|after| {
                likeness(before, after) != Default::default() || old.len() == 1 && new.len() == 1
            });
            diff(
                before,
                best.copied()
                    .unwrap_or(&Fabric::new(before.name.clone(), Default::default())),
            )
        });
        Ok(changes.collect())
    }

    /// Leaves out what is about other fabrics. It is an error if nothing is about this one.
    pub fn compare_one(&self, new: &Fabric) -> Result<Vec<Change>, String> {
        let changes = match self {
            Self::Plan(plan) => Some(super::plan::rows_about(plan, &new.topology))
                .filter(|rows| !rows.is_empty())
                .map(|rows| diff_with_plan(&rows, &[new])),
            Self::Fabrics(old) => old
                .iter()
                .max_by_key(|old| likeness(old, new))
                .filter(|old| likeness(old, new) != Default::default())
                .map(|old| Ok(diff(old, new))),
        };
        changes
            .ok_or("the expected file names no switch of this fabric")?
            .map_err(|problem| problem.to_string())
    }
}
