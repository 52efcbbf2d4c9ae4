//! A master with nobody to take over.

use crate::{
    analysis::check::evidence::Evidence,
    model::{End, Finding, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (managers, topology) = (&evidence.fabric.subnet_managers, &evidence.fabric.topology);
    let masters: Vec<_> = managers
        .iter()
        .filter(|manager| manager.state == Some(SmState::Master))
        .collect();
    let is_alone = masters.len() == 1
        && !managers
            .iter()
            .any(|manager| manager.state == Some(SmState::Standby));
    let finding = || {
        let (ends, summary) = (
            Vec::from_iter(topology.node(masters[0].guid).map(End::node)),
            "the master subnet manager has no standby",
        );
        evidence.on_fabric(
            "",
            ends,
            Severity::Info,
            summary.to_owned(),
            "run a second one on another host",
        )
    };
    Vec::from_iter(is_alone.then(finding))
}
