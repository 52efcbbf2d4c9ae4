//! The metrics of a fabric, under the names and labels of treydock/infiniband_exporter.
//!
//! That exporter has three collectors, each of which reports how its work went: `ibnetdiscover`,
//! `switch` and `hca`. ibmon's discovery stands in for the first, and its sweep for the others.

use std::{io, time::Duration};

use super::{
    encoder::{Encoder, Kind},
    labels::{Labelled, Labels},
    options::{MetricGroup, PrometheusOptions},
    physical,
    ports::{FabricPort, write_counters},
};
use crate::{
    model::{Fabric, Gap, GapKind, Guid, Node, NodeKind, Port, Speed},
    output::format::{since_1970, spelling::kind_abbreviation},
};

const BYTES_PER_MEGABIT: f64 = 125_000.0;

/// Whether ibmon sweeps once or keeps running. The exporter's metrics tell the two apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RunMode {
    Once,
    Daemon,
}

impl RunMode {
    /// The value of the `collector` label.
    fn collector_label(self, collector: impl std::fmt::Display) -> String {
        match self {
            Self::Once => format!("{collector}-runonce"),
            Self::Daemon => collector.to_string(),
        }
    }
}

/// It prints as the name of its collector, which is also a part of its metrics' names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum DeviceKind {
    Switch,
    Hca,
}

impl DeviceKind {
    fn node_kind(self) -> NodeKind {
        match self {
            Self::Switch => NodeKind::Switch,
            Self::Hca => NodeKind::Ca,
        }
    }
}

/// How one collector's work went.
struct CollectorReport {
    duration: Duration,
    errors: usize,
    timeouts: usize,
}

/// How reading one device went.
struct DeviceReport {
    /// From the start of the sweep to its last answer, if it gave any.
    duration: Option<Duration>,
    has_error: bool,
    has_timeout: bool,
}

pub(super) fn write(
    fabrics: &[&Fabric],
    options: &PrometheusOptions,
    mode: RunMode,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let mut collectors = vec![Labelled {
        labels: Labels::new().plain("collector", mode.collector_label("ibnetdiscover")),
        item: discovery_report(fabrics),
    }];

    for kind in [DeviceKind::Switch, DeviceKind::Hca] {
        let collector = mode.collector_label(kind);
        let mut ports = labelled_ports(fabrics, kind);
        write_device_info(kind, &ports, encoder)?;

        let devices = device_reports(&ports, &collector);
        write_device_reports(kind, &devices, encoder)?;
        collectors.push(Labelled {
            labels: Labels::new().plain("collector", &collector),
            item: sweep_report(fabrics, &devices),
        });

        ports.retain(|port| !port.item.is_stale());
        if options.includes(MetricGroup::Link) {
            write_uplinks(kind, &ports, encoder)?;
            write_rates(kind, &ports, encoder)?;
        }
        write_counters(&format!("infiniband_{kind}_port"), &ports, options, encoder)?;
    }

    physical::write_ibswinfo(fabrics, encoder)?;
    write_collector_reports(&collectors, encoder)?;
    if mode == RunMode::Once {
        write_last_execution(fabrics, &collectors, encoder)?;
    }
    Ok(())
}

/// To the exporter, each port of an adapter is a device, which it knows by the port's GUID.
fn device_guid(node: &Node, port: &Port) -> Guid {
    if node.is_switch() {
        node.guid
    } else {
        port.guid.unwrap_or(node.guid)
    }
}

fn device_labels(entry: &FabricPort) -> Labels {
    Labels::new().plain("guid", device_guid(entry.node, entry.port))
}

/// The ports that are up on devices of one kind, by device.
fn labelled_ports<'a>(fabrics: &[&'a Fabric], kind: DeviceKind) -> Vec<Labelled<FabricPort<'a>>> {
    let mut ports = Vec::new();
    for &fabric in fabrics {
        for entry in fabric.ports() {
            if entry.node.kind == kind.node_kind() && entry.port.is_up() {
                let item = FabricPort::new(fabric, entry);
                let labels = device_labels(&item).plain("port", item.port.number);
                ports.push(Labelled { labels, item });
            }
        }
    }
    // The exporter's rules join on (guid, port), which must be unique even where two fabrics share
    // a GUID.
    ports.sort_by_key(|port| UniqueKey::of(&port.item));
    ports.dedup_by_key(|port| UniqueKey::of(&port.item));
    ports
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct UniqueKey {
    device: Guid,
    /// An adapter's device has one port, so its GUID is enough.
    switch_port: Option<u8>,
}

