//! Prometheus's text format, streamed.
//!
//! ibmon's own `health` comes first. The fabrics follow in one of two schemas: `native`, which is
//! where a new metric goes, or that of infiniband_exporter in `exporter`.

mod encoder;
mod exporter;
mod health;
mod jobs;
mod labels;
mod native;
mod node_exporter;
mod options;
mod physical;
mod ports;

use std::{
    collections::BTreeSet,
    io::{self, Write},
};

use encoder::Encoder;
use exporter::RunMode;
pub(crate) use health::{JudgedFabric, WriterCounts};
pub(crate) use node_exporter::write_ports;
pub(crate) use options::{PrometheusOptions, PrometheusSchema};

use super::Snapshot;
use crate::model::{End, Fabric, JobTable, PortId};

pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// For a command that sweeps once. It has no findings, and leaves out what would never change in
/// a file, such as the sweep's age.
pub(crate) fn write_once(
    snapshot: &Snapshot,
    options: &PrometheusOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut encoder = Encoder::new(out);
    health::write_last_sweep(&snapshot.fabrics, &mut encoder)?;
    // node_exporter refuses a textfile with timestamps.
    let options = PrometheusOptions {
        timestamps: false,
        ..options.clone()
    };
    write_schema(
        &snapshot.fabrics,
        &options,
        RunMode::Once,
        &BTreeSet::new(),
        &mut encoder,
    )?;
    encoder.finish()
}

/// For the daemon's `/metrics`.
pub(crate) fn write_scrape(
    judged: &[JudgedFabric],
    writers: &[WriterCounts],
    jobs: Option<&JobTable>,
    options: &PrometheusOptions,
    out: &mut dyn Write,
) -> io::Result<()> {
    let fabrics: Vec<&Fabric> = judged.iter().map(|judged| judged.fabric).collect();
    let mut encoder = Encoder::new(out);
    health::write_last_sweep(&fabrics, &mut encoder)?;
    health::write_findings(judged, &mut encoder)?;
    health::write_daemon(&fabrics, &mut encoder)?;
    health::write_writers(writers, &mut encoder)?;
    if let Some(table) = jobs {
        jobs::write(table, &fabrics, &mut encoder)?;
    }
    let findings = judged.iter().flat_map(|judged| &judged.verdict.findings);
    let on_cables = findings
        .filter(|finding| finding.is_on_cable())
        .flat_map(|finding| &finding.ends);
    let with_findings = on_cables.filter_map(End::port_id).collect();
    write_schema(
        &fabrics,
        options,
        RunMode::Daemon,
        &with_findings,
        &mut encoder,
    )?;
    encoder.finish()
}

fn write_schema(
    fabrics: &[&Fabric],
    options: &PrometheusOptions,
    mode: RunMode,
    with_findings: &BTreeSet<PortId>,
    encoder: &mut Encoder,
) -> io::Result<()> {
    match options.schema {
        PrometheusSchema::Native => native::write(fabrics, options, with_findings, encoder),
        PrometheusSchema::InfinibandExporter => exporter::write(fabrics, options, mode, encoder),
    }
}
