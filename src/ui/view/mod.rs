//! The views: the small JSON answers that the web page and `ibmon top` are made of.
//!
//! `Views::answer` is the way in. The daemon serves the views under `/ui/`, and a `top` that sweeps
//! by itself calls it directly. They are no stable interface; `web/page/api.js` has their types as
//! the page sees them.

mod cables;
mod details;
mod drawing;
mod events;
mod health;
mod links;
mod log;
mod lost;
mod map;
mod measure;
mod query;
mod row;
mod search;
mod status;
mod structure;
mod sweep;
#[cfg(test)]
mod tests;
mod views;
mod wiring;

pub(crate) use details::{EndView, LinkView, NodeView};
pub(crate) use events::EventView;
pub(crate) use health::Health;
pub(crate) use links::Rows;
pub(crate) use log::{LogAnswer, LogQuery};
pub(crate) use query::{Query, Sort, ViewName};
pub(crate) use row::Row;
pub(crate) use status::{FabricStatus, Status};
pub(crate) use views::Views;
