//! Telling links that are meant to be slow from those that have gone wrong.
//!
//! Many slow links are a design, and a few are faults. What counts is the number of causes: one
//! host with eight slow links, or one leaf with twenty slow uplinks, is one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::model::{LinkRate, LinkRef, Width, plant::Structure};

/// Slow links on hosts that also have fast ones are a design, such as one adapter for storage, only
/// from this share of their like.
const MIXED_HOSTS_PERCENT: usize = 10;
/// A switch is one cause if it has this many slow trunks, and they are most of those on that side.
const TRUNKS_OF_ONE_CAUSE: usize = 4;

#[derive(Default)]
pub(crate) struct SlowLinks<'a> {
    pub by_design: Vec<LinkRef<'a>>,
    pub odd: Vec<LinkRef<'a>>,
}

impl<'a> SlowLinks<'a> {
    /// Sorts the `slow` links, which run at `rate`, by comparing them with the `fast` ones.
    pub fn sort(
        structure: &Structure,
        rate: LinkRate,
        slow: Vec<LinkRef<'a>>,
        fast: &[LinkRef],
    ) -> Self {
        let host_of = |link: &LinkRef| host_on(structure, *link);
        let role_of = |host: usize| structure.hosts.all()[host].role();
        let fast_hosts: BTreeSet<usize> = fast.iter().filter_map(host_of).collect();
        let fast_roles: BTreeSet<_> = fast_hosts.iter().map(|&host| role_of(host)).collect();

        let mut trunks = Vec::new();
        let mut on_mixed_hosts = Vec::new();
        let mut by_role = BTreeMap::<_, Vec<LinkRef>>::new();
        for link in slow {
            match host_of(&link) {
                None => trunks.push(link),
                Some(host) if fast_hosts.contains(&host) => on_mixed_hosts.push(link),
                Some(host) => by_role.entry(role_of(host)).or_default().push(link),
            }
        }

        let mut sorted = Self::default();
        let are_mixed_common = 100 * on_mixed_hosts.len() >= MIXED_HOSTS_PERCENT * fast.len();
        let are_mixed_many = is_sizeable(rate, on_mixed_hosts.len(), fast.len());
        sorted.add(on_mixed_hosts, are_mixed_common && are_mixed_many);

        let slow_hosts = by_role.values().flatten().filter_map(host_of).unique();
        let are_hosts_many = is_sizeable(rate, slow_hosts.count(), fast_hosts.len());
        for (role, links) in by_role {
            // File servers and login hosts often have slower adapters than the compute hosts.
            let is_own_role = !fast_roles.contains(&role) && links.len() > 1;
            let is_slow_role = is_own_role && rate.width != Width::X1;
            sorted.add(links, are_hosts_many || is_slow_role);
        }

        let are_trunks_many = is_sizeable(rate, causes_among(structure, &trunks), fast.len());
        sorted.add(trunks, are_trunks_many);
        sorted
    }

    fn add(&mut self, links: Vec<LinkRef<'a>>, is_design: bool) {
        if is_design {
            self.by_design.extend(links);
        } else {
            self.odd.extend(links);
        }
    }
}

/// Whether `count` slow things beside `others` are too many to be faults. Nobody designs for 1X.
fn is_sizeable(rate: LinkRate, count: usize, others: usize) -> bool {
    const MANY: usize = 16;
    const SEVERAL: usize = 3;
    const MIN_PERCENT: usize = 5;
    if count >= MANY {
        return true;
    }
    rate.width != Width::X1 && count >= SEVERAL && 100 * count >= MIN_PERCENT * others
}

fn host_on(structure: &Structure, link: LinkRef) -> Option<usize> {
    link.ends().into_iter().find_map(|end| {
        let node = structure.topology().node_index(end.node.guid)?;
        structure.hosts.index_of(node)
    })
}

/// A switch's links to one tier.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Side {
    switch: usize,
    towards_tier: u8,
}

fn causes_among(structure: &Structure, trunks: &[LinkRef]) -> usize {
    let sides_of = |link: &LinkRef| {
        let near = structure.topology().node_index(link.near.node.guid)?;
        let far = structure.topology().node_index(link.far.node.guid)?;
        let side = |switch: usize, peer: usize| Side {
            switch,
            towards_tier: structure.tiers[peer],
        };
        Some([side(near, far), side(far, near)])
    };
    let sides: Vec<[Side; 2]> = trunks.iter().filter_map(sides_of).collect();
    let mut slow_sides = sides.iter().flatten().copied().counts();
    slow_sides.retain(|side, slow| {
        let edges = structure.graph.edges[side.switch].iter();
        let on_side = edges.filter(|edge| structure.tiers[edge.peer] == side.towards_tier);
        *slow >= TRUNKS_OF_ONE_CAUSE && 4 * *slow >= 3 * on_side.count()
    });
    let is_single = |ends: &&[Side; 2]| ends.iter().all(|side| !slow_sides.contains_key(side));
    slow_sides.len() + sides.iter().filter(is_single).count()
}
