//! The lists of hosts and of jobs. Their cells are made here, so the page and `top` show the same.

mod hosts;
mod jobs;
mod table;

pub(super) use hosts::{host_list, matching_hosts};
pub(super) use jobs::{job_list, matching_jobs};
pub(crate) use table::List;
