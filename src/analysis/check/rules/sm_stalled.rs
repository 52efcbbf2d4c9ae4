//! A subnet manager that does not answer, or a master that does nothing.

use crate::{
    analysis::check::evidence::{Evidence, on_ends, span},
    model::{End, Finding, GapKind, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let silent = evidence
        .fabric
        .gaps
        .iter()
        .filter(|gap| gap.what == GapKind::SubnetManager && !evidence.lacks_master());
    let silent = silent.map(|gap| {
        (
            gap.guid,
            format!("its subnet manager does not answer: {}", gap.error),
        )
    });
    let idle = evidence.idle_master.filter(|&(_, seconds)| {
        seconds >= evidence.settings.sm_stalled_after.as_secs_f64() && !evidence.lacks_master()
    });
    let idle = idle.map(|(guid, seconds)| {
        (
            guid,
            format!(
                "the master subnet manager has sent nothing for {}",
                span(seconds)
            ),
        )
    });
    let finding = |(guid, summary)| {
        Some(on_ends(
            vec![End::node(evidence.fabric.topology.node(guid)?)],
            Severity::Warning,
            summary,
            "read its log, then restart it",
        ))
    };
    silent.chain(idle).filter_map(finding).collect()
}
