//! ibmon's own health and its findings, which are the same in every schema.

use std::{io, time::SystemTime};

use itertools::Itertools;

use super::{
    encoder::{Encoder, Kind},
    labels::{Labelled, Labels},
};
use crate::{
    model::{Fabric, Finding, GapKind, Severity, Status, Verdict, fold_host_list},
    output::format::since_1970,
    query::Statuses,
};

/// How one of the daemon's writers has fared since it started.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct WriterCounts {
    pub name: String,
    /// Whether its last try failed.
    pub is_failing: bool,
    pub failures: u64,
    pub dropped_snapshots: u64,
    pub dropped_points: u64,
}

/// A fabric that the daemon has published, with the verdict on it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct JudgedFabric<'a> {
    pub fabric: &'a Fabric,
    pub verdict: &'a Verdict,
}

fn fabric_labels(fabric: &Fabric) -> Labels {
    Labels::new().text("fabric", &fabric.name)
}

fn labelled<'a>(fabrics: &[&'a Fabric]) -> Vec<Labelled<&'a Fabric>> {
    let label = |fabric| Labelled {
        labels: fabric_labels(fabric),
        item: fabric,
    };
    fabrics.iter().copied().map(label).collect()
}

/// An unreachable fabric has had no sweep to tell the time of.
fn labelled_if_reachable<'a>(fabrics: &[&'a Fabric]) -> Vec<Labelled<&'a Fabric>> {
    let mut fabrics = labelled(fabrics);
    fabrics.retain(|fabric| !fabric.item.is_unreachable());
    fabrics
}

/// The version of ibmon, what the last sweep covered, and how long it took.
pub(super) fn write_last_sweep(fabrics: &[&Fabric], encoder: &mut Encoder) -> io::Result<()> {
    let version = Labels::new().plain("version", env!("CARGO_PKG_VERSION"));
    let mut family = encoder.family(Kind::Gauge, "ibmon_build_info", "The version of ibmon");
    family.add_info(&version)?;

    write_coverage(&labelled(fabrics), encoder)?;
    write_times(&labelled_if_reachable(fabrics), encoder)
}

fn write_coverage(fabrics: &[Labelled<&Fabric>], encoder: &mut Encoder) -> io::Result<()> {
    encoder.gauge(
        "ibmon_fabric_up",
        "Whether a local port reaches the fabric",
        fabrics,
        |fabric| Some(!fabric.is_unreachable()),
    )?;
    encoder.gauge(
        "ibmon_ports_read",
        "Ports whose counters the last sweep read",
        fabrics,
        |fabric| Some(fabric.ports_read().count()),
    )?;
    encoder.gauge(
        "ibmon_faults",
        "Faults on this host that keep ibmon from storing totals or resetting",
        fabrics,
        |fabric| Some(fabric.faults.len()),
    )?;

    let help = "Things that the last sweep could not read";
    let mut family = encoder.family(Kind::Gauge, "ibmon_gaps", help);
    for fabric in fabrics {
        for &what in GapKind::ALL {
            let all = fabric
                .item
                .gaps
                .iter()
                .chain(&fabric.item.measurements.phy_gaps);
            let gaps = all.filter(|gap| gap.what == what);
            family.add(&fabric.labels.clone().plain("what", what), gaps.count())?;
        }
    }
    Ok(())
}

fn write_times(fabrics: &[Labelled<&Fabric>], encoder: &mut Encoder) -> io::Result<()> {
    encoder.gauge(
        "ibmon_sweep_timestamp_seconds",
        "When the last sweep began",
        fabrics,
        |fabric| Some(since_1970(fabric.time?).as_secs_f64()),
    )?;
    encoder.gauge(
        "ibmon_sweep_duration_seconds",
        "How long the last sweep took",
        fabrics,
        |fabric| Some(fabric.effort.sweep_time.as_secs_f64()),
    )?;
    encoder.gauge(
        "ibmon_discovery_duration_seconds",
        "How long the last discovery took",
        fabrics,
        |fabric| Some(fabric.effort.discovery_time.as_secs_f64()),
    )
}

/// The open findings. An unreachable fabric has not been checked, so it has no series rather than
/// counts of zero.
pub(super) fn write_findings(judged: &[JudgedFabric], encoder: &mut Encoder) -> io::Result<()> {
    let mut checked = judged.to_vec();
    checked.retain(|judged| !judged.fabric.is_unreachable());

    let help = "Open findings that are not silenced";
    let mut family = encoder.family(Kind::Gauge, "ibmon_findings", help);
    for JudgedFabric { fabric, verdict } in &checked {
        for severity in [Severity::Info, Severity::Warning, Severity::Critical] {
            let labels = fabric_labels(fabric).plain("severity", severity);
            let findings = alerts_in(verdict).filter(|it| it.severity == severity);
            family.add(&labels, findings.count())?;
        }
    }

    let mut family = encoder.family(Kind::Gauge, "ibmon_finding_info", "An open finding");
    for JudgedFabric { fabric, verdict } in &checked {
        for finding in alerts_in(verdict) {
            let check = finding.check.to_string();
            let labels = fabric_labels(fabric)
                .text("id", &finding.id)
                .text("check", &check)
                .plain("severity", finding.severity)
                .text("place", &finding.place());
            family.add_info(&labels)?;
        }
    }
    write_consequences(&checked, encoder)?;
    write_fitness(judged, encoder)
}

