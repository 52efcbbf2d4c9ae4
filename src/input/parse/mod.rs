//! The text formats that users hand to ibmon. Nothing here reads a file.

mod cabling;
mod cells;
mod m_keys;
mod name_map;
mod problem;
mod saved;
mod text;
mod thresholds;

pub(crate) use cabling::{PlannedEnd, PlannedLink, is_workbook, parse_cabling, parse_workbook};
pub(super) use cells::{SEPARATORS, split_cells};
pub(crate) use m_keys::{OpenSmPort, parse_m_key, parse_neighbor_guids, parse_port_keys};
pub(crate) use name_map::NameMap;
pub(crate) use problem::{Parsed, Problem, warn_of};
pub(crate) use saved::{Dialect, Saved, load_saved, parse_saved};
pub(crate) use text::{c_integer, uncommented_lines};
pub(crate) use thresholds::parse_thresholds;
