//! A counter that is stuck at its maximum, and so can show no new error.

use crate::{
    analysis::check::evidence::{Evidence, id_of, on_link},
    model::{Counter, CounterGroup, CounterSet, End, Finding, Reading, Severity, count_of},
};

const ADVICE: &str =
    "let ibmon reset it with --reset-threshold 80, or run `perfquery -R`; then check again";

fn stuck_errors(reading: &Reading) -> CounterSet {
    // These two count up in the normal running of a fabric.
    let is_telling = |counter: &Counter| {
        counter.spec().group == CounterGroup::Errors
            && !matches!(
                counter,
                Counter::Vl15Dropped | Counter::RcvSwitchRelayErrors
            )
    };
    reading.saturated.iter().filter(is_telling).collect()
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let ports = evidence
        .fabric
        .read_ports()
        .filter(|(_, _, reading)| !reading.saturated.is_empty());
    let (blind, busy): (Vec<_>, Vec<_>) =
        ports.partition(|(_, _, reading)| !stuck_errors(reading).is_empty());
    let cables = evidence
        .links_at(blind.into_iter().map(|(node, port, _)| node.port_id(port)))
        .into_iter()
        .map(|link| {
            let stuck = link.into_iter().filter_map(|end| {
                Some((
                    end,
                    evidence
                        .fabric
                        .reading(id_of(end))
                        .map(stuck_errors)
                        .filter(|set| !set.is_empty())?,
                ))
            });
            let words: Vec<_> = stuck
                .map(|(end, counters)| {
                    format!(
                        "{} on {}",
                        counters
                            .iter()
                            .map(Counter::name)
                            .collect::<Vec<_>>()
                            .join(" "),
                        End::port(end)
                    )
                })
                .collect();
            on_link(
                link,
                Severity::Warning,
                format!(
                    "stuck at the maximum, so new errors cannot be seen: {}",
                    words.join("; ")
                ),
                ADVICE,
            )
        });
    // These fill within seconds on a port that is merely busy.
    let others = (!busy.is_empty()).then(|| {
        let summary = format!(
            "traffic, wait, relay or VL15 counters are full on {}, and count no further",
            count_of(busy.len(), "port")
        );
        evidence.on_fabric(
            "",
            busy.iter()
                .map(|&(node, port, _)| End::port((node, port)))
                .collect(),
            Severity::Info,
            summary,
            ADVICE,
        )
    });
    cables.chain(others).collect()
}
