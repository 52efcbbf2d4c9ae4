//! This host's ports, under the names of node_exporter's infiniband collector.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::{
    encoder::{Encoder, Kind},
    labels::{Labelled, Labels},
};
use crate::input::sysfs::HostPort;

/// A counter's file in sysfs, and the metric that it becomes.
struct CounterFile {
    file: &'static str,
    /// The part of the name between `node_infiniband_` and `_total`.
    metric: &'static str,
    /// What to multiply the file's number by.
    scale: u128,
}

/// A counter of packets, errors or ticks.
const fn events(file: &'static str, metric: &'static str) -> CounterFile {
    CounterFile {
        file,
        metric,
        scale: 1,
    }
}

/// A counter of data. The file counts 4 octets at a time, and the metric bytes.
const fn data(file: &'static str, metric: &'static str) -> CounterFile {
    CounterFile {
        file,
        metric,
        scale: 4,
    }
}

/// In a port's `counters` directory.
const COUNTERS: &[CounterFile] = &[
    data("port_rcv_data", "port_data_received_bytes"),
    data("port_xmit_data", "port_data_transmitted_bytes"),
    events("port_rcv_packets", "port_packets_received"),
    events("port_xmit_packets", "port_packets_transmitted"),
    events("unicast_rcv_packets", "unicast_packets_received"),
    events("unicast_xmit_packets", "unicast_packets_transmitted"),
    events("multicast_rcv_packets", "multicast_packets_received"),
    events("multicast_xmit_packets", "multicast_packets_transmitted"),
    events("port_xmit_wait", "port_transmit_wait"),
    events("symbol_error", "symbol_error"),
    events("link_downed", "link_downed"),
    events("link_error_recovery", "link_error_recovery"),
    events("local_link_integrity_errors", "local_link_integrity_errors"),
    events(
        "excessive_buffer_overrun_errors",
        "excessive_buffer_overrun_errors",
    ),
    events("VL15_dropped", "vl15_dropped"),
    events("port_rcv_errors", "port_errors_received"),
    events("port_rcv_discards", "port_discards_received"),
    events("port_xmit_discards", "port_discards_transmitted"),
    events(
        "port_rcv_constraint_errors",
        "port_constraint_errors_received",
    ),
    events(
        "port_xmit_constraint_errors",
        "port_constraint_errors_transmitted",
    ),
    events(
        "port_rcv_remote_physical_errors",
        "port_receive_remote_physical_errors",
    ),
    events(
        "port_rcv_switch_relay_errors",
        "port_receive_switch_relay_errors",
    ),
];

/// In a port's `counters_ext` directory.
const COUNTERS_EXT: &[CounterFile] = &[
    data("port_rcv_data_64", "legacy_data_received_bytes"),
    data("port_xmit_data_64", "legacy_data_transmitted_bytes"),
    events("port_rcv_packets_64", "legacy_packets_received"),
    events("port_xmit_packets_64", "legacy_packets_transmitted"),
    events(
        "port_unicast_rcv_packets",
        "legacy_unicast_packets_received",
    ),
    events(
        "port_unicast_xmit_packets",
        "legacy_unicast_packets_transmitted",
    ),
    events(
        "port_multicast_rcv_packets",
        "legacy_multicast_packets_received",
    ),
    events(
        "port_multicast_xmit_packets",
        "legacy_multicast_packets_transmitted",
    ),
];

/// In a port's `hw_counters` directory.
const HW_COUNTERS: &[CounterFile] = &[
    events("duplicate_request", "duplicate_requests_packets"),
    events("implied_nak_seq_err", "implied_nak_seq_errors"),
    events("local_ack_timeout_err", "local_ack_timeout_errors"),
    events("np_cnp_sent", "np_cnp_packets_sent"),
    events(
        "np_ecn_marked_roce_packets",
        "np_ecn_marked_roce_packets_received",
    ),
    events("out_of_buffer", "out_of_buffer_drops"),
    events("out_of_sequence", "out_of_sequence_packets_received"),
    events("packet_seq_err", "packet_sequence_errors"),
    events("req_cqe_error", "req_cqes_errors"),
    events("req_cqe_flush_error", "req_cqes_flush_errors"),
    events("req_remote_access_errors", "req_remote_access_errors"),
    events(
        "req_remote_invalid_request",
        "req_remote_invalid_request_errors",
    ),
    events("resp_cqe_error", "resp_cqes_errors"),
    events("resp_cqe_flush_error", "resp_cqes_flush_errors"),
    events("resp_local_length_error", "resp_local_length_errors"),
    events("resp_remote_access_errors", "resp_remote_access_errors"),
    events("rnr_nak_retry_err", "rnr_nak_retry_packets_received"),
    events("roce_adp_retrans", "roce_adp_retransmits"),
    events("roce_adp_retrans_to", "roce_adp_retransmits_timeout"),
    events("roce_slow_restart", "roce_slow_restart_used"),
    events("roce_slow_restart_cnps", "roce_slow_restart_cnps"),
    events("roce_slow_restart_trans", "roce_slow_restart"),
    events("rp_cnp_handled", "rp_cnp_packets_handled"),
    events("rp_cnp_ignored", "rp_cnp_ignored_packets_received"),
    events("rx_atomic_requests", "rx_atomic_requests"),
    events("rx_dct_connect", "rx_dct_connect_requests"),
    events("rx_read_requests", "rx_read_requests"),
    events("rx_write_requests", "rx_write_requests"),
    events("rx_icrc_encapsulated", "rx_icrc_encapsulated_errors"),
];

