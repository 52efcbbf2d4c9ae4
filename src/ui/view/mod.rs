//! The views: the small JSON answers that the web page and `ibmon top` are made of.
//!
//! `Views::answer` is the way in. The daemon serves the views under `/ui/`, and a `top` that sweeps
//! by itself calls it directly. They are no stable interface; `web/page/types.js` has their types
//! as the page sees them.

mod audit;
mod cables;
mod details;
mod drawing;
mod events;
mod filter;
mod finding;
mod findings;
mod grid;
mod health;
mod host;
mod job;
mod link;
mod links;
mod lists;
mod log;
mod map;
mod measure;
mod node;
mod orders;
mod past;
mod period;
mod query;
mod record;
mod repairs;
mod row;
mod saved_list;
mod search;
mod status;
mod structure;
mod sweep;
mod target;
#[cfg(test)]
mod tests;
mod timeline;
mod views;
mod wiring;

pub(crate) use details::details;
pub(crate) use finding::FindingView;
pub(crate) use health::Health;
pub(crate) use link::{EndView, LinkView};
pub(crate) use links::Rows;
pub(crate) use lists::List;
pub(crate) use log::{EventList, LogQuery, Ranking};
pub(crate) use node::NodeView;
pub(crate) use past::Archive;
pub(crate) use query::{Query, Sort, ViewName};
pub(crate) use row::Row;
pub(crate) use status::{FabricStatus, Status, VerdictView};
pub(crate) use views::{Sources, Views};
