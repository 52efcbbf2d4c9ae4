//! A master subnet manager with nobody to take over.

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault},
    },
    model::{Cause, End, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let fabric = evidence.fabric;
    let Ok(master) = fabric.masters().exactly_one() else {
        return Vec::new();
    };
    let mut managers = fabric.subnet_managers.iter();
    if managers.any(|manager| manager.state == Some(SmState::Standby)) {
        return Vec::new();
    }
    let end = fabric.topology.node(master.guid).map(End::node);
    let cause = Cause::with_evidence(
        "the master subnet manager has no standby",
        "run a second one on another host",
        json!({"standbys": 0}),
    );
    let fault = Fault::on_fabric(evidence.topic(""), end, Severity::Info, cause);
    vec![fault.with_extent(Extent::Everywhere)]
}
