//! Several subnet managers that all take themselves for the master.

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
        master::masters,
    },
    model::{Cause, End, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let ends: Vec<End> = masters(evidence.fabric)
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
    vec![draft]
}
