//! A scheduler in memory. It does whatever it is told, so that a wrong decision shows.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Result, ensure};
use parking_lot::{Mutex, MutexGuard};

use crate::{
    judge::drain::{Action, Step},
    model::{Mark, SchedulerNode, Standing},
    output::drain::{Outcome, Scheduler},
};

/// Its clones are one scheduler, as several monitors see it.
#[derive(Clone, Default)]
pub(crate) struct MemoryScheduler(Arc<Mutex<Queue>>);

#[derive(Default)]
pub(crate) struct Queue {
    pub nodes: BTreeMap<String, SchedulerNode>,
    pub is_down: bool,
    /// It refuses to change these nodes.
    pub protected: Vec<String>,
    pub changes: Vec<NodeChange>,
}

#[derive(Debug)]
pub(crate) struct NodeChange {
    pub node: String,
    pub before: Standing,
    pub is_drain: bool,
}

impl MemoryScheduler {
    pub fn of(names: impl IntoIterator<Item = String>) -> Self {
        let scheduler = Self::default();
        for name in names {
            scheduler.set(&name, Standing::InService);
        }
        scheduler
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock()
    }

    /// As an operator would.
    pub fn set(&self, name: &str, standing: Standing) {
        let node = SchedulerNode {
            name: name.to_owned(),
            standing,
            is_off: false,
        };
        self.queue().nodes.insert(name.to_owned(), node);
    }

    pub fn held(&self) -> Vec<String> {
        let queue = self.queue();
        let nodes = queue.nodes.values();
        let marked = nodes.filter(|it| matches!(it.standing, Standing::Marked { .. }));
        marked.map(|node| node.name.clone()).collect()
    }
}

impl Scheduler for MemoryScheduler {
    fn nodes(&mut self) -> Result<Vec<SchedulerNode>> {
        let queue = self.queue();
        ensure!(!queue.is_down, "the scheduler is down");
        Ok(queue.nodes.values().cloned().collect())
    }

    fn carry_out(&mut self, Action { node, step }: &Action) -> Result<Outcome> {
        let mut queue = self.queue();
        ensure!(!queue.protected.contains(node), "permission denied");
        let standing = match step {
            // Only the words reach another monitor.
            Step::Drain { mark, .. } | Step::Reword(mark) => Standing::Marked {
                mark: Mark::parse(&mark.to_string()),
                since: None,
            },
            Step::EraseWords
                if matches!(queue.nodes[node].standing, Standing::TakenOver { .. }) =>
            {
                Standing::TakenByOther
            }
            Step::Return { .. } | Step::EraseWords => Standing::InService,
        };
        let known = queue.nodes.get_mut(node).expect("a node of this scheduler");
        let change = NodeChange {
            node: node.clone(),
            before: std::mem::replace(&mut known.standing, standing),
            is_drain: matches!(step, Step::Drain { .. }),
        };
        queue.changes.push(change);
        Ok(Outcome::Done)
    }
}
