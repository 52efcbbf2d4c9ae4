//! A master subnet manager with nobody to take over.

use itertools::Itertools;

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{Cause, End, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let fabric = evidence.fabric;
    let Ok(master) = fabric.masters().exactly_one() else {
        return Vec::new();
    };
    let mut managers = fabric.subnet_managers.iter();
    if managers.any(|manager| manager.state == Some(SmState::Standby)) {
        return Vec::new();
    }
    let end = fabric.topology.node(master.guid).map(End::node);
    let draft = Draft::on_fabric(Topic::General, end, Severity::Info, Cause::NoStandby);
    vec![draft]
}
