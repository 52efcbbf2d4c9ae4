//! Reads ibmon's own JSON, whose keys `model::snapshot` defines.

mod fabric;
mod file;

pub(super) use file::{is_start, parse};
