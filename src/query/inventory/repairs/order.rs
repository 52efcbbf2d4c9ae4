//! Putting tasks in an order in which each can be done: a port is emptied before it is filled.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tasks::{Task, Work};
use crate::model::{PortId, Repair};

/// The order stays, but for the tasks that an earlier one must wait for. Moves that wait for each
/// other in a circle become swaps.
pub(super) fn in_workable_order(tasks: Vec<Task<'_>>) -> Vec<Task<'_>> {
    let mut freed_by = FxHashMap::<PortId, usize>::default();
    for (index, task) in tasks.iter().enumerate() {
        freed_by.extend(task.work.frees().into_iter().map(|port| (port, index)));
    }
    let mut is_placed = vec![false; tasks.len()];
    let mut ordered = Vec::new();
    for first in 0..tasks.len() {
        // A connection waits for two ports, and nothing waits for a connection.
        let blockers = tasks[first].work.fills().into_iter();
        let blockers = blockers.filter_map(|port| freed_by.get(&port).copied());
        for start in blockers.chain([first]).collect_vec() {
            let chain = Chain::from(start, &tasks, &freed_by, &is_placed);
            chain
                .members
                .iter()
                .for_each(|&index| is_placed[index] = true);
            let members: Vec<&Task> = chain.members.iter().map(|&index| &tasks[index]).collect();
            if chain.is_circle {
                ordered.extend(as_swaps(&members));
            } else {
                ordered.extend(members.into_iter().rev().cloned());
            }
        }
    }
    ordered
}

/// Tasks that are yet to be placed, each of which waits for the next.
struct Chain {
    members: Vec<usize>,
    /// The last waits for the first.
    is_circle: bool,
}

impl Chain {
    fn from(
        start: usize,
        tasks: &[Task],
        freed_by: &FxHashMap<PortId, usize>,
        is_placed: &[bool],
    ) -> Self {
        let mut members = Vec::new();
        let mut seen = FxHashSet::default();
        let mut next = Some(start);
        while let Some(index) = next.filter(|&it| !is_placed[it] && seen.insert(it)) {
            members.push(index);
            let mut ports = tasks[index].work.fills().into_iter();
            next = ports.find_map(|port| freed_by.get(&port).copied());
        }
        let is_circle = members.len() > 1 && next == Some(start);
        Self { members, is_circle }
    }
}

/// Each swap puts one cable right, and brings the next to the port where the first one was. The
/// last puts two right.
fn as_swaps<'a>(circle: &[&Task<'a>]) -> Vec<Task<'a>> {
    let first = circle[0].work.places()[0];
    let swap_for = |task: &&Task<'a>| Task {
        finding: task.finding,
        work: Work::Recable(Repair::Swap {
            first: first.clone(),
            second: task.work.places()[1].clone(),
        }),
    };
    circle[..circle.len() - 1].iter().map(swap_for).collect()
}
