//! A subnet manager that does not answer, or a master that does nothing.

use super::sm_missing::is_master_missing;
use crate::{
    analysis::check::{
        draft::{Draft, Opening},
        evidence::Evidence,
    },
    model::{Cause, End, GapKind, Guid, Severity, SmState},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    // That is for `sm_missing` to report.
    if is_master_missing(evidence) {
        return Vec::new();
    }
    let mut drafts = Vec::new();
    for gap in &evidence.fabric.gaps {
        if gap.what == GapKind::SubnetManager {
            let why = gap.cause.clone();
            drafts.extend(on_node(evidence, gap.guid, Cause::SmSilent { why }));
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
            drafts.extend(on_node(evidence, manager.guid, cause));
        }
    }
    drafts
}

/// `None` if that node is not on the fabric.
fn on_node(evidence: &Evidence, guid: Guid, cause: Cause) -> Option<Draft> {
    let ends = vec![End::node(evidence.fabric.topology.node(guid)?)];
    Some(Draft::on_ends(ends, Severity::Warning, cause).with_opening(Opening::OnSecondSweep))
}
