//! Several subnet managers that all take themselves for the master.

use serde_json::json;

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
    let cause = Cause::with_evidence(
        format!("{} subnet managers are master", ends.len()),
        "give them the same SM_Key, or stop all but one",
        json!({"masters": ends.len()}),
    );
    let fault = Fault::on_fabric(evidence.topic(""), ends, Severity::Critical, cause);
    // The old master and the new one may both claim the role during a handover.
    let fault = fault.with_onset(Onset::OnSecondSweep);
    vec![fault.with_extent(Extent::Everywhere)]
}
