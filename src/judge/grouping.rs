//! Making one finding of the faults that have one cause, as each row of `RULES` says how.
//!
//! Only faults of one check and one silence share a finding. Information stays apart from warnings,
//! so that a reboot does not take in an older fault.

use std::{cmp::Reverse, collections::BTreeSet};

use itertools::Itertools;

use super::{
    draft::{Draft, Merger},
    evidence::Evidence,
    rules::{position_of, rule_for},
};
use crate::model::Severity;

/// Takes one draft for each fault, and returns the worst first.
pub(super) fn group<'a>(evidence: &Evidence, mut drafts: Vec<Draft<'a>>) -> Vec<Draft<'a>> {
    let mut ids: BTreeSet<String> = drafts.iter().map(Draft::id).collect();
    // Where two groups would have one id, an unsilenced warning keeps it.
    let class_of = |draft: &Draft| {
        let is_information = draft.severity == Severity::Info;
        let check = position_of(&draft.tracked().check);
        (check, draft.silence.clone(), is_information)
    };
    drafts.sort_by(worst_first);
    drafts.sort_by_cached_key(class_of);

    let mut grouped = Vec::new();
    for (_, class) in &drafts.into_iter().chunk_by(class_of) {
        let mut alone: Vec<Draft> = class.collect();
        for find_mergers in rule_for(&alone[0].tracked().check).grouped_by {
            let mergers = find_mergers(evidence, &alone);
            let mut parts: Vec<_> = alone.into_iter().map(Some).collect();
            for merger in mergers {
                grouped.extend(merge(merger, &mut parts, &mut ids));
            }
            alone = parts.into_iter().flatten().collect();
        }
        grouped.extend(alone);
    }
    grouped.sort_by(worst_first);
    grouped
}

/// Takes the merger's parts out of `drafts`, unless another finding has the id that it would get.
fn merge<'a>(
    merger: Merger,
    drafts: &mut [Option<Draft<'a>>],
    ids: &mut BTreeSet<String>,
) -> Option<Draft<'a>> {
    let mut parts = merger
        .parts
        .iter()
        .filter_map(|&index| drafts[index].as_ref());
    let id = merger.group.id(&parts.clone().next()?.tracked().check);
    if !parts.any(|part| part.group == merger.group) && !ids.insert(id) {
        return None;
    }
    let parts = merger
        .parts
        .iter()
        .filter_map(|&index| drafts[index].take());
    let whole = parts.reduce(|mut whole, part| {
        whole.severity = whole.severity.max(part.severity);
        whole.leading.extend(part.leading);
        whole.inhibited.extend(part.inhibited);
        whole
    })?;
    Some(Draft {
        group: merger.group,
        cause: merger.cause,
        ends: merger.ends,
        weight: merger.weight,
        ..whole
    })
}

fn worst_first(a: &Draft, b: &Draft) -> std::cmp::Ordering {
    let rank = |draft: &Draft| (Reverse(draft.severity), position_of(&draft.tracked().check));
    rank(a).cmp(&rank(b)).then(b.weight.total_cmp(&a.weight))
}
