//! The findings, under a first line in the format of a Nagios or Icinga plugin:
//! `IBMON STATUS - text | performance data`.

use std::io::{self, Write};

use super::{
    colour::{Colour, Tone},
    folded::{Entry, Folded, write_many},
    plain_text::sanitized,
};
use crate::model::{
    Coverage, Finding, Severity, Verdict, count_of, first_few, hosts_in_words, local_time,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Many like findings are one, and what needs no work is only counted.
    Brief,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    /// Someone at a terminal, who sees the findings under the first line.
    Person,
    /// Such as Nagios, which shows the first line alone and graphs its performance data.
    Program,
}

/// How a verdict is written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct VerdictStyle {
    pub detail: Detail,
    pub reader: Reader,
    pub colour: Colour,
}

impl VerdictStyle {
    /// For a file that is kept.
    pub const WHOLE: Self = Self {
        detail: Detail::All,
        reader: Reader::Program,
        colour: Colour::Off,
    };
}

pub(crate) fn write_findings(
    verdict: &Verdict,
    style: VerdictStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    FirstLine::of(verdict).write(style, out)?;
    write_each_finding(verdict, style, out)
}

/// Such as `IBMON WARNING - 0 critical, 1 warning, first CHECK at PLACE; read 8 of 8 ports | …`.
pub(super) struct FirstLine<'a> {
    pub verdict: &'a Verdict,
    pub what_was_read: String,
    pub caveat: Option<&'a str>,
    pub performance_data: String,
}

impl<'a> FirstLine<'a> {
    pub fn of(verdict: &'a Verdict) -> Self {
        Self {
            verdict,
            what_was_read: coverage_text(verdict.coverage),
            caveat: None,
            performance_data: performance_data(verdict),
        }
    }

    pub fn write(self, style: VerdictStyle, out: &mut dyn Write) -> io::Result<()> {
        let verdict = self.verdict;
        let mut parts = Vec::from_iter(alarms_in_words(verdict, style.reader));
        parts.extend(verdict.error.clone());
        parts.push(self.what_was_read);
        if !verdict.about.is_empty() {
            parts.push(format!("about {}", first_few(&verdict.about)));
        }
        parts.extend(verdict.period.as_ref().map(|it| it.period.to_string()));
        parts.extend(self.caveat.map(str::to_owned));

        let status = verdict.status.to_string().to_uppercase();
        let mut line = sanitized(&format!("IBMON {status} - {}", parts.join("; ")));
        if style.reader == Reader::Program {
            line += &format!(" | {}", self.performance_data);
        }
        style.colour.line(out, Tone::Heading, &line)
    }
}

fn alarms_in_words(verdict: &Verdict, reader: Reader) -> Option<String> {
    let worst = verdict.findings.first().filter(|it| it.is_alarm())?;
    let counts = format!(
        "{} critical, {}",
        verdict.count(Severity::Critical),
        count_of(verdict.count(Severity::Warning), "warning"),
    );
    Some(match reader {
        Reader::Person => counts,
        Reader::Program => format!("{counts}, first {} at {}", worst.check, worst.place()),
    })
}

pub(super) fn write_each_finding(
    verdict: &Verdict,
    style: VerdictStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let colour = style.colour;
    if let Some(gap) = &verdict.jobs_gap {
        colour.line(out, Tone::Warning, &sanitized(&format!("GAP {gap}")))?;
    }
    let is_of_past = verdict.period.is_some();
    if style.detail == Detail::All {
        let mut all = verdict.all_findings();
        return all.try_for_each(|finding| write_dated_finding(finding, is_of_past, colour, out));
    }

    let folded = Folded::of(verdict);
    for entry in &folded.entries {
        match entry {
            Entry::One(finding) => write_dated_finding(finding, is_of_past, colour, out)?,
            Entry::Many(findings) => write_many(findings, is_of_past, colour, out)?,
            Entry::MoreLikeIt(count) => {
                let line = format!("  and {count} more like it; --all shows them");
                colour.line(out, Tone::Quiet, &line)?;
            }
        }
    }
    if let Some(line) = folded.words_on_counted() {
        writeln!(out)?;
        colour.line(out, Tone::Quiet, &line)?;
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
    let title = format!("{state} {}: {}", finding.check, finding.place());
    let summary = finding.summary().to_string();
    let next_step = match &finding.silence {
        Some(silence) => format!("until {}: {}", local_time(silence.until), silence.reason),
        None => format!("to do: {}", finding.advice()),
    };
    let id = format!("  id: {}", finding.id);

    writeln!(out)?;
    colour.line(out, Tone::of(finding), &sanitized(&title))?;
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
