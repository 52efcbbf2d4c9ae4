//! What ibmon needs of a scheduler.

use anyhow::Result;

use crate::{judge::drain::Action, model::SchedulerNode};

pub(crate) trait Scheduler: Send {
    fn nodes(&mut self) -> Result<Vec<SchedulerNode>>;

    /// It reads the node again first, and leaves it alone unless `Step::fits` it still.
    fn carry_out(&mut self, action: &Action) -> Result<Outcome>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Done,
    /// Someone else has changed the node meanwhile.
    Overtaken,
}
