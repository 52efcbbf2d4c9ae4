//! What people look at live: the web page with the HTTP API, and `ibmon top`.

pub(crate) mod top;
pub(crate) mod view;
pub(crate) mod web;
