//! The findings, under a first line in the format of a Nagios or Icinga plugin:
//! `IBMON STATUS - text | performance data`.

use std::io::{self, Write};

use super::colour::{Colour, Tone};
use crate::model::hosts_in_words;
use crate::model::{
    Coverage, Finding, Severity, Verdict, count_of, first_few, local_time, printable,
};

/// With `InfoFindings::FirstFew`, those of one check beyond this many are only counted.
const INFO_FINDINGS_PER_CHECK: usize = 3;

/// Which findings of severity `info` to show. Worse ones are always shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InfoFindings {
    FirstFew,
    All,
}

pub(crate) fn write_findings(
    verdict: &Verdict,
    info_findings: InfoFindings,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_status(verdict, None, colour, out)?;
    write_each_finding(verdict, info_findings, colour, out)
}

/// The first line, which is all that Nagios shows.
pub(super) fn write_status(
    verdict: &Verdict,
    caveat: Option<&str>,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut text = sanitized(&status_text(verdict, coverage_text(verdict.coverage)));
    if let Some(caveat) = caveat {
        text += &format!("; {caveat}");
    }
    let first_line = format!("{text} | {}", performance_data(verdict));
    colour.line(out, Tone::Heading, &first_line)
}

/// The same, for a command that has its own words for what it has read.
pub(super) fn status_line(verdict: &Verdict, what_was_read: String) -> String {
    let text = sanitized(&status_text(verdict, what_was_read));
    format!("{text} | {}", performance_data(verdict))
}

pub(super) fn write_each_finding(
    verdict: &Verdict,
    info_findings: InfoFindings,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Some(gap) = &verdict.jobs_gap {
        colour.line(out, Tone::Warning, &sanitized(&format!("GAP {gap}")))?;
    }

    for group in verdict.findings.chunk_by(are_alike) {
        let is_cut = group[0].severity == Severity::Info && info_findings == InfoFindings::FirstFew;
        let shown = if is_cut {
            group.len().min(INFO_FINDINGS_PER_CHECK)
        } else {
            group.len()
        };
        for finding in &group[..shown] {
            write_dated_finding(finding, verdict.period.is_some(), colour, out)?;
        }
        let hidden = group.len() - shown;
        if hidden > 0 {
            let line = format!("  and {hidden} more like it; --all shows them");
            colour.line(out, Tone::Quiet, &line)?;
        }
    }
    for finding in &verdict.silenced {
        write_finding(finding, colour, out)?;
    }
    Ok(())
}

/// The first line is short and has no performance data, so that it serves as a node's drain reason.
pub(crate) fn write_local_findings(
    verdict: &Verdict,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let alarms = verdict.findings.iter().filter(|finding| finding.is_alarm());
    let reasons: Vec<String> = alarms
        .map(|finding| {
            let is_of_port = finding.ends.iter().any(|end| end.port.is_some());
            if is_of_port {
                format!("{} {}", finding.fabric, finding.summary())
            } else {
                finding.summary()
            }
        })
        .collect();
    let text = match &verdict.error {
        Some(error) => error.clone(),
        None if reasons.is_empty() => {
            format!("{} active", count_of(verdict.coverage.ports, "port"))
        }
        None => first_few(&reasons),
    };
    let status = verdict.status.to_string().to_uppercase();
    colour.line(
        out,
        Tone::Heading,
        &sanitized(&format!("IBMON {status} - {text}")),
    )?;
    for finding in &verdict.findings {
        write_finding(finding, colour, out)?;
    }
    Ok(())
}

fn check_name(finding: &Finding) -> String {
    finding.check.to_string()
}

fn are_alike(a: &Finding, b: &Finding) -> bool {
    a.severity == b.severity && check_name(a) == check_name(b)
}

/// Nagios takes whatever follows a `|` for performance data. Control characters go too, because
/// the text may come from a daemon over the network.
pub(super) fn sanitized(text: &str) -> String {
    printable(text).replace('|', "/")
}

