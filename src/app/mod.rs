//! The program: its config, the pipeline that joins the layers, the daemon and the subcommands.

mod cli;
pub(crate) mod config;
mod daemon;
pub(crate) mod library;
pub(crate) mod pipeline;
mod report;
#[cfg(any(test, feature = "benchmarks"))]
pub(crate) mod testing;
