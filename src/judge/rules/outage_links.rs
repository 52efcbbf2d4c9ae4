//! One finding for the switches of an outage that several of them hide together.

use itertools::Itertools;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        outage::Outage,
    },
    model::{End, Group, Subject},
};

pub(super) fn by_outage(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let outages = evidence.outages.iter();
    outages
        .filter(|outage| outage.only_switch().is_none())
        .filter_map(|outage| merger_of(outage, drafts))
        .collect()
}

/// It is named after the first switch before the outage.
fn merger_of(outage: &Outage, drafts: &[Draft]) -> Option<Merger> {
    let is_its = |draft: &Draft| match draft.fault().subject {
        Subject::Node(guid) => outage.has_entrance_to(guid),
        Subject::Cable(_) | Subject::Named(_) => false,
    };
    let parts: Vec<usize> = drafts.iter().positions(is_its).collect();
    let worst = &drafts[*parts.first()?];
    let entrances = parts
        .iter()
        .flat_map(|&index| drafts[index].ends.iter().skip(1));
    let ends: Vec<End> = entrances.cloned().sorted().collect();
    Some(Merger {
        group: Group::Beyond(ends.first()?.guid?),
        cause: worst.cause.clone(),
        weight: worst.weight,
        ends,
        parts,
    })
}
