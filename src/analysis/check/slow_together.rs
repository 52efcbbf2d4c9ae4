//! One finding for the slow links that have one cause: a host, a rack of hosts, or a switch.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::draft::{Draft, Subject};
use super::evidence::Evidence;
use super::found::Found;
use crate::model::{
    Cause, CheckKind, End, Guid, LinkRate, Severity, fold_host_list, group_by_shared_keys,
};

/// This many trunks of one switch at one slow rate are not that many bad cables.
const TRUNKS_OF_ONE_CAUSE: usize = 4;

struct SlowLink {
    found: Found,
    rate: LinkRate,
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

pub(super) fn merge_slow_links(evidence: &Evidence, found: Vec<Found>) -> Vec<Found> {
    let mut merged = Vec::new();
    let mut by_rate = BTreeMap::<LinkRate, Vec<SlowLink>>::new();
    for each in found {
        match each.draft.cause {
            Cause::SlowLink { rate, .. } if each.silence.is_none() => {
                let link = SlowLink::new(evidence, each, rate);
                by_rate.entry(link.rate).or_default().push(link);
            }
            _ => merged.push(each),
        }
    }

    for links in by_rate.into_values() {
        let mut counts = BTreeMap::<Origin, usize>::new();
        for origin in links.iter().flat_map(SlowLink::suspects) {
            *counts.entry(origin).or_default() += 1;
        }
        for group in group_by_shared_keys(links, |link| link.origins(&counts)) {
            let whole = merge(evidence, &group, &counts)
                .map(|draft| Found::new(evidence, CheckKind::LinkDegraded, draft));
            match whole {
                // A host may be slow at two rates, and an id stands for one finding.
                Some(whole) if merged.iter().all(|other| other.id != whole.id) => {
                    merged.push(whole);
                }
                _ => merged.extend(group.into_iter().map(|link| link.found)),
            }
        }
    }
    merged
}

impl SlowLink {
    fn new(evidence: &Evidence, found: Found, rate: LinkRate) -> Self {
        let guids = || found.draft.ends.iter().filter_map(|end| end.guid);
        let is_switch = |guid: &Guid| {
            let node = evidence.fabric.topology.node(*guid);
            node.is_some_and(|node| node.is_switch())
        };
        Self {
            rate,
            switches: guids().filter(is_switch).collect(),
            host: guids().find_map(|guid| evidence.host_of(guid)),
            found,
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
) -> Option<Draft> {
    let [first, _, ..] = group else {
        return None;
    };
    let ends = group.iter().flat_map(|link| &link.found.draft.ends);
    let mut ends: Vec<End> = ends.cloned().collect();
    let (subject, place) = match first.origins(counts).first()? {
        Origin::Switch(guid) => {
            ends.sort_by_key(|end| end.guid != Some(*guid));
            let index = evidence.fabric.topology.node_index(*guid)?;
            let name = evidence.structure.unambiguous_name(index);
            (Subject::Node(*guid), name)
        }
        Origin::Host(_) | Origin::Rack(_) => {
            ends.sort_by_key(|end| end.guid.and_then(|guid| evidence.host_of(guid)).is_none());
            let hosts = group.iter().filter_map(|link| link.host.as_deref());
            let hosts: Vec<_> = hosts.sorted().dedup().collect();
            let subject = Subject::Host((*hosts.first()?).to_owned());
            (subject, fold_host_list(hosts))
        }
    };
    let cause = Cause::SlowTogether {
        place,
        links: group.len(),
        each: Box::new(first.found.draft.cause.clone()),
    };
    let owner = group.iter().filter_map(|link| link.found.draft.owner).min();
    let draft = Draft {
        subject,
        ..Draft::on_ends(ends, Severity::Warning, cause)
    };
    Some(draft.with_owner(owner).with_weight(group.len() as f64))
}