/// Such as `IBMON WARNING - 0 critical, 1 warning, first CHECK at PLACE; read 8 of 8 ports`.
pub(super) fn status_text(verdict: &Verdict, what_was_read: String) -> String {
    let mut parts = Vec::new();
    if let Some(worst) = verdict.findings.first()
        && worst.severity > Severity::Info
    {
        parts.push(format!(
            "{} critical, {}, first {} at {}",
            verdict.count(Severity::Critical),
            count_of(verdict.count(Severity::Warning), "warning"),
            check_name(worst),
            worst.place()
        ));
    }
    if let Some(error) = &verdict.error {
        parts.push(error.to_string());
    }
    parts.push(what_was_read);
    if !verdict.about.is_empty() {
        parts.push(format!("about {}", first_few(&verdict.about)));
    }
    parts.extend(verdict.period.as_ref().map(|it| it.period.to_string()));

    let status = verdict.status.to_string().to_uppercase();
    format!("IBMON {status} - {}", parts.join("; "))
}

fn coverage_text(coverage: Coverage) -> String {
    if coverage.ports == 0 {
        return "no port was read".to_owned();
    }
    let read = coverage.read;
    let mut text = format!("read {read} of {}", count_of(coverage.to_read(), "port"));
    if read == 0 {
        text += ", so no counters were judged";
    } else if coverage.compared == 0 {
        text += " once, so no rates were judged";
    } else if coverage.compared < read {
        text += &format!(", {} of them only once", read - coverage.compared);
    }
    if coverage.excused > 0 {
        text += &format!("; {} more excused", coverage.excused);
    }
    if coverage.gaps > 0 {
        text += &format!("; {}", count_of(coverage.gaps, "gap"));
    }
    text
}

/// Each figure is `name=value`, and may go on `;warning;critical;min;max`.
fn performance_data(verdict: &Verdict) -> String {
    let critical = verdict.count(Severity::Critical);
    let warning = verdict.count(Severity::Warning);
    let info = verdict.count(Severity::Info);
    let read = verdict.coverage.read;
    let ports = verdict.coverage.to_read();
    format!("critical={critical} warning={warning} info={info} ports_read={read};;;0;{ports}")
}

pub(super) fn write_finding(
    finding: &Finding,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_dated_finding(finding, false, colour, out)
}

/// One that is over always has its times. An open one has its start if the question `is_of_past`.
fn write_dated_finding(
    finding: &Finding,
    is_of_past: bool,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let state = match finding.silence {
        Some(_) => "SILENCED".to_owned(),
        None => finding.severity.to_string().to_uppercase(),
    };
    let title = format!("{state} {}: {}", check_name(finding), finding.place());
    let summary = finding.summary().to_string();
    let next_step = match &finding.silence {
        Some(silence) => format!("until {:.0}: {}", silence.until, silence.reason),
        None => format!("to do: {}", finding.advice()),
    };
    let id = format!("  id: {}", finding.id);

    writeln!(out)?;
    colour.line(out, tone_of(finding), &sanitized(&title))?;
    writeln!(out, "  {}", sanitized(&summary))?;
    if needs_hosts_named(finding) {
        writeln!(
            out,
            "  hosts: {}",
            sanitized(&hosts_in_words(&finding.hosts))
        )?;
    }
    if let Some(sites) = finding.words_on_sites() {
        writeln!(out, "  where: {}", sanitized(&sites))?;
    }
    for line in finding.lines_on_jobs() {
        writeln!(out, "  {}", sanitized(&line))?;
    }
    if let Some(until) = finding.until {
        let since = finding
            .since
            .map(|since| format!("from {} ", local_time(since)));
        writeln!(
            out,
            "  seen {}until {}",
            since.unwrap_or_default(),
            local_time(until)
        )?;
    } else if let Some(since) = finding.since.filter(|_| is_of_past) {
        writeln!(out, "  seen from {}, and still open", local_time(since))?;
    }
    writeln!(out, "  {}", sanitized(&next_step))?;
    colour.line(out, Tone::Quiet, &sanitized(&id))
}

/// A single host is in the title already.
fn needs_hosts_named(finding: &Finding) -> bool {
    finding.severity > Severity::Info && finding.hosts.len() > 1
}

fn tone_of(finding: &Finding) -> Tone {
    if finding.silence.is_some() {
        Tone::Quiet
    } else if finding.severity == Severity::Info {
        Tone::Plain
    } else {
        Tone::Warning
    }
}
