//! Several subnet managers that all take themselves for the master.

use crate::{
    analysis::check::{
        draft::{Draft, Opening, Topic},
        evidence::Evidence,
    },
    model::{Cause, End, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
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
    let draft = Draft::on_fabric(Topic::General, ends, Severity::Critical, cause);
    // The old master and the new one may both claim the role during a handover.
    vec![draft.with_opening(Opening::OnSecondSweep)]
}
