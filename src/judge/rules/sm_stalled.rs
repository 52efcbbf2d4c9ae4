//! A subnet manager that does not answer, or a master that does nothing.

use super::sm_missing::is_master_missing;
use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{Cause, End, GapKind, Guid, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    // That is for `sm_missing` to report.
    if is_master_missing(evidence) {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for gap in &evidence.fabric.gaps {
        if gap.what == GapKind::SubnetManager {
            let why = gap.cause.clone();
            faults.extend(on_node(evidence, gap.guid, Cause::SmSilent { why }));
        }
    }
    for manager in &evidence.past.managers {
        let idle_for = manager.idle_since.map(|since| evidence.age_of(since));
        if let Some(idle_for) = idle_for
            && manager.state == Some(SmState::Master)
            && evidence.fabric.masters().count() == 1
            && idle_for >= evidence.settings.sm_stalled_after
        {
            let cause = Cause::MasterIdle {
                seconds: idle_for.as_secs_f64(),
            };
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
