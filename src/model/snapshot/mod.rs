//! The snapshot, ibmon's own JSON format, defined once.
//!
//! The writer serialises the `Saved*` records, the reader deserialises them, and
//! `schemas/snapshot.json` is generated from them, with their doc comments as its descriptions.
//! After changing one, run `UPDATE_SCHEMAS=1 cargo test --lib snapshot`.
//!
//! - What is unknown is left out: it is never 0 and never null.
//! - Later releases may add keys, widths, speeds and counters, which reading passes over.
//! - A record borrows from the `Fabric` when it is written, and owns its values when it is read.
//! - Text that is read comes from outside, so it is made printable on its way into the model.

mod counts;
mod fabric;
mod gap;
mod manager;
mod node;
mod past;
mod port;
mod rates;
#[cfg(test)]
mod schema;
mod words;

pub(crate) use counts::SavedCounts;
pub(crate) use fabric::{SCHEMA_VERSION, SavedFabric, SavedSnapshot};
pub(crate) use manager::SavedManager;
pub(crate) use node::SavedNode;
