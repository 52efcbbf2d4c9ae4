//! Putting each symptom under the fault that explains it, as `RULES` says which can.
//!
//! Only a warning or worse explains anything. A fault is never put under one with another silence,
//! so a silence covers neither more nor less than it names.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{draft::Draft, rules::rule_for};
use crate::model::{CheckKind, End, PortId, Severity, Subject};

/// Takes and returns one draft for each fault that leads.
pub(super) fn inhibit(drafts: Vec<Draft<'_>>) -> Vec<Draft<'_>> {
    let explainers = Explainers::among(&drafts);
    let mut parents: Vec<Option<usize>> = vec![None; drafts.len()];
    for (index, draft) in drafts.iter().enumerate() {
        let checks = rule_for(&draft.tracked().check).part_of;
        parents[index] = explainers.of(draft, checks).next();
    }
    for (index, draft) in drafts.iter().enumerate() {
        if parents[index].is_none() && !draft.fault().stands_alone {
            let checks = rule_for(&draft.tracked().check).explained_by;
            let says_enough = |&other: &usize| {
                drafts[other].severity >= draft.severity && root_of(other, &parents) != index
            };
            parents[index] = explainers.of(draft, checks).find(says_enough);
        }
    }

    let mut leading = Vec::new();
    let mut symptoms = Vec::new();
    for (index, draft) in drafts.into_iter().enumerate() {
        if parents[index].is_some() {
            symptoms.push((root_of(index, &parents), draft));
            leading.push(None);
        } else {
            leading.push(Some(draft));
        }
    }
    for (root, symptom) in symptoms {
        if let Some(draft) = &mut leading[root] {
            take_in(draft, symptom);
        }
    }
    leading.into_iter().flatten().collect()
}

fn root_of(mut index: usize, parents: &[Option<usize>]) -> usize {
    while let Some(parent) = parents[index] {
        index = parent;
    }
    index
}

fn take_in<'a>(draft: &mut Draft<'a>, symptom: Draft<'a>) {
    let part_of = rule_for(&symptom.tracked().check).part_of;
    let is_harmless =
        symptom.severity == Severity::Info && symptom.tracked().check != CheckKind::LinkLost;
    if part_of.contains(&draft.tracked().check) && !is_harmless {
        draft.cause = draft.cause.clone().with_symptom(symptom.cause);
    }
    draft.severity = draft.severity.max(symptom.severity);
    draft.inhibited.extend(symptom.leading);
}

/// The warnings, by the ports that they are at and by the switch that each is about as a whole.
struct Explainers<'d, 'a> {
    drafts: &'d [Draft<'a>],
    by_place: FxHashMap<PortId, Vec<usize>>,
}

impl<'d, 'a> Explainers<'d, 'a> {
    fn among(drafts: &'d [Draft<'a>]) -> Self {
        let mut by_place = FxHashMap::<PortId, Vec<usize>>::default();
        for index in drafts.iter().positions(|it| it.severity > Severity::Info) {
            let fault = drafts[index].fault();
            let places = match fault.subject {
                Subject::Node(guid) => vec![PortId::whole_node(guid)],
                Subject::Cable(_) => fault.ends.iter().filter_map(End::port_id).collect(),
                Subject::Named(_) => Vec::new(),
            };
            for place in places {
                by_place.entry(place).or_default().push(index);
            }
        }
        Self { drafts, by_place }
    }

    /// Those of the `checks`, in that order, that are on a cable of `draft` or on a node at its end.
    fn of(&self, draft: &Draft, checks: &[CheckKind]) -> impl Iterator<Item = usize> + use<> {
        let fault = draft.fault();
        let mut found = Vec::new();
        for check in checks
            .iter()
            .filter(|_| matches!(fault.subject, Subject::Cable(_)))
        {
            let places = fault.places();
            let places = places.flat_map(|place| [place, PortId::whole_node(place.guid)]);
            let there = places
                .filter_map(|place| self.by_place.get(&place))
                .flatten();
            found.extend(there.filter(|&&index| {
                let other = &self.drafts[index];
                other.tracked().check == *check
                    && other.silence == draft.silence
                    && !std::ptr::eq(other.tracked(), draft.tracked())
            }));
        }
        found.into_iter()
    }
}
