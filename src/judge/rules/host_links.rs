//! One finding for what a host, or its rack, does to all its links.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
    },
    model::{Cause, Group, Guid, HOSTS_OF_ONE_CAUSE, group_by_shared_keys},
};

/// A draft on the cable between a switch and a host.
struct OnHostLink<'a> {
    index: usize,
    draft: &'a Draft<'a>,
    switch: Guid,
    host: &'a str,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin<'a> {
    Host(&'a str),
    Rack(Guid),
}

/// Merges the drafts on the links of one host, and on many hosts of one switch.
pub(super) fn by_host(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let on_host_link = |(index, draft)| OnHostLink::new(evidence, index, draft);
    let links: Vec<_> = drafts.iter().enumerate().filter_map(on_host_link).collect();
    let racks = racks_among(&links);
    let groups = group_by_shared_keys(links, |link| {
        let rack = racks.get(&link.switch).copied().map(Origin::Rack);
        rack.into_iter().chain([Origin::Host(link.host)]).collect()
    });
    let several = groups.iter().filter(|group| group.len() > 1);
    several.map(|group| merge(group, &racks)).collect()
}

impl<'a> OnHostLink<'a> {
    /// A port that someone has disabled stays a finding of its own.
    fn new(evidence: &Evidence<'a>, index: usize, draft: &'a Draft<'a>) -> Option<Self> {
        let is_deliberate = matches!(draft.cause, Cause::PortDisabled { .. });
        let [near, far] = draft.cable().filter(|_| !is_deliberate)?;
        Some(Self {
            index,
            draft,
            switch: near.guid?,
            host: evidence.plant.host_of(far.guid?)?,
        })
    }
}

/// The switches on which many hosts have the fault.
fn racks_among(links: &[OnHostLink]) -> BTreeSet<Guid> {
    let mut hosts_by_switch = BTreeMap::<Guid, BTreeSet<&str>>::new();
    for link in links {
        let hosts = hosts_by_switch.entry(link.switch).or_default();
        hosts.insert(link.host);
    }
    hosts_by_switch.retain(|_, hosts| hosts.len() >= HOSTS_OF_ONE_CAUSE);
    hosts_by_switch.into_keys().collect()
}

fn merge(links: &[OnHostLink], racks: &BTreeSet<Guid>) -> Merger {
    let worst = links[0].draft;
    let hosts = links.iter().map(|link| link.host).unique().count();
    let cause = match *worst.cause.core() {
        Cause::HostAway { down_for } if hosts > 1 => Cause::HostsAway { hosts, down_for },
        _ => Cause::OnHostLinks {
            worst: Box::new(worst.cause.clone()),
            links: links.len(),
            hosts,
        },
    };
    let switch_ends = links.iter().map(|link| link.draft.ends[0].clone());
    let host_ends = links.iter().map(|link| link.draft.ends[1].clone());
    let in_racks = links.iter().filter(|link| racks.contains(&link.switch));
    let (group, ends) = match in_racks.min_by_key(|link| link.switch) {
        Some(link) => {
            let switch = link.draft.ends[0].clone().without_port();
            let ends = [switch].into_iter().chain(host_ends).collect();
            (Group::HostsOf(link.switch), ends)
        }
        None => (
            Group::of_host(links[0].host),
            host_ends.chain(switch_ends).collect(),
        ),
    };
    Merger {
        parts: links.iter().map(|link| link.index).collect(),
        group,
        cause,
        ends,
        weight: worst.weight,
    }
}
