//! One file for each output format. Each writes to a stream, and holds no more than it must.

pub(crate) mod csv;
pub(crate) mod forcegraph;
pub(crate) mod ibnetdiscover;
pub(crate) mod influx;
pub(crate) mod json;
pub(crate) mod ldms;
pub(crate) mod map;
pub(crate) mod prometheus;
pub(crate) mod slurm;
pub(crate) mod table;

use std::time::SystemTime;

pub(crate) use influx::InfluxSchema;
pub(crate) use prometheus::{PrometheusOptions, PrometheusSchema};

use crate::model::{Fabric, PortReading, printable};

/// The fabrics that one host sees.
#[derive(Debug, Clone)]
pub(crate) struct Snapshot<'a> {
    pub host: &'a str,
    pub fabrics: Vec<&'a Fabric>,
}

impl<'a> Snapshot<'a> {
    pub fn new(host: &'a str, fabrics: impl IntoIterator<Item = &'a Fabric>) -> Self {
        Self {
            host,
            fabrics: fabrics.into_iter().collect(),
        }
    }
}

pub(crate) fn host_name() -> String {
    printable(&rustix::system::uname().nodename().to_string_lossy())
}

/// RFC 3339 in UTC, to the millisecond.
struct Time(SystemTime);

impl std::fmt::Display for Time {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:.3}",
            jiff::Timestamp::try_from(self.0).unwrap_or_default()
        )
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn since_1970(time: SystemTime) -> std::time::Duration {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
}

/// The fabric's ports, node by node.
fn by_node(fabric: &Fabric) -> impl Iterator<Item = Vec<PortReading<'_>>> + Clone {
    let mut ports = fabric.ports().peekable();
    std::iter::from_fn(move || {
        let mut group = vec![ports.next()?];
        while let Some(entry) = ports.next_if(|entry| entry.node.guid == group[0].node.guid) {
            group.push(entry);
        }
        Some(group)
    })
}
