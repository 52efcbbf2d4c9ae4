//! What leaves ibmon: text formats, maps, and the daemon's writers.

pub(crate) mod drain;
pub(crate) mod format;
pub(crate) mod layout;
pub(crate) mod notify;
pub(crate) mod writer;
