//! One finding for the slow links that have one cause: a host, a rack of hosts, or a switch.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
    },
    model::{Cause, End, Group, Guid, fold_host_list, group_by_shared_keys},
};

/// This many trunks of one switch at one slow rate are not that many bad cables.
const TRUNKS_OF_ONE_CAUSE: usize = 4;

struct SlowLink<'a> {
    index: usize,
    draft: &'a Draft<'a>,
    switches: Vec<Guid>,
    host: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Host(String),
    /// The hosts on this leaf that are slow on several links.
    Rack(Guid),
    Switch(Guid),
}

pub(super) fn by_origin(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let mut by_rate = BTreeMap::<_, Vec<SlowLink>>::new();
    for (index, draft) in drafts.iter().enumerate() {
        // One that was stored has only its words left.
        let rate = match draft.cause.core() {
            Cause::SlowLink { rate, .. } => Some(*rate),
            _ => None,
        };
        if draft.cable().is_some() {
            by_rate
                .entry(rate)
                .or_default()
                .push(SlowLink::new(evidence, index, draft));
        }
    }

    let mut mergers = Vec::new();
    for links in by_rate.into_values() {
        let mut counts = BTreeMap::<Origin, usize>::new();
        for origin in links.iter().flat_map(SlowLink::suspects) {
            *counts.entry(origin).or_default() += 1;
        }
        let groups = group_by_shared_keys(links, |link| link.origins(&counts));
        mergers.extend(
            groups
                .iter()
                .filter_map(|group| merge(evidence, group, &counts)),
        );
    }
    mergers
}

impl<'a> SlowLink<'a> {
    fn new(evidence: &Evidence, index: usize, draft: &'a Draft<'a>) -> Self {
        let plant = evidence.plant;
        let guids = || draft.ends.iter().filter_map(|end| end.guid);
        Self {
            index,
            draft,
            switches: guids().filter(|&guid| plant.is_switch(guid)).collect(),
            host: guids()
                .find_map(|guid| plant.host_of(guid))
                .map(str::to_owned),
        }
    }

    fn suspects(&self) -> Vec<Origin> {
        match &self.host {
            Some(host) => vec![Origin::Host(host.clone())],
            None => self.switches.iter().copied().map(Origin::Switch).collect(),
        }
    }

    /// What it shares with other slow links. A trunk goes with the switch that has more of them.
    fn origins(&self, counts: &BTreeMap<Origin, usize>) -> Vec<Origin> {
        let Some(likeliest) = self.suspects().into_iter().max_by_key(|each| counts[each]) else {
            return Vec::new();
        };
        match likeliest {
            Origin::Host(_) if counts[&likeliest] > 1 => {
                let racks = self.switches.iter().copied().map(Origin::Rack);
                [likeliest].into_iter().chain(racks).collect()
            }
            Origin::Switch(_) if counts[&likeliest] >= TRUNKS_OF_ONE_CAUSE => vec![likeliest],
            _ => Vec::new(),
        }
    }
}

fn merge(
    evidence: &Evidence,
    group: &[SlowLink],
    counts: &BTreeMap<Origin, usize>,
) -> Option<Merger> {
    let [first, _, ..] = group else {
        return None;
    };
    let ends = group.iter().flat_map(|link| &link.draft.ends);
    let mut ends: Vec<End> = ends.cloned().collect();
    let (subject, place) = match first.origins(counts).first()? {
        Origin::Switch(guid) => {
            ends.sort_by_key(|end| end.guid != Some(*guid));
            let index = evidence.plant.whole().node_index(*guid)?;
            let name = evidence.plant.structure().unambiguous_name(index);
            (Group::Node(*guid), name)
        }
        Origin::Host(_) | Origin::Rack(_) => {
            ends.sort_by_key(|end| {
                end.guid
                    .and_then(|guid| evidence.plant.host_of(guid))
                    .is_none()
            });
            let hosts = group.iter().filter_map(|link| link.host.as_deref());
            let hosts: Vec<_> = hosts.sorted().dedup().collect();
            let subject = Group::of_host(hosts.first()?);
            (subject, fold_host_list(hosts))
        }
    };
    let cause = Cause::SlowTogether {
        place,
        links: group.len(),
        each: Box::new(first.draft.cause.core().clone()),
    };
    Some(Merger {
        parts: group.iter().map(|link| link.index).collect(),
        group: subject,
        cause,
        ends,
        weight: group.len() as f64,
    })
}
