//! Two subnet managers that both take themselves for the master.

use crate::{
    analysis::check::evidence::Evidence,
    model::{End, Finding, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let masters = evidence
        .fabric
        .subnet_managers
        .iter()
        .filter(|manager| manager.state == Some(SmState::Master));
    let ends: Vec<_> = masters
        .filter_map(|master| evidence.fabric.topology.node(master.guid))
        .map(End::node)
        .collect();
    let (summary, advice) = (
        format!("{} subnet managers are master", ends.len()),
        "give them the same SM_Key, or stop all but one",
    );
    Vec::from_iter(
        (ends.len() > 1).then(|| evidence.on_fabric("", ends, Severity::Critical, summary, advice)),
    )
}
