//! Several subnet managers that all take themselves for the master.

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{Cause, End, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let ends: Vec<End> = evidence
        .fabric
        .masters()
        .filter_map(|master| evidence.fabric.topology.node(master.guid))
        .map(End::node)
        .collect();
    if ends.len() < 2 {
        return Vec::new();
    }
    let cause = Cause::SeveralMasters {
        masters: ends.len(),
    };
    let fault = Fault::on_fabric(evidence.topic(""), ends, Severity::Critical, cause);
    // The old master and the new one may both claim the role during a handover.
    let fault = fault.with_onset(Onset::OnSecondSweep);
    vec![fault.with_extent(Extent::Everywhere)]
}
