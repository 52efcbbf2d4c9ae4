//! Prometheus's text format, streamed.

mod encoder;
mod exporter;
mod health;
mod native;
mod node_exporter;

use std::io::{self, Write};

use encoder::Encoder;
pub(crate) use health::WriterCounts;
pub(crate) use node_exporter::write_ports;
use serde::Deserialize;

use super::Snapshot;
use crate::model::{Counter, CounterGroup, Fabric, Gap, GapKind, PortReading};

pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub(crate) enum PrometheusSchema {
    Native,
    InfinibandExporter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MetricGroup {
    Traffic,
    Cast,
    Errors,
    Wait,
    Link,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PrometheusOptions {
    pub schema: PrometheusSchema,
    pub leave_out: Vec<MetricGroup>,
    pub name_labels: bool,
}

impl Default for PrometheusOptions {
    fn default() -> Self {
        Self {
            schema: PrometheusSchema::Native,
            leave_out: Vec::new(),
            name_labels: true,
        }
    }
}

impl PrometheusOptions {
    fn counters(&self) -> impl Iterator<Item = Counter> + Clone {
        Counter::ALL.iter().copied().filter(|counter| {
            !self.leave_out.contains(&match counter.spec().group {
                CounterGroup::Traffic => MetricGroup::Traffic,
                CounterGroup::Cast => MetricGroup::Cast,
                CounterGroup::Errors => MetricGroup::Errors,
                CounterGroup::Wait => MetricGroup::Wait,
            })
        })
    }

    fn has_links(&self) -> bool {
        !self.leave_out.contains(&MetricGroup::Link)
    }
}

/// `writers` is `None` for a file that is written once, in which an age would never grow.
pub(crate) fn write(
    snapshot: &Snapshot,
    options: &PrometheusOptions,
    writers: Option<&[WriterCounts]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut encoder = Encoder::new(out);
    health::write(snapshot, writers, &mut encoder)?;
    match options.schema {
        PrometheusSchema::Native => native::write(snapshot, options, &mut encoder)?,
        PrometheusSchema::InfinibandExporter => {
            exporter::write(snapshot, options, writers.is_none(), &mut encoder)?
        }
    }
    encoder.finish()
}

/// A port with its rendered labels, which every series of it repeats.
struct Labelled<'a> {
    fabric: &'a Fabric,
    entry: PortReading<'a>,
    labels: String,
}

fn write_counters(
    prefix: &str,
    ports: &[Labelled],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    for counter in options.counters() {
        let spec = counter.spec();
        let samples = ports.iter().filter_map(|port| {
            let count = port.entry.reading?.totals_or_counters().get(counter)?;
            Some((
                &port.labels,
                u128::from(count) * u128::from(counter.scale()),
            ))
        });
        encoder.counter(
            &format!("{prefix}_{}", spec.metric),
            &format!("{} ({})", spec.meaning, spec.name),
            samples,
        )?;
    }
    Ok(())
}

fn counters_gap<'a>(fabric: &'a Fabric, entry: &PortReading) -> Option<&'a Gap> {
    let key = (entry.node.guid, Some(entry.port.number), GapKind::Counters);
    let index = fabric
        .gaps
        .binary_search_by_key(&key, |gap| (gap.guid, gap.port, gap.what));
    index.ok().map(|index| &fabric.gaps[index])
}

/// What discovery said of a port that has since fallen silent may no longer be true.
fn is_stale(fabric: &Fabric, entry: &PortReading) -> bool {
    entry.port.is_active() && entry.reading.is_none() && counters_gap(fabric, entry).is_some()
}
