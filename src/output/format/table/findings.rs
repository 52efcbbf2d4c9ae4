//! The findings, under a first line that suits Nagios and Icinga.

use std::io::{self, Write};

use super::{Colour, Tone};
use crate::model::{Coverage, Finding, Severity, Verdict, count_of, printable};

/// Information beyond this many lines for one check is only counted.
const NOTES_PER_CHECK: usize = 3;

/// Nagios takes whatever follows a `|` for performance data. A daemon's text is from outside too.
fn plain(text: &str) -> String {
    printable(text).replace('|', "/")
}

fn coverage(
    Coverage {
        ports,
        read,
        compared,
        gaps,
    }: Coverage,
) -> String {
    let caveat = match (read, compared) {
        (0, _) => ", so no counters were judged".to_owned(),
        (_, 0) => " once, so no rates were judged".to_owned(),
        _ if compared < read => format!(", {} of them only once", read - compared),
        _ => String::new(),
    };
    format!(
        "read {read} of {}{caveat}{}",
        count_of(ports, "port"),
        if gaps > 0 {
            format!("; {}", count_of(gaps, "gap"))
        } else {
            String::new()
        }
    )
}

pub(crate) fn write_verdict(
    verdict: &Verdict,
    shows_all: bool,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let [critical, warning, info] = [Severity::Critical, Severity::Warning, Severity::Info]
        .map(|severity| verdict.count(severity));
    let worst = verdict
        .findings
        .first()
        .filter(|worst| worst.severity > Severity::Info);
    let headline = match worst {
        Some(worst) => format!(
            "{critical} critical, {}, first {} at {}; ",
            count_of(warning, "warning"),
            worst.check,
            worst.place()
        ),
        None => String::new(),
    };
    let error = verdict
        .error
        .as_ref()
        .map(|error| format!("{error}; "))
        .unwrap_or_default();
    let (status, Coverage { ports, read, .. }) =
        (verdict.status.as_str().to_uppercase(), verdict.coverage);
    let scope = if ports == 0 {
        "no port was read".to_owned()
    } else {
        coverage(verdict.coverage)
    };
    let first = plain(&format!("IBMON {status} - {headline}{error}{scope}"));
    colour.line(
        out,
        Tone::Heading,
        &format!("{first} | critical={critical} warning={warning} info={info} ports_read={read};;;0;{ports}"),
    )?;

    for group in verdict
        .findings
        .chunk_by(|a, b| (a.severity, &a.check) == (b.severity, &b.check))
    {
        let shown = if group[0].severity == Severity::Info && !shows_all {
            NOTES_PER_CHECK
        } else {
            usize::MAX
        };
        group
            .iter()
            .take(shown)
            .try_for_each(|finding| write_finding(finding, colour, out))?;
        if group.len() > shown {
            colour.line(
                out,
                Tone::Quiet,
                &format!(
                    "  and {} more like it; --all shows them",
                    group.len() - shown
                ),
            )?;
        }
    }
    verdict
        .silenced
        .iter()
        .try_for_each(|finding| write_finding(finding, colour, out))
}

fn write_finding(finding: &Finding, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let (word, tone, advice) = match &finding.silence {
        Some(silence) => (
            "silenced",
            Tone::Quiet,
            format!("until {:.0}: {}", silence.until, silence.reason),
        ),
        None => (
            finding.severity.as_str(),
            if finding.severity == Severity::Info {
                Tone::Plain
            } else {
                Tone::Warning
            },
            format!("to do: {}", finding.advice),
        ),
    };
    writeln!(out)?;
    colour.line(
        out,
        tone,
        &plain(&format!(
            "{} {}: {}",
            word.to_uppercase(),
            finding.check,
            finding.place()
        )),
    )?;
    writeln!(out, "  {}\n  {}", plain(&finding.summary), plain(&advice))?;
    colour.line(out, Tone::Quiet, &plain(&format!("  id: {}", finding.id)))
}
