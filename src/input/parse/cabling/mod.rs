//! A cabling plan, as a spreadsheet saves it.
//!
//! Each row is a link: node, port, peer, peer port, and perhaps width and speed. A header may put
//! the columns in another order, and a banner may come before it.

mod columns;
mod link;
mod sheet;

pub(crate) use link::{PlannedEnd, PlannedLink};
pub(crate) use sheet::parse_cabling;
