//! The rows of `ibmon list jobs`, and the verdict on one job.

use std::{
    io::{self, Write},
    time::Duration,
};

use super::{
    bit_rate,
    colour::{Colour, Tone},
    columns::{Column, cut, lines_of, or_dash},
    findings::{FirstLine, VerdictStyle, write_each_finding, write_finding},
    percent,
    plain_text::sanitized,
    units::scaled,
};
use crate::model::{
    Finding, JobRecord, JobReport, JobState, RunSummary, count_of, fold_host_list, hosts_in_words,
    local_time,
};

const COLUMNS: [Column; 11] = [
    Column::text("JOB"),
    Column::text("USER"),
    Column::text("NAME"),
    Column::text("STATE"),
    Column::text("STATUS"),
    Column::number("OUT"),
    Column::number("IN"),
    Column::number("STALLED"),
    Column::number("WAIT/S"),
    Column::text("HOSTS"),
    Column::text("NOTE"),
];

pub(super) fn job_lines(records: &[JobRecord]) -> Vec<String> {
    lines_of(&COLUMNS, records.iter().map(row))
}

fn row(record: &JobRecord) -> Vec<String> {
    let job = &record.job;
    let traffic = record.traffic;
    let mut notes = Vec::new();
    if !record.shared_hosts.is_empty() {
        notes.push(format!(
            "shares {}",
            count_of(record.shared_hosts.len(), "host")
        ));
    }
    if !record.unmatched.is_empty() {
        notes.push(format!(
            "{} not found",
            count_of(record.unmatched.len(), "host")
        ));
    }
    vec![
        job.id.to_string(),
        cut(&job.user),
        cut(&job.name),
        record.state.to_string(),
        record.status.to_string(),
        or_dash(traffic.transmit_bytes_per_second.map(bit_rate)),
        or_dash(traffic.receive_bytes_per_second.map(bit_rate)),
        or_dash(traffic.stalled.map(percent)),
        or_dash(
            traffic
                .wait_ticks_per_second
                .map(|ticks| scaled(ticks.round(), "")),
        ),
        cut(&fold_host_list(job.hosts.iter().map(String::as_str))),
        notes.join(", "),
    ]
}

pub(crate) fn write_job_report(
    report: &JobReport,
    style: VerdictStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let colour = style.colour;
    // An epilog logs only the first line, whose counts would pass for the totals.
    let is_cut = report.job.has_more_findings && !report.job.is_watched;
    let caveat = is_cut.then_some("it had more findings than are counted here");
    let first_line = FirstLine {
        caveat,
        ..FirstLine::of(&report.verdict)
    };
    first_line.write(style, out)?;
    for line in describe(&report.job) {
        writeln!(out, "{}", sanitized(&line))?;
    }
    write_runs(&report.runs, colour, out)?;
    let began_earlier = |finding: &&Finding| {
        finding
            .since
            .zip(report.job.job.start)
            .is_some_and(|(since, start)| since < start)
    };
    match report.verdict.findings.iter().filter(began_earlier).count() {
        0 => {}
        count => writeln!(
            out,
            "  {} opened before it started, so it may not have felt the fault",
            count_of(count, "finding")
        )?,
    }
    write_each_finding(&report.verdict, style, out)?;
    if !report.earlier.is_empty() {
        writeln!(out)?;
        colour.line(out, Tone::Heading, "Earlier in its run, and over now:")?;
    }
    report
        .earlier
        .iter()
        .try_for_each(|finding| write_finding(finding, colour, out))
}

/// Of an array's many tasks, those that were not fine come first.
fn write_runs(runs: &[RunSummary], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    const RUNS_SHOWN: usize = 12;
    if runs.is_empty() {
        return Ok(());
    }
    let mut shown: Vec<&RunSummary> = runs.iter().collect();
    if runs.len() > RUNS_SHOWN {
        shown.sort_by_key(|run| std::cmp::Reverse(run.status));
        shown.truncate(RUNS_SHOWN);
    }
    let row = |run: &RunSummary| {
        vec![
            run.part.clone(),
            run.run.to_string(),
            or_dash(run.start.map(local_time)),
            run.state.to_string(),
            run.status.to_string(),
            cut(&fold_host_list(run.hosts.iter().map(String::as_str))),
            run.first_finding.clone().unwrap_or_default(),
        ]
    };
    let columns = [
        "JOB",
        "RUN",
        "START",
        "STATE",
        "STATUS",
        "HOSTS",
        "FIRST FINDING",
    ]
    .map(Column::text);
    writeln!(out)?;
    colour.table(out, &lines_of(&columns, shown.into_iter().map(row)))?;
    if runs.len() > RUNS_SHOWN {
        writeln!(
            out,
            "and {} more; --json has them all",
            runs.len() - RUNS_SHOWN
        )?;
    }
    if runs.iter().any(|run| run.run > 1) {
        writeln!(out, "The verdict is on one run; --run N gives another.")?;
    }
    Ok(())
}

fn describe(record: &JobRecord) -> Vec<String> {
    let job = &record.job;
    let mut lines = vec![format!(
        "Job {} ({}) of {} on {}",
        job.id,
        job.name,
        job.user,
        hosts_in_words(&job.hosts)
    )];
    let since = job
        .start
        .map(|start| format!(" from {}", local_time(start)))
        .unwrap_or_default();
    let last_seen = local_time(record.last_seen);
    let period = match record.state {
        JobState::Running => format!("running{since}"),
        JobState::Suspended => format!("suspended, after running{since}"),
        JobState::Ended => format!("ran{since} until about {last_seen}"),
        JobState::Unknown => format!("ran{since}, and was last listed at {last_seen}"),
    };
    let watched =
        humantime::format_duration(Duration::from_secs(record.watched_seconds.round() as u64));
    lines.push(format!("  {period}; watched for {watched}"));
    let traffic = record.traffic;
    if let (Some(sent), Some(received)) = (
        traffic.transmit_bytes_per_second,
        traffic.receive_bytes_per_second,
    ) {
        let when = if record.is_watched {
            "now"
        } else {
            "on average"
        };
        let stalled = traffic
            .stalled
            .map(|share| format!("; stalled up to {} of the time", percent(share)));
        lines.push(format!(
            "  traffic {when}: {} out, {} in{}",
            bit_rate(sent),
            bit_rate(received),
            stalled.unwrap_or_default()
        ));
    }
    if record.has_more_findings {
        lines
            .push("  not all its past findings are kept; `ibmon events --job` has them".to_owned());
    }
    if !record.shared_hosts.is_empty() {
        lines.push(format!(
            "  it shares {} with other jobs, so the traffic is not its own alone",
            hosts_in_words(&record.shared_hosts)
        ));
    }
    lines
}