/// The ports of one adapter must be next to each other in `ports`.
pub(crate) fn write_ports(ports: &[HostPort], out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = Encoder::new(out);
    write_adapters(ports, &mut encoder)?;

    let ports: Vec<_> = ports.iter().map(labelled).collect();
    write_link_layers(&ports, &mut encoder)?;
    write_saturated(&ports, &mut encoder)?;
    write_gauges(&ports, &mut encoder)?;
    write_counters(COUNTERS, |port| &port.counters, &ports, &mut encoder)?;
    write_counters(
        COUNTERS_EXT,
        |port| &port.counters_ext,
        &ports,
        &mut encoder,
    )?;
    write_counters(HW_COUNTERS, |port| &port.hw_counters, &ports, &mut encoder)?;
    encoder.finish()
}

fn adapter_labels(port: &HostPort) -> Labels {
    Labels::new().text("device", &port.source.ca)
}

fn labelled(port: &HostPort) -> Labelled<&HostPort> {
    Labelled {
        labels: adapter_labels(port).plain("port", port.source.port),
        item: port,
    }
}

fn write_adapters(ports: &[HostPort], encoder: &mut Encoder) -> io::Result<()> {
    let mut family = encoder.family(Kind::Gauge, "node_infiniband_info", "An adapter");
    for adapter_ports in ports.chunk_by(|a, b| a.source.ca == b.source.ca) {
        let port = &adapter_ports[0];
        let labels = adapter_labels(port)
            .text("board_id", port.board_id.as_deref().unwrap_or(""))
            .text("firmware_version", port.firmware.as_deref().unwrap_or(""))
            .text("hca_type", port.hca_type.as_deref().unwrap_or(""));
        family.add_info(&labels)?;
    }
    Ok(())
}

/// A metric of its own, since one more label on the others would make new series of them.
fn write_link_layers(ports: &[Labelled<&HostPort>], encoder: &mut Encoder) -> io::Result<()> {
    let mut family = encoder.family(Kind::Gauge, "node_infiniband_port_info", "A port");
    for port in ports {
        if let Some(link_layer) = &port.item.link_layer {
            family.add_info(&labelled(port.item).labels.text("link_layer", link_layer))?;
        }
    }
    Ok(())
}

fn write_saturated(ports: &[Labelled<&HostPort>], encoder: &mut Encoder) -> io::Result<()> {
    let help = "A counter that stands at its limit";
    let mut family = encoder.family(Kind::Gauge, "node_infiniband_counter_saturated", help);
    for port in ports {
        for file in &port.item.saturated {
            family.add_info(&labelled(port.item).labels.text("counter", file))?;
        }
    }
    Ok(())
}

fn write_gauges(ports: &[Labelled<&HostPort>], encoder: &mut Encoder) -> io::Result<()> {
    encoder.gauge(
        "node_infiniband_state_id",
        "1 down, 2 init, 3 armed, 4 active",
        ports,
        |port| port.state_code,
    )?;
    encoder.gauge(
        "node_infiniband_physical_state_id",
        "2 polling, 3 disabled, 5 link up",
        ports,
        |port| port.phys_state_code,
    )?;
    encoder.gauge(
        "node_infiniband_rate_bytes_per_second",
        "The rate that the kernel reports",
        ports,
        |port| Some(port.rate_bps? as f64 / 8.0),
    )?;
    encoder.gauge(
        "node_infiniband_lifespan_seconds",
        "How long hw_counters are cached",
        ports,
        |port| Some(port.lifespan_ms? as f64 / 1000.0),
    )
}

/// `directory_of` gives the values that were read from the files of `table`, by file name.
fn write_counters(
    table: &[CounterFile],
    directory_of: fn(&HostPort) -> &BTreeMap<String, u64>,
    ports: &[Labelled<&HostPort>],
    encoder: &mut Encoder,
) -> io::Result<()> {
    for counter in table {
        let name = format!("node_infiniband_{}_total", counter.metric);
        let help = format!("From the file {}", counter.file);
        encoder.counter(&name, &help, ports, |port| {
            let count = *directory_of(port).get(counter.file)?;
            Some(counter.scale * u128::from(count))
        })?;
    }
    Ok(())
}
