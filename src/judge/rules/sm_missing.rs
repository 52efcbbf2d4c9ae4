//! No master subnet manager.
//!
//! One that is known to be gone is missing at once. One that only does not answer may be busy
//! routing, and one that is out of reach may be at work.

use std::time::Duration;

use serde_json::json;

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, ManagerPast, Severity, SmState},
};

/// As long as OpenSM's standby waits for its master: 4 polls, 10 s apart.
const LONGEST_SILENCE: Duration = Duration::from_secs(40);

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    if !is_master_missing(evidence) {
        return Vec::new();
    }
    let cause = Cause::with_evidence(
        "no master subnet manager answers, so no link can come into use and no route can be mended",
        "start OpenSM or UFM, or restart the one that hangs",
        json!({"masters": 0}),
    );
    vec![Fault::on_fabric(
        evidence.topic(""),
        [],
        Severity::Critical,
        cause,
    )]
}

pub(super) fn is_master_missing(evidence: &Evidence) -> bool {
    let mut managers = evidence.past.managers.iter();
    evidence.lacks_master() && !managers.any(|manager| may_be_master(evidence, manager))
}

fn may_be_master(evidence: &Evidence, manager: &ManagerPast) -> bool {
    let Some(silent_since) = manager.silent_since else {
        return false;
    };
    if manager.state.is_some_and(|state| state != SmState::Master) {
        return false;
    }
    match evidence
        .outages
        .iter()
        .find(|outage| outage.hides(manager.guid))
    {
        Some(outage) => {
            let switches_in_reach = evidence
                .fabric
                .topology
                .nodes()
                .iter()
                .filter(|node| node.is_switch());
            // If most of the fabric is out of reach, it is this host that is cut off.
            outage.is_silent() || outage.switches.len() > switches_in_reach.count()
        }
        None => evidence.age_of(silent_since) < LONGEST_SILENCE,
    }
}
