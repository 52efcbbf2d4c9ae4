//! `state.db`, the SQLite file that keeps what is remembered of the fabrics between runs.

mod accounts;
mod cables;
mod columns;
mod events;
mod file;
mod format;
mod pasts;
mod records;

pub(crate) use cables::read_cable_log;
pub(super) use events::MAX_EVENTS;
pub(crate) use events::read_events;
pub(crate) use file::Boot;
pub(super) use file::{Database, Tampering, read_copy};
pub(super) use format::DATABASE_FILE;
