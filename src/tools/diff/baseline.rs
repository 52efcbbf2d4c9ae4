//! How the cabling was, or should be, and which part of that is about which fabric.

use std::sync::Arc;

use super::{
    change::Change,
    fabrics::diff,
    plan::{diff_with_plan, rows_about},
    plan_notes::notes_on,
    planes::{folded, folded_rows},
};
use crate::{
    input::parse::{PlannedLink, Problem},
    model::{Fabric, PlanNotes},
};

/// What fabrics are compared with.
pub(crate) enum Baseline {
    /// An earlier look at them.
    Fabrics(Vec<Fabric>),
    /// A cabling plan.
    Plan(Vec<PlannedLink>),
}

impl Baseline {
    /// Compares everything. `new` is every fabric that there is now.
    pub fn compare(&self, new: &[&Fabric]) -> Result<Vec<Change>, Problem> {
        match self {
            Self::Plan(plan) => diff_with_plan(plan, new),
            Self::Fabrics(old) => Ok(diff_each(old, new)),
        }
    }

    /// `None` unless it is a plan.
    pub fn notes_on(&self, fabric: &Fabric) -> Option<PlanNotes> {
        match self {
            Self::Plan(plan) => Some(notes_on(plan, fabric)),
            Self::Fabrics(_) => None,
        }
    }

    /// Leaves out what is about other fabrics. It is an error if nothing is about this one.
    pub fn compare_one(&self, new: &Fabric) -> Result<Vec<Change>, String> {
        const UNRELATED: &str = "the expected file names no switch of this fabric";
        match self {
            Self::Plan(plan) => {
                let rows = rows_about(&folded_rows(plan, new), &folded(new).topology);
                if rows.is_empty() {
                    return Err(UNRELATED.to_owned());
                }
                diff_with_plan(&rows, &[new]).map_err(|problem| problem.to_string())
            }
            Self::Fabrics(old) => match old.iter().max_by_key(|old| Likeness::of(old, new)) {
                Some(old) if Likeness::of(old, new).is_any() => Ok(diff(old, new)),
                _ => Err(UNRELATED.to_owned()),
            },
        }
    }
}

/// Compares each old fabric with the new one that is most like it.
fn diff_each(old: &[Fabric], new: &[&Fabric]) -> Vec<Change> {
    // With one on each side, the user means them to be compared however little they share.
    let is_only_pair = old.len() == 1 && new.len() == 1;
    let mut changes = Vec::new();
    for before in old {
        match new.iter().max_by_key(|after| Likeness::of(before, after)) {
            Some(after) if is_only_pair || Likeness::of(before, after).is_any() => {
                changes.extend(diff(before, after));
            }
            _ => {
                let gone = Fabric::new(before.name.clone(), Arc::default());
                changes.extend(diff(before, &gone));
            }
        }
    }
    changes
}

/// How sure it is that two looks are at one fabric. The weightiest evidence comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    shared_switches: usize,
    has_same_name: bool,
    /// A fabric of which nothing could be read may be any.
    is_unreachable: bool,
}

impl Likeness {
    fn of(old: &Fabric, new: &Fabric) -> Self {
        let old_switches = old.topology.nodes().iter().filter(|node| node.is_switch());
        let shared = old_switches.filter(|switch| new.topology.node(switch.guid).is_some());
        Self {
            shared_switches: shared.count(),
            has_same_name: new.name == old.name,
            is_unreachable: new.is_unreachable(),
        }
    }

    fn is_any(&self) -> bool {
        self.shared_switches > 0 || self.has_same_name || self.is_unreachable
    }
}
