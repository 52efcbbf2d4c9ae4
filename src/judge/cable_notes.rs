//! Adding to a finding on a cable what the physical layer says of that cable.

use itertools::Itertools;
use jiff::Timestamp;

use super::{draft::Draft, evidence::Evidence};
use crate::model::{CableNotes, Cause, CheckKind, End, Group, RecordedFall, Severity};

const GIVE_REASON: [CheckKind; 3] = [
    CheckKind::LinkFlapping,
    CheckKind::LinkBounced,
    CheckKind::LinkLost,
];

pub(super) fn with_cable_notes(evidence: &Evidence, draft: &Draft) -> Option<Cause> {
    let measurements = &evidence.fabric.measurements;
    let ends = draft
        .cable()
        .filter(|_| matches!(draft.group, Group::Cable(_)))?;
    let modules = || {
        ends.iter()
            .filter_map(|end| measurements.module(end.port_id()?))
    };
    let fall_at = |end: &End| {
        let last_down = *measurements.phy(end.port_id()?)?.last_down.clone()?;
        Some(RecordedFall {
            end: end.clone(),
            last_down,
        })
    };
    let gives_reason = GIVE_REASON.contains(&draft.tracked().check);
    let falls = ends
        .into_iter()
        .filter(|_| gives_reason)
        .filter_map(fall_at);
    let notes = CableNotes {
        last_down: falls.min_by_key(|fall| fall.last_down.is_only_that_peer_fell()),
        serials: modules().filter_map(|it| it.serial()).dedup().collect(),
        length_m: modules().find_map(|module| module.length_m),
        failed_repair: failed_repair(evidence, draft, ends[0]),
    };
    (notes != CableNotes::default()).then(|| Cause::OnCable {
        cause: Box::new(draft.cause.clone()),
        notes: Box::new(notes),
    })
}

/// When the cable was repaired or replaced, if the draft's fault is one that should have ended then.
fn failed_repair(evidence: &Evidence, draft: &Draft, end: &End) -> Option<Timestamp> {
    let repaired = evidence.past.renewal_at(end.port_id()?)?.timestamp();
    let tracked = draft.tracked();
    let is_back = match tracked.check {
        // A repair empties what these go by.
        CheckKind::LinkErrors | CheckKind::LinkFlapping => true,
        CheckKind::LinkSignal | CheckKind::LinkDegraded => tracked.since > repaired,
        _ => false,
    };
    (is_back && draft.severity > Severity::Info).then_some(repaired)
}
