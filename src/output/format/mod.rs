//! One module for each output format. Each writes to a stream, and holds no more than it must.

pub(crate) mod csv;
pub(crate) mod forcegraph;
pub(crate) mod ibnetdiscover;
pub(crate) mod influx;
pub(crate) mod json;
pub(crate) mod ldms;
pub(crate) mod map;
pub(crate) mod prometheus;
pub(crate) mod slurm;
mod snapshot;
mod spelling;
pub(crate) mod table;
mod time;
pub(crate) mod work_sheet;
pub(crate) mod work_words;

pub(crate) use influx::InfluxSchema;
pub(crate) use prometheus::{PrometheusOptions, PrometheusSchema};
pub(crate) use snapshot::{Snapshot, by_node, host_name};
pub(crate) use time::{Time, since_1970};
