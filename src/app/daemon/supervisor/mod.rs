//! Keeps one worker on each subnet while local ports come and go.

mod handle;
mod retries;
mod running;
mod scan;

pub(crate) use handle::SupervisorHandle;
