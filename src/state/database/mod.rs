//! `state.db`, the SQLite file that keeps what is remembered of the fabrics between runs.

mod accounts;
mod alterations;
mod cables;
mod cabling;
mod chronicle;
mod columns;
mod entries;
mod event_cursor;
mod events;
mod falls;
mod file;
mod format;
mod last_known;
mod pasts;
mod records;
mod stays;
mod v5;

pub(crate) use alterations::read_alterations;
pub(crate) use cables::{read_link_errors, read_sampled_ports};
pub(crate) use cabling::{CablingCache, read_known_fabrics};
pub(super) use chronicle::read_chronicle;
pub(crate) use event_cursor::EventCursor;
pub(super) use events::MAX_EVENTS;
pub(crate) use events::{EventScan, read_events, scan_events};
pub(crate) use file::Boot;
pub(super) use file::{Database, Tampering, read_copy};
pub(super) use format::DATABASE_FILE;
pub(crate) use last_known::read_last_known;
pub(crate) use stays::{read_cable_lives, read_tenures};
