//! Adding to a finding on a cable what the physical layer says of that cable.

use itertools::Itertools;

use super::draft::Draft;
use crate::model::{CableNotes, Cause, CheckKind, End, Group, Measurements, RecordedFall};

const GIVE_REASON: [CheckKind; 2] = [CheckKind::LinkFlapping, CheckKind::LinkLost];

pub(super) fn with_cable_notes(measurements: &Measurements, draft: &Draft) -> Option<Cause> {
    let ends = draft
        .cable()
        .filter(|_| matches!(draft.group, Group::Cable(_)))?;
    let modules = || {
        ends.iter()
            .filter_map(|end| measurements.module(end.port_id()?))
    };
    let fall_at = |end: &End| {
        let last_down = measurements.phy(end.port_id()?)?.last_down.clone()?;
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
        serials: modules()
            .filter_map(|it| it.serial.clone())
            .dedup()
            .collect(),
        length_m: modules().find_map(|module| module.length_m),
    };
    (notes != CableNotes::default()).then(|| Cause::OnCable {
        cause: Box::new(draft.cause.clone()),
        notes: Box::new(notes),
    })
}
