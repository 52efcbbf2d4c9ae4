//! A verdict in brief: many like findings as one, and those that need no work as a count.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::Value;

use super::{
    colour::{Colour, Tone},
    plain_text::sanitized,
};
use crate::model::{
    CheckKind, Exposure, Finding, Severity, Verdict, count_of, first_few, hosts_in_words,
    local_time,
};

/// So many alarms of one check and severity no longer fit on a screen.
const FEWEST_FOLDED: usize = 8;
/// How many of them get a line of their own.
const PLACES_LISTED: usize = 10;
const INFO_FINDINGS_PER_CHECK: usize = 3;

pub(super) enum Entry<'a> {
    One(&'a Finding),
    /// Alarms of one check and severity, the worst first.
    Many(Vec<&'a Finding>),
    /// Further information of the same check as the entry before.
    MoreLikeIt(usize),
}

pub(super) struct Folded<'a> {
    pub entries: Vec<Entry<'a>>,
    silenced: usize,
    links_with_old_errors: usize,
}

impl<'a> Folded<'a> {
    pub fn of(verdict: &'a Verdict) -> Self {
        let mut shown = Vec::new();
        let mut old_errors = 0;
        for finding in &verdict.findings {
            match links_with_old_errors(finding) {
                0 => shown.push(finding),
                links => old_errors += links,
            }
        }
        let likeness = |finding: &&'a Finding| (finding.severity, finding.check.as_ref());
        let counts = shown.iter().counts_by(likeness);

        let mut entries = Vec::new();
        let mut folded_kinds = Vec::new();
        for &finding in &shown {
            let kind = likeness(&finding);
            let is_info = finding.severity == Severity::Info;
            let most_in_full = match is_info {
                true => INFO_FINDINGS_PER_CHECK,
                false => FEWEST_FOLDED - 1,
            };
            if counts[&kind] <= most_in_full {
                entries.push(Entry::One(finding));
            } else if !folded_kinds.contains(&kind) {
                folded_kinds.push(kind);
                let alike = shown
                    .iter()
                    .copied()
                    .filter(|other| likeness(other) == kind);
                if is_info {
                    entries.extend(alike.take(most_in_full).map(Entry::One));
                    entries.push(Entry::MoreLikeIt(counts[&kind] - most_in_full));
                } else {
                    entries.push(Entry::Many(alike.collect()));
                }
            }
        }
        Self {
            entries,
            silenced: verdict.silenced.len(),
            links_with_old_errors: old_errors,
        }
    }

    pub fn words_on_counted(&self) -> Option<String> {
        let mut parts = Vec::new();
        if self.silenced > 0 {
            parts.push(count_of(self.silenced, "silenced finding"));
        }
        if self.links_with_old_errors > 0 {
            let links = count_of(self.links_with_old_errors, "link");
            parts.push(format!("{links} with old or few errors"));
        }
        let counts = parts.join(", and ");
        (!parts.is_empty()).then(|| format!("Not shown: {counts}; --all has them."))
    }
}

/// How many such links it stands for. It goes by the evidence, which a daemon's answer has too.
fn links_with_old_errors(finding: &Finding) -> usize {
    if finding.check != CheckKind::LinkErrors || finding.severity != Severity::Info {
        return 0;
    }
    let evidence = finding.cause.evidence();
    match evidence.get("ports").and_then(Value::as_array) {
        Some(ports) => usize::from(ports.iter().all(|port| port.get("rises").is_none())),
        None => evidence.get("links").and_then(Value::as_u64).unwrap_or(0) as usize,
    }
}

