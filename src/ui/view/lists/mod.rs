//! The lists of hosts and of jobs. Their cells are made here, so the page and `top` show the same.

mod affected;
mod hosts;
mod jobs;
mod table;

pub(super) use affected::{affected_cables, affected_hosts};
pub(super) use hosts::{HostRow, matching_hosts};
pub(super) use jobs::{job_list, matching_jobs};
pub(crate) use table::List;
pub(super) use table::page_of;
