//! A counter that is stuck at its maximum, and so can show no new error.

use crate::{
    judge::{basis::Basis, evidence::Evidence, fault::Fault},
    model::{
        Cause, Counter, CounterGroup, CounterSet, End, LinkRef, PortRef, SaturatedPort, Severity,
    },
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut with_errors_hidden = Vec::new();
    let mut merely_busy = Vec::new();
    for entry in evidence.fabric.ports_read() {
        if entry.reading.saturated.is_empty() {
            continue;
        }
        if entry.reading.saturated.is_disjoint(fault_counters()) {
            merely_busy.push(entry.port_ref());
        } else {
            with_errors_hidden.push(entry.id());
        }
    }

    let mut faults = Vec::new();
    for link in evidence.links_of(with_errors_hidden.into_iter()) {
        faults.push(on_link(evidence, link));
    }
    faults.extend(on_busy_ports(evidence, merely_busy));
    faults
}

/// The error counters, but for two that count up in the normal running of a fabric.
fn fault_counters() -> CounterSet {
    CounterGroup::Errors.counters() - Counter::Vl15Dropped - Counter::RcvSwitchRelayErrors
}

/// The ends of the link at which new errors can no longer be seen.
pub(super) fn saturated_ends(evidence: &Evidence, link: LinkRef) -> Box<[SaturatedPort]> {
    let at = |end: PortRef| SaturatedPort::find(evidence.fabric, end.id(), fault_counters());
    link.ends().into_iter().filter_map(at).collect()
}

fn on_link(evidence: &Evidence, link: LinkRef) -> Fault {
    let ports = saturated_ends(evidence, link);
    let ids = ports.iter().filter_map(|port| port.end.port_id());
    let bases = ids.map(|id| Basis::counters(id, [])).collect::<Vec<_>>();
    let cause = Cause::ErrorCountersSaturated { ports };
    Fault::on_link(link, Severity::Warning, cause).resting_on(bases)
}

/// The other counters fill within seconds on a port that is merely busy, so they share one note.
fn on_busy_ports(evidence: &Evidence, ports: Vec<PortRef>) -> Option<Fault> {
    let first = SaturatedPort::find(evidence.fabric, ports.first()?.id(), CounterSet::all())?;
    let cause = Cause::RoutineCountersSaturated {
        ports: ports.len(),
        first: Box::new(first),
    };
    let ends = ports.into_iter().map(End::at);
    Some(Fault::on_fabric(
        evidence.topic(""),
        ends,
        Severity::Info,
        cause,
    ))
}