impl UniqueKey {
    fn of(entry: &FabricPort) -> Self {
        Self {
            device: device_guid(entry.node, entry.port),
            switch_port: entry.node.is_switch().then_some(entry.port.number),
        }
    }
}

/// The ports of each device.
fn by_device<'p, 'a>(
    ports: &'p [Labelled<FabricPort<'a>>],
) -> impl Iterator<Item = &'p [Labelled<FabricPort<'a>>]> {
    let guid = |entry: &FabricPort| device_guid(entry.node, entry.port);
    ports.chunk_by(move |a, b| guid(&a.item) == guid(&b.item))
}

fn write_device_info(
    kind: DeviceKind,
    ports: &[Labelled<FabricPort>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let name = format!("infiniband_{kind}_info");
    let mut family = encoder.family(Kind::Gauge, &name, "A device");
    for device_ports in by_device(ports) {
        let first = &device_ports[0].item;
        let labels = device_labels(first)
            .text(kind.as_ref(), first.node.label().trim())
            .plain_if_known("lid", first.port.lid);
        family.add_info(&labels)?;
    }
    Ok(())
}

/// A report for each device that was asked for its counters.
fn device_reports(ports: &[Labelled<FabricPort>], collector: &str) -> Vec<Labelled<DeviceReport>> {
    let mut reports = Vec::new();
    for device_ports in by_device(ports) {
        if let Some(report) = device_report(device_ports) {
            reports.push(Labelled {
                labels: device_labels(&device_ports[0].item).plain("collector", collector),
                item: report,
            });
        }
    }
    reports
}

/// `None` if the device was not asked.
fn device_report(ports: &[Labelled<FabricPort>]) -> Option<DeviceReport> {
    let gaps = ports.iter().filter_map(|port| port.item.counters_gap());
    let gaps: Vec<&Gap> = gaps.collect();
    let readings = ports.iter().filter_map(|port| port.item.reading);
    let last_answer = readings.map(|reading| reading.time).max();
    if last_answer.is_none() && gaps.is_empty() {
        return None;
    }
    let sweep_start = ports[0].item.fabric.time;
    let duration = match (sweep_start, last_answer) {
        (Some(start), Some(end)) => Some(end.duration_since(start).unwrap_or_default()),
        _ => None,
    };
    Some(DeviceReport {
        duration,
        has_error: gaps.iter().any(|gap| !gap.cause.is_timeout()),
        has_timeout: gaps.iter().any(|gap| gap.cause.is_timeout()),
    })
}

fn write_device_reports(
    kind: DeviceKind,
    devices: &[Labelled<DeviceReport>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    encoder.gauge(
        &format!("infiniband_{kind}_collect_duration_seconds"),
        "Time from the start of the sweep to the device's last answer",
        devices,
        |device| Some(device.duration?.as_secs_f64()),
    )?;
    encoder.gauge(
        &format!("infiniband_{kind}_collect_error"),
        "Whether reading the device failed",
        devices,
        |device| Some(device.has_error),
    )?;
    encoder.gauge(
        &format!("infiniband_{kind}_collect_timeout"),
        "Whether reading the device timed out",
        devices,
        |device| Some(device.has_timeout),
    )
}

fn write_uplinks(
    kind: DeviceKind,
    ports: &[Labelled<FabricPort>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let name = format!("infiniband_{kind}_uplink_info");
    let mut family = encoder.family(Kind::Gauge, &name, "A link");
    for Labelled { labels, item } in ports {
        let Some(peer) = item.peer() else {
            continue;
        };
        let labels = labels
            .clone()
            .text(kind.as_ref(), item.node.label().trim())
            .text("uplink", peer.node.label().trim())
            .plain("uplink_guid", device_guid(peer.node, peer.port))
            .plain("uplink_type", kind_abbreviation(peer.node.kind))
            .plain("uplink_port", peer.port.number)
            .plain_if_known("uplink_lid", peer.port.lid);
        family.add_info(&labels)?;
    }
    Ok(())
}

/// A lane's Mb/s after line coding. These are the exporter's figures, except that it takes XDR for
/// 250 Gb/s.
fn effective_megabits(speed: Speed) -> f64 {
    match speed {
        Speed::Sdr => 2000.0,
        Speed::Ddr => 4000.0,
        Speed::Qdr => 8000.0,
        Speed::Fdr10 => 10_000.0,
        Speed::Fdr => 13_640.0,
        Speed::Edr => 25_000.0,
        Speed::Hdr => 50_000.0,
        Speed::Ndr => 100_000.0,
        Speed::Xdr => 200_000.0,
    }
}

/// A lane's Mb/s on the wire, as the exporter has them.
fn raw_megabits(speed: Speed) -> f64 {
    match speed {
        Speed::Sdr => 2500.0,
        Speed::Ddr => 5000.0,
        Speed::Qdr => 10_000.0,
        Speed::Fdr10 => 10_312.5,
        Speed::Fdr => 14_062.5,
        Speed::Edr => 25_781.25,
        Speed::Hdr | Speed::Ndr | Speed::Xdr => effective_megabits(speed),
    }
}

fn write_rates(
    kind: DeviceKind,
    ports: &[Labelled<FabricPort>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let prefix = match kind {
        DeviceKind::Switch => "infiniband_switch_port",
        DeviceKind::Hca => "infiniband_hca",
    };
    let name = format!("{prefix}_raw_rate_bytes_per_second");
    write_rate(&name, "The link's raw rate", raw_megabits, ports, encoder)?;
    let name = format!("{prefix}_rate_bytes_per_second");
    write_rate(
        &name,
        "The link's data rate",
        effective_megabits,
        ports,
        encoder,
    )
}

fn write_rate(
    name: &str,
    help: &str,
    lane_megabits: fn(Speed) -> f64,
    ports: &[Labelled<FabricPort>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let mut family = encoder.family(Kind::Gauge, name, help);
    for Labelled { labels, item } in ports {
        let Some(rate) = item.port.rate() else {
            continue;
        };
        let megabits = lane_megabits(rate.speed) * f64::from(rate.width.lanes());
        let bytes = (megabits * BYTES_PER_MEGABIT) as u64;
        if item.node.is_switch() {
            family.add(labels, bytes)?;
        } else {
            // An adapter's rate has no `port` label.
            family.add(&device_labels(item), bytes)?;
        }
    }
    Ok(())
}

/// The report of the `ibnetdiscover` collector, which counts gaps.
fn discovery_report(fabrics: &[&Fabric]) -> CollectorReport {
    let durations = fabrics.iter().map(|fabric| fabric.effort.discovery_time);
    let mut report = CollectorReport {
        duration: durations.max().unwrap_or_default(),
        errors: 0,
        timeouts: 0,
    };
    for gap in fabrics.iter().flat_map(|fabric| &fabric.gaps) {
        if matches!(gap.what, GapKind::Counters | GapKind::SubnetManager) {
            continue;
        }
        if gap.cause.is_timeout() {
            report.timeouts += 1;
        } else {
            report.errors += 1;
        }
    }
    report
}

/// The report of the `switch` or `hca` collector, which counts devices.
fn sweep_report(fabrics: &[&Fabric], devices: &[Labelled<DeviceReport>]) -> CollectorReport {
    let durations = fabrics.iter().map(|fabric| fabric.effort.sweep_time);
    let reports = devices.iter().map(|device| &device.item);
    CollectorReport {
        duration: durations.max().unwrap_or_default(),
        errors: reports.clone().filter(|report| report.has_error).count(),
        timeouts: reports.filter(|report| report.has_timeout).count(),
    }
}

fn write_collector_reports(
    collectors: &[Labelled<CollectorReport>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    encoder.gauge(
        "infiniband_exporter_collector_duration_seconds",
        "How long the collector took",
        collectors,
        |collector| Some(collector.duration.as_secs_f64()),
    )?;
    encoder.gauge(
        "infiniband_exporter_collect_errors",
        "Errors in the collector",
        collectors,
        |collector| Some(collector.errors),
    )?;
    encoder.gauge(
        "infiniband_exporter_collect_timeouts",
        "Timeouts in the collector",
        collectors,
        |collector| Some(collector.timeouts),
    )
}

fn write_last_execution(
    fabrics: &[&Fabric],
    collectors: &[Labelled<CollectorReport>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    let last_sweep = fabrics.iter().filter_map(|fabric| fabric.time).max();
    let seconds = last_sweep.map(|time| since_1970(time).as_secs());
    encoder.gauge(
        "infiniband_exporter_last_execution",
        "When the collector last ran",
        collectors,
        |_collector| seconds,
    )
}