pub(super) fn write_many(
    findings: &[&Finding],
    is_of_past: bool,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(first) = findings.first() else {
        return Ok(());
    };
    let severity = first.severity.to_string().to_uppercase();
    let title = format!("{severity} {}: {} findings", first.check, findings.len());
    writeln!(out)?;
    colour.line(out, Tone::of(first), &sanitized(&title))?;

    let mut lines = Vec::new();
    for finding in findings.iter().take(PLACES_LISTED) {
        lines.push(format!("- {}: {}", finding.place(), finding.summary()));
    }
    if findings.len() > PLACES_LISTED {
        lines.push(format!("- and {} more", findings.len() - PLACES_LISTED));
    }
    let hosts = findings.iter().flat_map(|it| &it.hosts).unique();
    let hosts: Vec<String> = hosts.cloned().collect();
    if !hosts.is_empty() {
        lines.push(format!("hosts: {}", hosts_in_words(&hosts)));
    }
    let touched = findings.iter().filter_map(|it| it.jobs.as_ref());
    let hit = touched.flat_map(|jobs| jobs.at_least(Exposure::Own));
    let hit: Vec<_> = hit.unique().collect();
    if !hit.is_empty() {
        lines.push(format!("{}: {}", Exposure::Own.label(), first_few(&hit)));
    }
    lines.extend(words_on_times(findings).filter(|_| is_of_past));
    lines.push(match findings.iter().map(|it| it.advice()).all_equal() {
        true => format!("to do: {}", first.advice()),
        false => format!("to do for the first: {}", first.advice()),
    });
    for line in lines {
        writeln!(out, "  {}", sanitized(&line))?;
    }
    colour.line(out, Tone::Quiet, "  --all shows each, with its id")
}

fn words_on_times(findings: &[&Finding]) -> Option<String> {
    let since = local_time(findings.iter().filter_map(|it| it.since).min()?);
    let open = findings.iter().filter(|it| it.until.is_none()).count();
    Some(match findings.iter().filter_map(|it| it.until).max() {
        Some(until) if open == 0 => format!("seen from {since} until {}", local_time(until)),
        _ => format!("seen from {since}, and {open} still open"),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::{
        model::{Coverage, Finding, Verdict},
        output::format::table::{Detail, Reader, VerdictStyle, write_findings},
    };

    fn errors_on(host: usize, severity: &str, port: serde_json::Value) -> Finding {
        let finding = json!({
            "id": format!("link_errors/0x0000000000000001:{host}"),
            "check": "link_errors",
            "severity": severity,
            "fabric": "compute",
            "ends": [{"name": "leaf1", "port": host}, {"name": format!("gpu{host}"), "port": 1}],
            "hosts": [format!("gpu{host}")],
            "summary": "errors",
            "advice": "reseat it",
            "evidence": {"ports": [port]},
        });
        serde_json::from_value(finding).unwrap()
    }

    fn bad_night(detail: Detail, reader: Reader) -> String {
        let new = (1..=30).map(|host| errors_on(host, "warning", json!({"rises": {}})));
        let old = (31..=35).map(|host| errors_on(host, "info", json!({"counters": {}})));
        let mut silenced = errors_on(36, "critical", json!({"rises": {}}));
        let silence = json!({"reason": "on order", "until": "2030-01-01T00:00:00Z"});
        silenced.silence = serde_json::from_value(silence).unwrap();
        let findings = new.chain(old).chain([silenced]).collect();
        let style = VerdictStyle {
            detail,
            reader,
            ..VerdictStyle::WHOLE
        };
        let mut out = Vec::new();
        write_findings(
            &Verdict::new(Coverage::default(), findings, None),
            style,
            &mut out,
        )
        .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn thirty_like_findings_are_one_and_the_rest_a_line_of_counts() {
        let text = bad_night(Detail::Brief, Reader::Person);
        let lines: Vec<&str> = text.lines().collect();

        assert!(
            lines[0].ends_with("0 critical, 30 warnings; no port was read"),
            "{text}"
        );
        assert_eq!(lines[2], "WARNING link_errors: 30 findings");
        assert!(lines.contains(&"  hosts: gpu[1-30]"), "{text}");
        let counts = "Not shown: 1 silenced finding, and 5 links with old or few errors";
        assert!(lines[18].starts_with(counts), "{text}");
        assert_eq!(lines.len(), 19);
    }

    #[test]
    fn a_pipe_has_the_first_place_and_the_performance_data_and_all_has_every_id() {
        let text = bad_night(Detail::All, Reader::Program);

        let first_line = text.lines().next().unwrap();
        assert!(first_line.contains("first link_errors at leaf1 port 1"));
        assert!(first_line.contains("| critical=0 warning=30 info=5"));
        assert_eq!(text.matches("  id: ").count(), 36);
    }
}
