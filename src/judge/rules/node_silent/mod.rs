//! Whatever could not be read, by its cause.
//!
//! A gap is either beyond a port, where a link is up and nothing answers (`peers`), or on a node
//! that discovery has found (`nodes`). The latter may only be cut off by `broken_routes`.

mod broken_routes;
mod nodes;
mod peers;

pub(super) use nodes::many_adapters;
pub(super) use peers::by_unknown_switch;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Fault, Onset},
    },
    model::{End, FileFlaw, Gap, GapCause, GapKind, PortRef, Severity, Unreadable},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let faults = match evidence.unanswered_own_port() {
        Some(own) => on_own_link(evidence, own),
        None => on_gaps(evidence),
    };
    faults.into_iter().map(Fault::ending_when_hidden).collect()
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
                | GapCause::SharedLid(_)
        )
}
