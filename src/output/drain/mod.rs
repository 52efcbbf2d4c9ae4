//! Draining a scheduler's nodes and giving them back. No job is ever evicted or cancelled.

mod kubernetes;
mod scheduler;
mod slurm;

pub(crate) use kubernetes::KubernetesNodes;
pub(crate) use scheduler::{Outcome, Scheduler};
pub(crate) use slurm::SlurmNodes;
