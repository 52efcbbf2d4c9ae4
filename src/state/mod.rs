//! What outlives a sweep: totals, names and last peers, kept in the state directory.

mod database;
mod events;
pub(crate) mod history;
mod links;
mod lock;
mod memory;
mod state;
#[cfg(test)]
mod tests;

pub(crate) use database::Boot;
pub(crate) use events::read_events;
pub(crate) use lock::{Lock, LockError};
pub(crate) use state::State;
