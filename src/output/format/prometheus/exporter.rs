//! The names and labels of treydock/infiniband_exporter.

use std::io;

use super::{
    Labelled, PrometheusOptions, counters_gap,
    encoder::{Encoder, Labels},
    is_stale, write_counters,
};
use crate::{
    model::Failure,
    model::{Fabric, GapKind, Guid, Node, NodeKind, Port, Speed},
    output::format::{Snapshot, since_1970},
};

/// That exporter knows an adapter by the GUID of each of its ports.
fn device_guid(node: &Node, port: &Port) -> Guid {
    port.guid.filter(|_| !node.is_switch()).unwrap_or(node.guid)
}

/// Raw and effective Mb/s of a lane, as that exporter has them, except that it takes XDR for 250 Gb/s.
fn lane_rates(speed: Speed) -> [f64; 2] {
    match speed {
        Speed::Sdr => [2500.0, 2000.0],
        Speed::Ddr => [5000.0, 4000.0],
        Speed::Qdr => [10_000.0, 8000.0],
        Speed::Fdr10 => [10_312.5, 10_000.0],
        Speed::Fdr => [14_062.5, 13_640.0],
        Speed::Edr => [25_781.25, 25_000.0],
        Speed::Hdr => [50_000.0; 2],
        Speed::Ndr => [100_000.0; 2],
        Speed::Xdr => [200_000.0; 2],
    }
}

/// How one collector's work went.
struct Collection {
    labels: Labels,
    seconds: f64,
    errors: u64,
    timeouts: u64,
}

pub(super) fn write(
    snapshot: &Snapshot,
    options: &PrometheusOptions,
    is_once: bool,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let collector = |name: &str| format!("{name}{}", if is_once { "-runonce" } else { "" });
    let longest = |seconds: fn(&Fabric) -> f64| {
        snapshot
            .fabrics
            .iter()
            .map(|fabric| seconds(fabric))
            .fold(0.0, f64::max)
    };
    let discovery_gaps = snapshot
        .fabrics
        .iter()
        .flat_map(|fabric| &fabric.gaps)
        .filter(|gap| !matches!(gap.what, GapKind::Counters | GapKind::SubnetManager));
    let timeouts = discovery_gaps
        .clone()
        .filter(|gap| gap.error == Failure::TimedOut.to_string())
        .count() as u64;
    let mut collections = vec![Collection {
        labels: Labels::default().plain("collector", collector("ibnetdiscover")),
        seconds: longest(|fabric| fabric.effort.discovery_time.as_secs_f64()),
        errors: discovery_gaps.count() as u64 - timeouts,
        timeouts,
    }];
    for (kind, word) in [(NodeKind::Switch, "switch"), (NodeKind::Ca, "hca")] {
        let mut ports = Vec::new();
        for &fabric in &snapshot.fabrics {
            for entry in fabric
                .ports()
                .filter(|entry| entry.node.kind == kind && entry.port.is_up())
            {
                let labels = Labels::default()
                    .plain("guid", device_guid(entry.node, entry.port))
                    .plain("port", entry.port.number);
                ports.push(Labelled {
                    fabric,
                    entry,
                    labels: labels.render(),
                });
            }
        }
        // Its rules join on (guid, port), which must be unique even where two fabrics share a GUID.
        let key = |port: &Labelled| {
            (
                device_guid(port.entry.node, port.entry.port),
                if kind == NodeKind::Switch {
                    port.entry.port.number
                } else {
                    0
                },
            )
        };
        ports.sort_by_key(key);
        ports.dedup_by_key(|port| key(port));

        let (errors, timeouts) = write_devices(word, &collector(word), &ports, encoder)?;
        let labels = Labels::default().plain("collector", collector(word));
        collections.push(Collection {
            labels,
            seconds: longest(|fabric| fabric.effort.sweep_time.as_secs_f64()),
            errors,
            timeouts,
        });
        ports.retain(|port| !is_stale(port.fabric, &port.entry));
        if options.has_links() {
            write_links(word, &ports, encoder)?;
        }
        write_counters(&format!("infiniband_{word}_port"), &ports, options, encoder)?;
    }

    let each = |value: fn(&Collection) -> f64| {
        collections
            .iter()
            .map(move |collection| (&collection.labels, value(collection)))
    };
    encoder.gauge(
        "infiniband_exporter_collector_duration_seconds",
        "How long the collector took",
        each(|collection| collection.seconds),
    )?;
    encoder.gauge(
        "infiniband_exporter_collect_errors",
        "Errors in the collector",
        each(|collection| collection.errors as f64),
    )?;
    encoder.gauge(
        "infiniband_exporter_collect_timeouts",
        "Timeouts in the collector",
        each(|collection| collection.timeouts as f64),
    )?;
    let time = snapshot
        .fabrics
        .iter()
        .filter_map(|fabric| fabric.time)
        .max()
        .filter(|_| is_once);
    let executions = collections
        .iter()
        .filter_map(|collection| Some((&collection.labels, since_1970(time?).as_secs())));
    encoder.gauge(
        "infiniband_exporter_last_execution",
        "When the collector last ran",
        executions,
    )
}

