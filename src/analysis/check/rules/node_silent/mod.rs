//! Whatever could not be read, by its cause.
//!
//! A gap is either beyond a port, where a link is up and nothing answers (`peers`), or on a node
//! that discovery has found (`nodes`). The latter may only be cut off by `broken_routes`.

mod broken_routes;
mod nodes;
mod peers;

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{FileFlaw, Gap, GapCause, GapKind, Severity, Unreadable},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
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
    let mut drafts = peers.drafts;
    drafts.extend(nodes::check(evidence, on_nodes, peers.has_unknown_switch));
    if !of_whole_file.is_empty() {
        let cause = evidence.unreadable(Unreadable::RestOfFile);
        drafts.push(Draft::on_fabric(
            Topic::General,
            [],
            Severity::Warning,
            cause,
        ));
    }
    drafts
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
