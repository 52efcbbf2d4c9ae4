//! Local ports under the names of node_exporter's infiniband collector.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use super::encoder::{Encoder, Labels};
use crate::input::sysfs::HostPort;

/// Each file, and its metric between `node_infiniband_` and `_total`.
const COUNTERS: &[(&str, &str)] = &[
    ("port_rcv_data", "port_data_received_bytes"),
    ("port_xmit_data", "port_data_transmitted_bytes"),
    ("port_rcv_packets", "port_packets_received"),
    ("port_xmit_packets", "port_packets_transmitted"),
    ("unicast_rcv_packets", "unicast_packets_received"),
    ("unicast_xmit_packets", "unicast_packets_transmitted"),
    ("multicast_rcv_packets", "multicast_packets_received"),
    ("multicast_xmit_packets", "multicast_packets_transmitted"),
    ("port_xmit_wait", "port_transmit_wait"),
    ("symbol_error", "symbol_error"),
    ("link_downed", "link_downed"),
    ("link_error_recovery", "link_error_recovery"),
    ("local_link_integrity_errors", "local_link_integrity_errors"),
    (
        "excessive_buffer_overrun_errors",
        "excessive_buffer_overrun_errors",
    ),
    ("VL15_dropped", "vl15_dropped"),
    ("port_rcv_errors", "port_errors_received"),
    ("port_rcv_discards", "port_discards_received"),
    ("port_xmit_discards", "port_discards_transmitted"),
    (
        "port_rcv_constraint_errors",
        "port_constraint_errors_received",
    ),
    (
        "port_xmit_constraint_errors",
        "port_constraint_errors_transmitted",
    ),
    (
        "port_rcv_remote_physical_errors",
        "port_receive_remote_physical_errors",
    ),
    (
        "port_rcv_switch_relay_errors",
        "port_receive_switch_relay_errors",
    ),
];

const COUNTERS_EXT: &[(&str, &str)] = &[
    ("port_rcv_data_64", "legacy_data_received_bytes"),
    ("port_xmit_data_64", "legacy_data_transmitted_bytes"),
    ("port_rcv_packets_64", "legacy_packets_received"),
    ("port_xmit_packets_64", "legacy_packets_transmitted"),
    (
        "port_unicast_rcv_packets",
        "legacy_unicast_packets_received",
    ),
    (
        "port_unicast_xmit_packets",
        "legacy_unicast_packets_transmitted",
    ),
    (
        "port_multicast_rcv_packets",
        "legacy_multicast_packets_received",
    ),
    (
        "port_multicast_xmit_packets",
        "legacy_multicast_packets_transmitted",
    ),
];

const HW_COUNTERS: &[(&str, &str)] = &[
    ("duplicate_request", "duplicate_requests_packets"),
    ("implied_nak_seq_err", "implied_nak_seq_errors"),
    ("local_ack_timeout_err", "local_ack_timeout_errors"),
    ("np_cnp_sent", "np_cnp_packets_sent"),
    (
        "np_ecn_marked_roce_packets",
        "np_ecn_marked_roce_packets_received",
    ),
    ("out_of_buffer", "out_of_buffer_drops"),
    ("out_of_sequence", "out_of_sequence_packets_received"),
    ("packet_seq_err", "packet_sequence_errors"),
    ("req_cqe_error", "req_cqes_errors"),
    ("req_cqe_flush_error", "req_cqes_flush_errors"),
    ("req_remote_access_errors", "req_remote_access_errors"),
    (
        "req_remote_invalid_request",
        "req_remote_invalid_request_errors",
    ),
    ("resp_cqe_error", "resp_cqes_errors"),
    ("resp_cqe_flush_error", "resp_cqes_flush_errors"),
    ("resp_local_length_error", "resp_local_length_errors"),
    ("resp_remote_access_errors", "resp_remote_access_errors"),
    ("rnr_nak_retry_err", "rnr_nak_retry_packets_received"),
    ("roce_adp_retrans", "roce_adp_retransmits"),
    ("roce_adp_retrans_to", "roce_adp_retransmits_timeout"),
    ("roce_slow_restart", "roce_slow_restart_used"),
    ("roce_slow_restart_cnps", "roce_slow_restart_cnps"),
    ("roce_slow_restart_trans", "roce_slow_restart"),
    ("rp_cnp_handled", "rp_cnp_packets_handled"),
    ("rp_cnp_ignored", "rp_cnp_ignored_packets_received"),
    ("rx_atomic_requests", "rx_atomic_requests"),
    ("rx_dct_connect", "rx_dct_connect_requests"),
    ("rx_read_requests", "rx_read_requests"),
    ("rx_write_requests", "rx_write_requests"),
    ("rx_icrc_encapsulated", "rx_icrc_encapsulated_errors"),
];

pub(crate) fn write_ports(ports: &[HostPort], out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = Encoder::new(out);
    let device = |port: &HostPort| Labels::default().text("device", &port.source.ca);
    let labelled = || {
        ports
            .iter()
            .map(|port| (device(port).plain("port", port.source.port), port))
    };
    let infos = ports
        .chunk_by(|a, b| a.source.ca == b.source.ca)
        .map(|ports| {
            let texts = [
                ("board_id", &ports[0].board_id),
                ("firmware_version", &ports[0].firmware),
                ("hca_type", &ports[0].hca_type),
            ];
            texts
                .into_iter()
                .fold(device(&ports[0]), |labels, (name, text)| {
                    labels.text(name, text.as_deref().unwrap_or_default())
                })
        });
    encoder.info("node_infiniband_info", "An adapter", infos)?;
    let mut gauge = |name: &str, help, value: fn(&HostPort) -> Option<f64>| {
        encoder.gauge(
            &format!("node_infiniband_{name}"),
            help,
            labelled().filter_map(|(labels, port)| Some((labels, value(port)?))),
        )
    };
    gauge("state_id", "1 down, 2 init, 3 armed, 4 active", |port| {
        Some(port.state_codes[0]?.into())
    })?;
    gauge(
        "physical_state_id",
        "2 polling, 3 disabled, 5 link up",
        |port| Some(port.state_codes[1]?.into()),
    )?;
    gauge(
        "rate_bytes_per_second",
        "The rate that the kernel reports",
        |port| Some(port.rate_bps? as f64 / 8.0),
    )?;
    gauge(
        "lifespan_seconds",
        "How long hw_counters are cached",
        |port| Some(port.lifespan_ms? as f64 / 1000.0),
    )?;

    let mut counters = |table: &[(&str, &str)], group: fn(&HostPort) -> &BTreeMap<String, u64>| {
        table.iter().try_for_each(|(file, metric)| {
            let scale = if metric.ends_with("bytes") { 4 } else { 1 };
            let samples = labelled().filter_map(|(labels, port)| {
                Some((labels, scale * u128::from(*group(port).get(*file)?)))
            });
            encoder.counter(
                &format!("node_infiniband_{metric}_total"),
                &format!("From the file {file}"),
                samples,
            )
        })
    };
    counters(COUNTERS, |port| &port.counters)?;
    counters(COUNTERS_EXT, |port| &port.counters_ext)?;
    counters(HW_COUNTERS, |port| &port.hw_counters)?;
    encoder.finish()
}
