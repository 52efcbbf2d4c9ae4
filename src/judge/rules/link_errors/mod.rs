//! Physical errors. Each end of a link is judged by itself (`port`), and the link by its worse end.

mod port;

use port::{JudgedPort, judge_port};
use serde_json::json;

use super::counter_saturated::saturated_ends;
use crate::{
    judge::{
        bit_errors::PHYSICAL_ERRORS,
        evidence::Evidence,
        fault::{Fault, Rank},
    },
    model::{Cause, Counter, End, LinkRef, PortId, Reading, Severity, count_of},
};

/// A fabric that has run for a year has old errors everywhere, so only this many harmless links get
/// findings of their own.
const MAX_HARMLESS: usize = 10;

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut links: Vec<JudgedLink> = suspects(evidence)
        .into_iter()
        .filter_map(|link| JudgedLink::new(evidence, link))
        .collect();
    links.sort_by(|a, b| a.rank.worst_first(b.rank));
    let faulty = links.partition_point(|link| link.rank.severity > Severity::Info);
    let left_out = links.len().saturating_sub(faulty + MAX_HARMLESS);
    links.truncate(faulty + MAX_HARMLESS);

    // Packets that were spoilt upstream are put down to the worst link, if that one is faulty.
    let downstream = ports_downstream(evidence);
    let mut faults = Vec::new();
    for (position, link) in links.into_iter().enumerate() {
        let is_culprit = position == 0 && faulty > 0;
        faults.push(link.into_fault(evidence, if is_culprit { downstream.len() } else { 0 }));
    }
    if left_out > 0 {
        faults.push(on_links_left_out(evidence, left_out));
    }
    if faulty == 0 && !downstream.is_empty() {
        faults.push(on_unexplained_ports(evidence, &downstream));
    }
    faults
}

/// The links with an end that holds any error, or has lately counted one.
fn suspects<'a>(evidence: &Evidence<'a>) -> Vec<LinkRef<'a>> {
    let mut watched = PHYSICAL_ERRORS.to_vec();
    watched.extend(evidence.past.is_first_look.then_some(Counter::LinkDowned));
    watched.extend(evidence.settings.thresholds.present());
    let has_counted = |reading: &Reading| {
        let mut counters = watched.iter();
        counters.any(|&counter| reading.counters.get(counter).is_some_and(|count| count > 0))
    };
    let with_counts = evidence
        .fabric
        .ports_read()
        .filter(|entry| has_counted(entry.reading))
        .map(|entry| entry.id());
    evidence.links_of(with_counts.chain(evidence.ports_with_errors()))
}

/// The ports that got packets which were already marked as bad. A switch that has begun to forward
/// a bad packet can only mark it, and those further on count the mark.
fn ports_downstream(evidence: &Evidence) -> Vec<PortId> {
    let got_marked_packets = |&id: &PortId| {
        let periods = evidence.periods(id, |_| false);
        periods
            .iter()
            .any(|period| period.rise_per_window(Counter::RcvRemotePhysicalErrors) > 0)
    };
    evidence
        .ports_with_errors()
        .filter(got_marked_packets)
        .collect()
}

/// A link with errors at one end or both.
struct JudgedLink<'a> {
    link: LinkRef<'a>,
    /// That of its worse end.
    rank: Rank,
    /// The worse first.
    ports: Vec<JudgedPort>,
}

impl<'a> JudgedLink<'a> {
    /// `None` if neither end has errors.
    fn new(evidence: &Evidence, link: LinkRef<'a>) -> Option<Self> {
        let ends = link.ends().into_iter();
        let mut ports: Vec<_> = ends.filter_map(|end| judge_port(evidence, end)).collect();
        ports.sort_by(|a, b| a.rank.worst_first(b.rank));
        let rank = ports.first()?.rank;
        // Beside a faulty end, a harmless one is not worth a mention.
        if rank.severity > Severity::Info {
            ports.retain(|port| port.rank.severity > Severity::Info);
        }
        // Every link of a large fabric may have old errors.
        ports.shrink_to_fit();
        Some(Self { link, rank, ports })
    }

    fn into_fault(self, evidence: &Evidence, ports_downstream: usize) -> Fault {
        let bases: Vec<_> = self.ports.iter().filter_map(JudgedPort::basis).collect();
        let cause = Cause::LinkErrors {
            ports: self.ports.into_iter().map(|port| port.errors).collect(),
            is_harmless: self.rank.severity == Severity::Info,
            ports_downstream,
            saturated: saturated_ends(evidence, self.link),
        };
        let fault =
            Fault::on_link(self.link, self.rank.severity, cause).with_weight(self.rank.weight);
        fault.resting_on(bases)
    }
}

/// It ranks last, after the links that it adds to.
fn on_links_left_out(evidence: &Evidence, links: usize) -> Fault {
    let cause = Cause::with_evidence(
        format!("{} more with old or few errors", count_of(links, "link")),
        "`ibmon counters` lists them",
        json!({"links": links}),
    );
    Fault::on_fabric(evidence.topic("more"), [], Severity::Info, cause).with_weight(f64::MIN)
}

fn on_unexplained_ports(evidence: &Evidence, ports: &[PortId]) -> Fault {
    let topology = &evidence.fabric.topology;
    let found = ports.iter().filter_map(|&id| topology.find_port(id));
    let ends = found.map(End::at);
    let count = count_of(ports.len(), "port");
    let cause = Cause::with_evidence(
        format!("{count} got packets that were spoilt on an earlier link"),
        "their own cables are fine; the source is upstream",
        json!({"ports_downstream": ports.len()}),
    );
    Fault::on_fabric(evidence.topic("remote"), ends, Severity::Info, cause)
}
