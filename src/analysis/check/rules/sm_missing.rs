//! No master subnet manager.

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{Cause, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    if !evidence.lacks_master() {
        return Vec::new();
    }
    let draft = Draft::on_fabric(Topic::General, [], Severity::Critical, Cause::NoMaster);
    vec![draft]
}
