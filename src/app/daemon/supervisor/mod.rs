//! Keeps one worker on each subnet while local ports come and go.

mod handle;
mod losses;
mod retries;
mod running;
mod scan;
#[cfg(test)]
mod tests;

pub(crate) use handle::SupervisorHandle;
