//! Whatever could not be read, by its cause.
//!
//! A gap is either beyond a port, where a link is up and nothing answers (`peers`), or on a node
//! that discovery has found (`nodes`). The latter may only be cut off by `broken_routes`.

mod broken_routes;
mod nodes;
mod peers;

pub(super) use nodes::many_adapters;
pub(super) use peers::by_unknown_switch;
use serde_json::json;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{
        Cause, End, FileFlaw, Gap, GapCause, GapKind, PortRef, Severity, Unreadable, count_of,
    },
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let faults = match evidence.unanswered_own_port() {
        Some(own) => on_own_link(evidence, own),
        None => on_gaps(evidence),
    };
    let faults = faults.into_iter().chain(on_limited_membership(evidence));
    faults.map(Fault::ending_when_hidden).collect()
}

/// From here, a cable that passes nothing and a switch that hangs look the same.
fn on_own_link(evidence: &Evidence, own: PortRef) -> Vec<Fault> {
    let cause = evidence.unreadable(Unreadable::BeyondOwnPort {
        own: Box::new(End::at(own)),
    });
    if let [outage] = &evidence.outages[..] {
        return outage.faults(Severity::Critical, cause);
    }
    let fault = Fault::on_ends(vec![End::at(own)], Severity::Critical, cause);
    vec![fault.with_onset(Onset::OnSecondSweep)]
}

/// It says nothing against those hosts.
fn on_limited_membership(evidence: &Evidence) -> Option<Fault> {
    let gaps = evidence.fabric.gaps.iter();
    let count = gaps
        .filter(|gap| gap.cause == GapCause::LimitedMember)
        .count();
    let cause = Cause::with_evidence(
        format!(
            "this host is a limited member of the partition, so it cannot read the counters of {}, which are limited too",
            count_of(count, "adapter port")
        ),
        "make this host's ports full members in partitions.conf; or to read only the switches, \
         set `counters = \"switches\"` under [sweep]",
        json!({"adapters": count}),
    );
    let fault = Fault::on_fabric(evidence.topic("limited"), [], Severity::Warning, cause);
    (count > 0).then(|| fault.with_extent(Extent::Nowhere))
}

fn on_gaps(evidence: &Evidence) -> Vec<Fault> {
    let gaps = evidence
        .fabric
        .gaps
        .iter()
        .filter(|gap| !has_own_check(gap));
    let is_of_whole_file = |gap: &&Gap| gap.cause == GapCause::InFile(FileFlaw::EndsEarly);
    let (of_whole_file, gaps): (Vec<&Gap>, Vec<&Gap>) = gaps.partition(is_of_whole_file);
    let (beyond_ports, on_nodes): (Vec<&Gap>, Vec<&Gap>) =
        gaps.into_iter().partition(|gap| gap.what == GapKind::Peer);
    let peers = peers::check(evidence, beyond_ports);
    let mut faults = peers.faults;
    faults.extend(nodes::check(evidence, on_nodes, peers.has_unknown_switch));
    if !of_whole_file.is_empty() {
        let cause = evidence.unreadable(Unreadable::RestOfFile);
        faults.push(Fault::on_fabric(
            evidence.topic(""),
            [],
            Severity::Warning,
            cause,
        ));
    }
    faults
}

/// Whether the gap says more than that something is silent, so that another check reports it.
fn has_own_check(gap: &Gap) -> bool {
    gap.what == GapKind::SubnetManager
        || matches!(
            gap.cause,
            GapCause::NotActive
                | GapCause::LocalPortNotActive
                | GapCause::DuplicateGuid(_)
                | GapCause::SharedGuid
                | GapCause::LimitedMember
                | GapCause::SharedLid(_)
        )
}