/// Returns how many devices had errors, and how many had timeouts.
fn write_devices(
    word: &str,
    collector: &str,
    ports: &[Labelled],
    encoder: &mut Encoder,
) -> io::Result<(u64, u64)> {
    let guid = |port: &Labelled| device_guid(port.entry.node, port.entry.port);
    let devices = ports.chunk_by(|a, b| guid(a) == guid(b));
    let labels = |ports: &[Labelled]| Labels::default().plain("guid", guid(&ports[0]));
    let infos = devices.clone().map(|ports| {
        labels(ports)
            .text(word, ports[0].entry.node.label().trim())
            .plain_if_known("lid", ports[0].entry.port.lid)
    });
    encoder.info(&format!("infiniband_{word}_info"), "A device", infos)?;

    let timed_out = Failure::TimedOut.to_string();
    let has_gap = |ports: &[Labelled], is_timeout: bool| {
        u64::from(
            ports
                .iter()
                .filter_map(|port| counters_gap(port.fabric, &port.entry))
                .any(|gap| (gap.error == timed_out) == is_timeout),
        )
    };
    let asked = devices.filter(|ports| {
        ports.iter().any(|port| {
            port.entry.reading.is_some() || counters_gap(port.fabric, &port.entry).is_some()
        })
    });
    let asked = asked.map(|ports| (labels(ports).plain("collector", collector), ports));
    let durations = asked.clone().filter_map(|(labels, ports)| {
        let last = ports
            .iter()
            .filter_map(|port| port.entry.reading)
            .map(|reading| reading.time)
            .max()?;
        Some((
            labels,
            last.duration_since(ports[0].fabric.time?)
                .unwrap_or_default()
                .as_secs_f64(),
        ))
    });
    encoder.gauge(
        &format!("infiniband_{word}_collect_duration_seconds"),
        "Time from the start of the sweep to the device's last answer",
        durations,
    )?;
    let flags = |is_timeout| {
        asked
            .clone()
            .map(move |(labels, ports)| (labels, has_gap(ports, is_timeout)))
    };
    encoder.gauge(
        &format!("infiniband_{word}_collect_error"),
        "Whether reading the device failed",
        flags(false),
    )?;
    encoder.gauge(
        &format!("infiniband_{word}_collect_timeout"),
        "Whether reading the device timed out",
        flags(true),
    )?;
    Ok((
        flags(false).map(|flag| flag.1).sum(),
        flags(true).map(|flag| flag.1).sum(),
    ))
}

fn write_links(word: &str, ports: &[Labelled], encoder: &mut Encoder) -> io::Result<()> {
    let uplinks = ports.iter().filter_map(|port| {
        let (peer, peer_port) = port.fabric.topology.port(port.entry.port.remote?)?;
        let peer_kind = match peer.kind {
            NodeKind::Switch => "SW",
            NodeKind::Ca => "CA",
            NodeKind::Router => "RT",
        };
        let labels = Labels::after(&port.labels)
            .text(word, port.entry.node.label().trim())
            .text("uplink", peer.label().trim());
        let labels = labels
            .plain("uplink_guid", device_guid(peer, peer_port))
            .plain("uplink_type", peer_kind);
        Some(
            labels
                .plain("uplink_port", peer_port.number)
                .plain_if_known("uplink_lid", peer_port.lid),
        )
    });
    encoder.info(&format!("infiniband_{word}_uplink_info"), "A link", uplinks)?;

    for (index, name, help) in [
        (0, "raw_rate", "The link's raw rate"),
        (1, "rate", "The link's data rate"),
    ] {
        let rates = ports.iter().filter_map(|Labelled { entry, labels, .. }| {
            let labels = match entry.node.is_switch() {
                true => Labels::after(labels),
                false => Labels::default().plain("guid", device_guid(entry.node, entry.port)),
            };
            Some((
                labels,
                (lane_rates(entry.port.speed?)[index]
                    * f64::from(entry.port.width?.lanes())
                    * 125_000.0) as u64,
            ))
        });
        let subject = if word == "switch" {
            "switch_port"
        } else {
            word
        };
        encoder.gauge(
            &format!("infiniband_{subject}_{name}_bytes_per_second"),
            help,
            rates,
        )?;
    }
    Ok(())
}
