//! Remembering: the second step of a sweep, and everything else that outlives one.
//!
//! A fabric's `Recorder` takes what was `Observed`, adds totals, rates and the `Past` from memory,
//! stores it, and returns a `Recorded`. The recorders of one process share a `State`, which keeps
//! its `Memory` in the SQLite file of the state directory. `history` keeps the charts' points.

mod announced;
mod care;
mod chronicler;
mod clock;
mod database;
mod directory;
pub(crate) mod drain_record;
mod entry;
mod fall_log;
mod falls;
mod grouping;
pub(crate) mod history;
mod instructions;
pub(crate) mod jobs;
mod json_file;
mod known;
mod last_sweep;
mod ledger;
#[cfg(test)]
mod ledger_tests;
mod links;
mod local_counters;
mod local_ports;
mod lock;
mod log;
mod managers;
mod memory;
mod missing;
mod modules;
mod news;
mod nodes;
pub(crate) mod outbox;
mod recorder;
mod replacements;
pub(crate) mod silences;
mod store;
#[cfg(test)]
mod tests;
mod timeline;
mod violations;

pub(crate) use announced::{Announcements, News};
pub(crate) use database::{
    Boot, CablingCache, EventCursor, EventScan, read_alterations, read_cable_lives, read_events,
    read_known_fabrics, read_last_known, read_link_errors, read_sampled_ports, read_tenures,
    scan_events,
};
pub(crate) use directory::{has_database, is_in_use, read_chronicle};
pub(crate) use instructions::change_silences;
pub(crate) use local_counters::{Interval, LocalCounters, SinceLastCheck};
pub(crate) use local_ports::PortReport;
pub(crate) use lock::{Lock, LockError};
pub(crate) use log::{Fault, FaultLog, log_events};
pub(crate) use recorder::{FabricName, Recorded, Recorder, ResetPermit, Share, Viewpoint};
pub(crate) use store::State;
pub(crate) use timeline::Watch;
