//! A counter that is stuck at its maximum, and so can show no new error.

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{
        Cause, Counter, CounterGroup, CounterSet, End, LinkRef, PortRef, Reading, SaturatedPort,
        Severity,
    },
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let mut with_errors_hidden = Vec::new();
    let mut merely_busy = Vec::new();
    for entry in evidence.fabric.ports_read() {
        if entry.reading.saturated.is_empty() {
            continue;
        }
        if saturated_fault_counters(entry.reading).is_empty() {
            merely_busy.push(entry.port_ref());
        } else {
            with_errors_hidden.push(entry.id());
        }
    }

    let mut drafts = Vec::new();
    for link in evidence.links_of(with_errors_hidden.into_iter()) {
        drafts.push(on_link(evidence, link));
    }
    if !merely_busy.is_empty() {
        drafts.push(on_busy_ports(merely_busy));
    }
    drafts
}

fn saturated_fault_counters(reading: &Reading) -> CounterSet {
    let saturated = reading.saturated.iter();
    saturated.filter(|&counter| shows_faults(counter)).collect()
}

fn shows_faults(counter: Counter) -> bool {
    match counter {
        // These two count up in the normal running of a fabric.
        Counter::Vl15Dropped | Counter::RcvSwitchRelayErrors => false,
        _ => counter.spec().group == CounterGroup::Errors,
    }
}

fn on_link(evidence: &Evidence, link: LinkRef) -> Draft {
    let mut ports = Vec::new();
    for end in link.ends() {
        let Some(reading) = evidence.fabric.reading(end.id()) else {
            continue;
        };
        let counters = saturated_fault_counters(reading);
        if !counters.is_empty() {
            ports.push(SaturatedPort {
                end: End::at(end),
                counters,
            });
        }
    }
    let witnesses = ports.iter().filter_map(|port| port.end.port_id()).collect();
    let cause = Cause::ErrorCountersSaturated {
        ports: ports.into(),
    };
    Draft::on_link(link, Severity::Warning, cause).with_witnesses(witnesses)
}

/// The other counters fill within seconds on a port that is merely busy, so they share one note.
fn on_busy_ports(ports: Vec<PortRef>) -> Draft {
    let cause = Cause::RoutineCountersSaturated { ports: ports.len() };
    let ends = ports.into_iter().map(End::at);
    Draft::on_fabric(Topic::General, ends, Severity::Info, cause)
}