/// A host has one series, whatever fabrics it is on. None is called fit while any is not judged.
fn write_fitness(judged: &[JudgedFabric], encoder: &mut Encoder) -> io::Result<()> {
    let is_all_judged = judged.iter().all(|it| it.verdict.error.is_none());
    let hosts = judged.iter().flat_map(|it| it.fabric.plant().hosts().all());
    let help = "1 if the host is fit for jobs, and 0 if its own cables or adapters are not";
    let mut family = encoder.family(Kind::Gauge, "ibmon_host_fit", help);
    for host in hosts.map(|host| host.name.as_str()).unique() {
        let is_fit = judged
            .iter()
            .all(|it| !it.verdict.fitness.unfit.contains_key(host));
        if is_all_judged || !is_fit {
            family.add(&Labels::new().text("host", host), u8::from(is_fit))?;
        }
    }
    Ok(())
}

/// Without the one for what a single sweep has not read, which `ibmon_gaps` counts. A rule that pages
/// for each finding would page for a lost MAD.
fn alerts_in(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    let unread = verdict.census.unread.as_ref().map(|finding| &finding.id);
    verdict
        .findings
        .iter()
        .filter(move |it| Some(&it.id) != unread)
}

/// Whom the warnings affect, and what to do. It is apart from `ibmon_finding_info`, whose series
/// must not change while a finding is open.
fn write_consequences(checked: &[JudgedFabric], encoder: &mut Encoder) -> io::Result<()> {
    const LONGEST_LABEL: usize = 500;

    let shortened = |text: &str| text.chars().take(LONGEST_LABEL).collect::<String>();
    let help = "The hosts that a warning affects, and what to do";
    let mut family = encoder.family(Kind::Gauge, "ibmon_finding_advice_info", help);
    for JudgedFabric { fabric, verdict } in checked {
        for finding in alerts_in(verdict).filter(|finding| finding.is_alarm()) {
            let hosts = fold_host_list(finding.hosts.iter().map(String::as_str));
            let labels = fabric_labels(fabric)
                .text("id", &finding.id)
                .text("hosts", &shortened(&hosts))
                .text("advice", &shortened(&finding.advice()))
                .text_if_known(
                    "jobs",
                    finding
                        .words_on_jobs()
                        .map(|words| shortened(&words))
                        .as_deref(),
                );
            family.add_info(&labels)?;
        }
    }

    let help = "1 if a check of the host gives a warning, and 2 if it is critical";
    let mut family = encoder.family(Kind::Gauge, "ibmon_host_severity", help);
    for JudgedFabric { fabric, verdict } in checked {
        let statuses = Statuses::of(fabric, verdict);
        let plant = fabric.plant();
        let known = plant.hosts().all().iter().map(|host| host.name.as_str());
        for host in known.chain(verdict.absent_hosts(plant)) {
            if let Some(status @ (Status::Warning | Status::Critical)) = statuses.of_host(host) {
                let labels = fabric_labels(fabric).text("host", host);
                family.add(&labels, status.nagios_code())?;
            }
        }
    }
    Ok(())
}

/// The last sweep's age, and the work done since the daemon started.
pub(super) fn write_daemon(fabrics: &[&Fabric], encoder: &mut Encoder) -> io::Result<()> {
    encoder.gauge(
        "ibmon_sweep_age_seconds",
        "Time since the last sweep began",
        &labelled_if_reachable(fabrics),
        |fabric| Some(seconds_since(fabric.time?)),
    )?;

    let fabrics = labelled(fabrics);
    encoder.counter("ibmon_sweeps_total", "Sweeps", &fabrics, |fabric| {
        Some(fabric.effort.sweeps)
    })?;
    encoder.counter(
        "ibmon_discoveries_total",
        "Discoveries",
        &fabrics,
        |fabric| Some(fabric.effort.discoveries),
    )?;
    write_mads(&fabrics, encoder)?;
    encoder.counter(
        "ibmon_resets_total",
        "Counters that ibmon reset",
        &fabrics,
        |fabric| Some(fabric.effort.resets),
    )?;
    encoder.counter(
        "ibmon_reset_failures_total",
        "Counters that ibmon could not reset",
        &fabrics,
        |fabric| Some(fabric.effort.failed_resets),
    )
}

fn seconds_since(time: SystemTime) -> f64 {
    time.elapsed().unwrap_or_default().as_secs_f64()
}

fn write_mads(fabrics: &[Labelled<&Fabric>], encoder: &mut Encoder) -> io::Result<()> {
    let help = "Management datagrams sent, retries included";
    let mut family = encoder.family(Kind::Counter, "ibmon_mads_total", help);
    for fabric in fabrics {
        let effort = &fabric.item.effort;
        family.add(&fabric.labels.clone().plain("class", "smp"), effort.smps)?;
        family.add(&fabric.labels.clone().plain("class", "pma"), effort.pmas)?;
    }
    encoder.counter(
        "ibmon_mad_timeouts_total",
        "Management datagrams that got no answer",
        fabrics,
        |fabric| Some(fabric.effort.timeouts),
    )
}

pub(super) fn write_writers(writers: &[WriterCounts], encoder: &mut Encoder) -> io::Result<()> {
    let writers: Vec<_> = writers
        .iter()
        .map(|writer| Labelled {
            labels: Labels::new().text("writer", &writer.name),
            item: writer,
        })
        .collect();
    encoder.gauge(
        "ibmon_writer_up",
        "Whether the writer's last try worked",
        &writers,
        |writer| Some(!writer.is_failing),
    )?;
    encoder.counter(
        "ibmon_writer_failures_total",
        "Writes that failed",
        &writers,
        |writer| Some(writer.failures),
    )?;
    encoder.counter(
        "ibmon_writer_dropped_snapshots_total",
        "Snapshots that the writer was too slow for",
        &writers,
        |writer| Some(writer.dropped_snapshots),
    )?;
    encoder.counter(
        "ibmon_writer_dropped_points_total",
        "Points that overflowed the buffer, or were in a batch that the server rejected",
        &writers,
        |writer| Some(writer.dropped_points),
    )
}
