//! Saved fabrics: ibmon's snapshots, and the text formats of other tools.
//!
//! `load` tells the formats apart by their content. Each text format has a parser that reports what
//! its lines say to the `Builder`, which makes the fabric. What a damaged file lacks becomes a gap.

mod builder;
mod contents;
mod db_csv;
mod dump;
mod link_info;
mod listing;
mod load;
mod mention;
mod omnipath;
mod snapshot;
mod subnet_list;
#[cfg(test)]
mod tests;

pub(crate) use contents::{Dialect, Saved};
pub(crate) use load::{load_saved, parse_saved};
