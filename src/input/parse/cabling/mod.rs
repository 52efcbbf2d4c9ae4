//! A cabling plan, as a spreadsheet saves it.
//!
//! Each row is a link: node, port, peer, peer port, and perhaps width and speed. Headings may put
//! the columns in any order and among others, and a title may come before them.

mod columns;
mod heading;
mod link;
mod port_label;
mod sheet;
#[cfg(test)]
mod tests;
mod workbook;

pub(crate) use link::{PlannedEnd, PlannedLink};
pub(super) use port_label::port_labelled;
pub(crate) use sheet::parse_cabling;
pub(crate) use workbook::{is_workbook, parse_workbook};
