//! Where the daemon's snapshots go. Each writer has a thread, so none can delay a sweep or another.
//!
//! The sweeps publish to the channel in `latest`. For each [`Writer`], a thread in `runner` reads
//! that channel and hands over what is new.

mod archive;
mod files;
mod forcegraph;
mod health;
mod history;
mod influx;
mod interface;
mod latest;
mod latest_json;
mod runner;

pub(crate) use archive::{ArchiveOptions, ArchiveWriter};
pub(crate) use forcegraph::ForcegraphWriter;
pub(crate) use health::{FailureKind, WriterHealth};
pub(crate) use history::HistoryWriter;
pub(crate) use influx::{Buffer, InfluxConfig, InfluxWriter};
pub use interface::{WriteResult, Writer};
pub(crate) use latest::{Latest, LatestReader, Published, Publisher, Staleness, verdict_of};
pub(crate) use latest_json::LatestJsonWriter;
pub(crate) use runner::{Delivery, RunningWriter};
