//! Physical errors, judged by their rate.

use crate::{
    analysis::check::evidence::{Evidence, id_of, on_link, span},
    model::{
        Counter::{self, *},
        End, Finding, Link, Node, Port, PortId, Severity, count_of,
    },
};

const ADVICE: &str = "reseat the cable and clean its ends; if the errors go on, replace it";
const OVER_LIMIT: &str = "is over the threshold file's limit";
const BIT_ERRORS: [Counter; 2] = [SymbolErrors, RcvErrors];
/// Each means that a burst of errors got the better of the link.
const FAILURES: [Counter; 3] = [
    LinkErrorRecovery,
    LocalLinkIntegrityErrors,
    ExcessiveBufferOverruns,
];
const CRITICAL_FACTOR: f64 = 1000.0;
/// A fabric that has run for a year has old errors everywhere.
const MOST_HARMLESS: usize = 10;

/// The lowest mean that gives this many events one time in twenty, by Wilson and Hilferty's formula.
fn at_least(events: u64) -> f64 {
    let n = events as f64;
    n * (1.0 - 1.0 / (9.0 * n) - 1.645 / (3.0 * n.sqrt())).powi(3)
}

fn listed(counts: impl Iterator<Item = (Counter, u64)>) -> String {
    counts
        .map(|(counter, count)| format!("{counter} {count}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// The verdict on what one end receives, with its weight.
fn judge(evidence: &Evidence, end: (&Node, &Port)) -> Option<(Severity, f64, String)> {
    let (id, settings, name) = (id_of(end), evidence.settings, End::port(end));
    let reading = evidence.fabric.reading(id)?;
    let counters = &reading.counters;
    let is_over = |&(counter, count): &(Counter, u64)| {
        settings.thresholds.get(counter).map(|limit| count > limit)
    };
    let physical = || {
        BIT_ERRORS.into_iter().chain(FAILURES).filter(|&counter| {
            counters
                .get(counter)
                .and_then(|count| is_over(&(counter, count)))
                != Some(false)
        })
    };
    let rises = || {
        physical()
            .map(|counter| (counter, evidence.rise(id, counter)))
            .filter(|entry| entry.1 > 0)
    };
    let over = || counters.iter().filter(|entry| is_over(entry) == Some(true));
    let floor = if over().next().is_some() {
        Severity::Warning
    } else {
        Severity::Info
    };
    if rises().next().is_none() {
        let old = || {
            physical().filter_map(|counter| {
                Some((counter, counters.get(counter).filter(|&count| count > 0)?))
            })
        };
        let trend = match &reading.rates {
            Some(rates) if physical().any(|counter| rates.rise(counter) > 0) => {
                "came as its link went down"
            }
            Some(_) if !physical().any(|counter| reading.is_saturated(counter)) => "are not rising",
            _ => "may be old",
        };
        let limits = over().map(|(counter, count)| {
            format!(
                "{counter} {count} (limit {})",
                settings.thresholds.get(counter).unwrap_or(0)
            )
        });
        return match floor {
            Severity::Warning => Some((
                floor,
                0.0,
                format!(
                    "{name} {OVER_LIMIT}: {}",
                    limits.collect::<Vec<_>>().join(", ")
                ),
            )),
            _ => old().map(|entry| entry.1).max().map(|most| {
                (
                    floor,
                    -1.0 / most as f64,
                    format!("{name} has errors that {trend}: {}", listed(old())),
                )
            }),
        };
    }
    let seconds = evidence.seconds(id);
    // One bad bit can count as both a symbol error and a bad packet.
    let errors = rises()
        .filter(|entry| BIT_ERRORS.contains(&entry.0))
        .map(|entry| entry.1)
        .max()
        .unwrap_or(0);
    let bits = end
        .1
        .data_rate_bps()
        .map(|bps| bps as f64 * seconds)
        .filter(|&bits| bits > 0.0 && errors > 0);
    let (rate, sure_rate) = bits.map_or((0.0, 0.0), |bits| {
        (errors as f64 / bits, at_least(errors) / bits)
    });
    let (limit, has_failed) = (
        settings.bit_error_rate,
        rises().any(|entry| FAILURES.contains(&entry.0)),
    );
    let (severity, estimate) = match bits {
        None => (
            if has_failed || errors as f64 > seconds {
                Severity::Warning
            } else {
                Severity::Info
            },
            String::new(),
        ),
        _ if sure_rate > limit * CRITICAL_FACTOR => (
            Severity::Critical,
            format!(", a bit error rate of about {rate:.0e}"),
        ),
        _ if sure_rate > limit => (
            Severity::Warning,
            format!(", a bit error rate of about {rate:.0e} against a limit of {limit:.0e}"),
        ),
        _ if has_failed => (Severity::Warning, String::new()),
        _ if rate > limit => (
            Severity::Info,
            ", too few to tell its bit error rate in so short a time".to_owned(),
        ),
        _ => (
            Severity::Info,
            format!(", within the bit error rate of {limit:.0e}"),
        ),
    };
    let is_stuck = rises().any(|entry| reading.is_saturated(entry.0));
    let counted = format!(
        "counted {}{} in {}",
        if is_stuck { "at least " } else { "" },
        listed(rises()),
        span(seconds)
    );
    Some((
        severity.max(floor),
        rate,
        format!("{name} {counted}{estimate}{}", evidence.details(id, false)),
    ))
}

fn on_cable(evidence: &Evidence, link: Link) -> Option<Finding> {
    let mut verdicts: Vec<_> = link
        .into_iter()
        .filter_map(|end| judge(evidence, end))
        .collect();
    verdicts.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let (severity, weight, is_by_limit) = verdicts
        .first()
        .map(|first| (first.0, first.1, first.2.contains(OVER_LIMIT)))?;
    let summary = verdicts
        .into_iter()
        .filter(|verdict| verdict.0 == severity || verdict.0 > Severity::Info)
        .map(|verdict| verdict.2);
    let advice = if severity == Severity::Info {
        "nothing yet; a longer --window or the daemon judges more finely"
    } else if is_by_limit {
        "find out what raised it, and clear it with `perfquery -R`"
    } else {
        ADVICE
    };
    Some(Finding {
        weight,
        ..on_link(
            link,
            severity,
            summary.collect::<Vec<_>>().join("; "),
            advice,
        )
    })
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let watched: Vec<_> = BIT_ERRORS
        .into_iter()
        .chain(FAILURES)
        .chain(evidence.settings.thresholds.iter().map(|entry| entry.0))
        .collect();
    let counting = evidence.fabric.read_ports().filter(|(_, _, reading)| {
        watched
            .iter()
            .any(|&counter| reading.counters.get(counter) > Some(0))
    });
    let suspects = evidence.links_at(
        counting
            .map(|(node, port, _)| node.port_id(port))
            .chain(evidence.recent.ports()),
    );
    let mut findings: Vec<_> = suspects
        .into_iter()
        .filter_map(|link| on_cable(evidence, link))
        .collect();
    findings.sort_by(|a, b| {
        b.severity
            .cmp(&a.severity)
            .then(b.weight.total_cmp(&a.weight))
    });
    let faulty = findings.partition_point(|finding| finding.severity > Severity::Info);
    if let more @ 1.. = findings.len().saturating_sub(faulty + MOST_HARMLESS) {
        findings.truncate(faulty + MOST_HARMLESS);
        let summary = format!("{} more with old or few errors", count_of(more, "link"));
        findings.push(Finding {
            weight: f64::MIN,
            ..evidence.on_fabric(
                "more",
                Vec::new(),
                Severity::Info,
                summary,
                "`ibmon counters` lists them",
            )
        });
    }

    // A switch that has begun to forward a bad packet can only mark it. Those further on count the mark.
    let victims: Vec<PortId> = evidence
        .recent
        .ports()
        .filter(|&id| evidence.rise(id, RcvRemotePhysicalErrors) > 0)
        .collect();
    let words = format!(
        "{} got packets that were spoilt on an earlier link",
        count_of(victims.len(), "port")
    );
    match findings.first_mut() {
        _ if victims.is_empty() => {}
        Some(worst) if worst.severity > Severity::Info => {
            worst.summary += &format!("; {words}, and need nothing")
        }
        _ => {
            let ends = victims
                .iter()
                .filter_map(|&id| evidence.fabric.topology.port(id))
                .map(End::port)
                .collect();
            findings.push(evidence.on_fabric(
                "remote",
                ends,
                Severity::Info,
                words,
                "their own cables are fine; the source is upstream",
            ));
        }
    }
    findings
}
