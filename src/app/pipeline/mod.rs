//! One fabric from end to end: observe, remember, judge, and then reset.
//!
//! One-shot commands (`subnets`) and the daemon both drive a `Pipeline` for each fabric.

mod connection;
mod context;
mod drainer;

mod jobs;
mod judge;
mod local_ports;
mod naming;
mod resetter;
mod roster;
mod sight;
mod steps;
mod subnets;
mod tables;
#[cfg(test)]
mod tests;

pub(crate) use connection::Connection;
pub(crate) use context::{Context, Mode};
pub(crate) use drainer::{Drainer, Drains, Outlook};
pub(crate) use jobs::Jobs;
pub(crate) use roster::{Roster, SweptFabric, is_shown_by_another, skip_reason};
pub(crate) use sight::{Sight, has_silent_peer, is_alone};
pub(crate) use steps::{CheckedSubnet, EVERY_PORT, Pipeline};
pub(crate) use subnets::{Subnets, Swept, open_subnets};
pub(crate) use tables::{Look, Tables};
