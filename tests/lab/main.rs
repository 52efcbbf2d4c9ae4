//! The built program against real parts: ibsim with OpenSM, the stock tools, and real servers.
//! `scripts/test` gets them.

mod audit;
mod check;
mod command_line;
mod daemon;
mod delivery;
mod devices;
mod drain;
mod guides;
mod harness;
mod host;
mod hostile;
mod http;
mod influxdb;
mod jobs;
mod kernel;
mod local;
mod machine_room;
mod maps;
mod monitors;
mod notify;
mod oracle;
mod packages;
mod page;
mod past;
mod physical;
mod plan;
mod prometheus;
mod questions;
mod routes;
mod saved;
mod schemas;
mod stored;
mod stories;
mod top;
mod totals;
mod trace;

use hostile::{HOSTILE_NAMES, hostile_sim};
