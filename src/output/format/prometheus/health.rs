//! ibmon's own health, which is the same in every schema.

use std::{io, time::SystemTime};

use super::encoder::{Encoder, Labels};
use crate::{
    model::{Effort, Fabric, GapKind, Severity},
    output::format::{Snapshot, since_1970},
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct WriterCounts {
    pub name: String,
    pub is_failing: bool,
    pub failures: u64,
    pub dropped_snapshots: u64,
    pub dropped_points: u64,
}

pub(super) fn write(
    snapshot: &Snapshot,
    writers: Option<&[WriterCounts]>,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let fabrics = || {
        snapshot
            .fabrics
            .iter()
            .map(|&fabric| (Labels::default().text("fabric", &fabric.name), fabric))
    };
    let each = |value: fn(&Fabric) -> usize| {
        fabrics().map(move |(labels, fabric)| (labels, value(fabric) as u64))
    };
    let effort = |count: fn(&Effort) -> u64| {
        fabrics().map(move |(labels, fabric)| (labels, count(&fabric.effort)))
    };
    let seconds = |value: fn(&Fabric) -> Option<std::time::Duration>| {
        fabrics().filter_map(move |(labels, fabric)| {
            Some((
                labels,
                value(fabric)
                    .filter(|_| !fabric.is_unreachable())?
                    .as_secs_f64(),
            ))
        })
    };

    let version = Labels::default().plain("version", env!("CARGO_PKG_VERSION"));
    encoder.info("ibmon_build_info", "The version of ibmon", [version])?;
    encoder.gauge(
        "ibmon_fabric_up",
        "Whether a local port reaches the fabric",
        each(|fabric| (!fabric.is_unreachable()).into()),
    )?;
    encoder.gauge(
        "ibmon_ports_read",
        "Ports whose counters the last sweep read",
        each(|fabric| fabric.read_ports().count()),
    )?;
    encoder.gauge(
        "ibmon_faults",
        "Faults on this host that keep ibmon from storing totals or resetting",
        each(|fabric| fabric.faults.len()),
    )?;
    let gaps = fabrics().flat_map(|(labels, fabric)| {
        let count = move |&what| fabric.gaps.iter().filter(|gap| gap.what == what).count() as u64;
        GapKind::ALL
            .iter()
            .map(move |what| (labels.clone().plain("what", what), count(what)))
    });
    encoder.gauge(
        "ibmon_gaps",
        "Things that the last sweep could not read",
        gaps,
    )?;
    encoder.gauge(
        "ibmon_sweep_timestamp_seconds",
        "When the last sweep began",
        seconds(|fabric| fabric.time.map(since_1970)),
    )?;
    encoder.gauge(
        "ibmon_sweep_duration_seconds",
        "How long the last sweep took",
        seconds(|fabric| Some(fabric.effort.sweep_time)),
    )?;
    encoder.gauge(
        "ibmon_discovery_duration_seconds",
        "How long the last discovery took",
        seconds(|fabric| Some(fabric.effort.discovery_time)),
    )?;
    let checked =
        || fabrics().filter_map(|(labels, fabric)| Some((labels, fabric.verdict.as_deref()?)));
    let counts = checked().flat_map(|(labels, verdict)| {
        Severity::ALL.iter().map(move |&severity| {
            (
                labels.clone().plain("severity", severity),
                verdict.count(severity) as u64,
            )
        })
    });
    encoder.gauge(
        "ibmon_findings",
        "Open findings that are not silenced",
        counts,
    )?;
    let findings = checked().flat_map(|(labels, verdict)| {
        verdict.findings.iter().map(move |finding| {
            labels
                .clone()
                .text("id", &finding.id)
                .text("check", &finding.check)
                .plain("severity", finding.severity)
                .text("place", &finding.place())
        })
    });
    encoder.info("ibmon_finding_info", "An open finding", findings)?;

    let Some(writers) = writers else {
        return Ok(());
    };

    let age = seconds(|fabric| {
        Some(
            SystemTime::now()
                .duration_since(fabric.time?)
                .unwrap_or_default(),
        )
    });
    encoder.gauge(
        "ibmon_sweep_age_seconds",
        "Time since the last sweep began",
        age,
    )?;
    encoder.counter(
        "ibmon_sweeps_total",
        "Sweeps",
        effort(|effort| effort.sweeps),
    )?;
    encoder.counter(
        "ibmon_discoveries_total",
        "Discoveries",
        effort(|effort| effort.discoveries),
    )?;
    let mads = fabrics().flat_map(|(labels, Fabric { effort, .. })| {
        [("smp", effort.smps), ("pma", effort.pmas)]
            .map(|(class, count)| (labels.clone().plain("class", class), count))
    });
    encoder.counter(
        "ibmon_mads_total",
        "Management datagrams sent, retries included",
        mads,
    )?;
    encoder.counter(
        "ibmon_mad_timeouts_total",
        "Management datagrams that got no answer",
        effort(|effort| effort.timeouts),
    )?;
    encoder.counter(
        "ibmon_resets_total",
        "Counters that ibmon reset",
        effort(|effort| effort.resets),
    )?;
    encoder.counter(
        "ibmon_reset_failures_total",
        "Counters that ibmon could not reset",
        effort(|effort| effort.failed_resets),
    )?;

    let each = |value: fn(&WriterCounts) -> u64| {
        writers.iter().map(move |writer| {
            (
                Labels::default().text("writer", &writer.name),
                value(writer),
            )
        })
    };
    encoder.gauge(
        "ibmon_writer_up",
        "Whether the writer's last try worked",
        each(|writer| (!writer.is_failing).into()),
    )?;
    encoder.counter(
        "ibmon_writer_failures_total",
        "Writes that failed",
        each(|writer| writer.failures),
    )?;
    encoder.counter(
        "ibmon_writer_dropped_snapshots_total",
        "Snapshots that the writer was too slow for",
        each(|writer| writer.dropped_snapshots),
    )?;
    encoder.counter(
        "ibmon_writer_dropped_points_total",
        "Points that overflowed the buffer, or were in a batch that the server rejected",
        each(|writer| writer.dropped_points),
    )
}
