//! A subnet manager that does not answer, or a master that does nothing.

use serde_json::json;

use super::sm_missing::is_master_missing;
use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{Cause, End, GapKind, Guid, Severity, SmState, time_span},
};

const ADVICE: &str = "read its log, then restart it";

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    // That is for `sm_missing` to report.
    if is_master_missing(evidence) {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for gap in &evidence.fabric.gaps {
        if gap.what == GapKind::SubnetManager {
            let summary = format!("its subnet manager does not answer: {}", gap.cause);
            faults.extend(on_node(evidence, gap.guid, Cause::new(summary, ADVICE)));
        }
    }
    for manager in &evidence.past.managers {
        let idle_for = manager.idle_since.map(|since| evidence.age_of(since));
        if let Some(idle_for) = idle_for
            && manager.state == Some(SmState::Master)
            && evidence.fabric.masters().count() == 1
            && idle_for >= evidence.settings.sm_stalled_after
        {
            let seconds = idle_for.as_secs_f64();
            let time = time_span(seconds);
            let summary = format!("the master subnet manager has sent nothing for {time}");
            let cause = Cause::with_evidence(summary, ADVICE, json!({"idle_seconds": seconds}));
            faults.extend(on_node(evidence, manager.guid, cause));
        }
    }
    faults
}

/// `None` if that node is not on the fabric.
fn on_node(evidence: &Evidence, guid: Guid, cause: Cause) -> Option<Fault> {
    let ends = vec![End::node(evidence.fabric.topology.node(guid)?)];
    let fault = Fault::on_ends(ends, Severity::Warning, cause)
        .with_onset(Onset::OnSecondSweep)
        .with_extent(Extent::Everywhere);
    Some(fault.ending_when_hidden())
}
