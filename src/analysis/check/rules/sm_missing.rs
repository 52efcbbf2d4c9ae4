//! No master subnet manager.

use crate::{
    analysis::check::evidence::Evidence,
    model::{Finding, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let summary =
        "no master subnet manager answers, so no link can come into use and no route can be mended";
    let finding = || {
        evidence.on_fabric(
            "",
            Vec::new(),
            Severity::Critical,
            summary.to_owned(),
            "start OpenSM or UFM, or restart the one that hangs",
        )
    };
    Vec::from_iter(evidence.lacks_master().then(finding))
}
