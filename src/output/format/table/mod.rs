//! Tables for people, one module for each. `columns`, `colour`, `order` and `units` serve them all.

mod colour;
mod columns;
mod counters;
mod details;
mod events;
mod findings;
mod hosts;
mod inventory;
mod jobs;
mod links;
mod managers;
mod order;
mod physical;
mod ports;
mod repairs;
mod route;
mod routes;
mod serials;
mod summary;
mod units;

pub(crate) use colour::Colour;
pub(crate) use columns::{Column, align_columns};
pub(crate) use counters::write_counters;
pub(crate) use details::write_details;
pub(crate) use events::{write_event_lines, write_events, write_ranking};
pub(crate) use findings::{InfoFindings, write_findings, write_local_findings};
pub(crate) use hosts::write_hosts;
pub(crate) use inventory::write_rows;
pub(crate) use jobs::write_job_report;
pub(crate) use links::write_links;
pub(crate) use managers::write_managers;
pub(crate) use ports::write_ports;
pub(crate) use route::write_route;
pub(crate) use routes::{write_crossing, write_routes};
pub(crate) use summary::write_gaps;
pub(crate) use units::{bit_rate, percent, scaled};
