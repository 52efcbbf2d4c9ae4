//! A subnet manager that does not answer, or a master that does nothing.

use crate::{
    analysis::check::{draft::Draft, evidence::Evidence},
    model::{Cause, End, GapKind, Guid, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    // That is for `sm_missing` to report.
    if evidence.lacks_master() {
        return Vec::new();
    }
    let mut drafts = Vec::new();
    for gap in &evidence.fabric.gaps {
        if gap.what == GapKind::SubnetManager {
            let why = gap.cause.clone();
            drafts.extend(on_node(evidence, gap.guid, Cause::SmSilent { why }));
        }
    }
    if let Some(master) = evidence.last_master
        && master.idle_seconds >= evidence.settings.sm_stalled_after.as_secs_f64()
    {
        let cause = Cause::MasterIdle {
            seconds: master.idle_seconds,
        };
        drafts.extend(on_node(evidence, master.guid, cause));
    }
    drafts
}

/// `None` if that node is not on the fabric.
fn on_node(evidence: &Evidence, guid: Guid, cause: Cause) -> Option<Draft> {
    let ends = vec![End::node(evidence.fabric.topology.node(guid)?)];
    Some(Draft::on_ends(ends, Severity::Warning, cause))
}
