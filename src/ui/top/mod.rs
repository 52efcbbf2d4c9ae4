//! `ibmon top`: the live view in a terminal. It shows the same views as the web page.

mod draw;
mod event_loop;
mod header;
mod link;
mod list;
mod screen;
mod source;
mod table;
mod words;

pub(crate) use event_loop::run;
pub(crate) use source::Source;
