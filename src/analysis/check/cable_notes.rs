//! Joining what the physical layer says of a cable with what its counters say, in one finding.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{evidence::Evidence, found::Found};
use crate::model::{CableNotes, Cause, CheckKind, End, PortId, RecordedFall, Severity};

/// A warning of one of these takes in its cable's `link_signal`.
pub(super) const TAKE_IN_SIGNAL: [CheckKind; 3] = [
    CheckKind::LinkFlapping,
    CheckKind::LinkErrors,
    CheckKind::LinkDegraded,
];
const GIVE_REASON: [CheckKind; 2] = [CheckKind::LinkFlapping, CheckKind::LinkLost];

pub(super) fn add_cable_notes(evidence: &Evidence, found: &mut Vec<Found>) {
    if !evidence.fabric.measurements.has_phy {
        return;
    }
    let mut signals: FxHashMap<PortId, Found> = found
        .extract_if(.., |each| {
            each.check == CheckKind::LinkSignal && each.is_alarm()
        })
        .filter_map(|each| Some((cable_of(&each)?, each)))
        .collect();

    // Errors too few to warn of are part of what the signal's finding says better.
    found.retain(|each| {
        let is_mere_errors =
            each.check == CheckKind::LinkErrors && each.draft.severity == Severity::Info;
        !(is_mere_errors && cable_of(each).is_some_and(|cable| signals.contains_key(&cable)))
    });
    for check in &TAKE_IN_SIGNAL {
        for each in found
            .iter_mut()
            .filter(|each| each.check == *check && each.is_alarm())
        {
            if let Some(signal) = cable_of(each).and_then(|cable| signals.remove(&cable)) {
                add_notes(evidence, each, Some(signal));
            }
        }
    }
    found.extend(signals.into_values().sorted_by(|a, b| a.id.cmp(&b.id)));
    for each in found {
        if cable_of(each).is_some() && !matches!(each.draft.cause, Cause::OnCable { .. }) {
            add_notes(evidence, each, None);
        }
    }
}

/// The lower of its two ports, if the finding is about one cable.
fn cable_of(found: &Found) -> Option<PortId> {
    match &found.draft.ends[..] {
        [near, far] if found.draft.subject.is_port() => Some(near.port_id()?.min(far.port_id()?)),
        _ => None,
    }
}

fn add_notes(evidence: &Evidence, found: &mut Found, signal: Option<Found>) {
    let measurements = &evidence.fabric.measurements;
    let ends = &found.draft.ends;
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
    let mut notes = CableNotes {
        serials: modules()
            .filter_map(|module| module.serial.clone())
            .dedup()
            .collect(),
        length_m: modules().find_map(|module| module.length_m),
        ..CableNotes::default()
    };
    if GIVE_REASON.contains(&found.check) {
        let falls = ends.iter().filter_map(fall_at);
        notes.last_down = falls.min_by_key(|fall| fall.last_down.is_only_that_peer_fell());
    }
    if let Some(signal) = signal {
        found.draft.severity = found.draft.severity.max(signal.draft.severity);
        if let Cause::Signal { symptoms } = signal.draft.cause {
            notes.symptoms = symptoms;
        }
    }
    if notes != CableNotes::default() {
        found.draft.cause = Cause::OnCable {
            cause: Box::new(found.draft.cause.clone()),
            notes: Box::new(notes),
        };
    }
}
