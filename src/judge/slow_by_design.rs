//! Telling links that are meant to be slow from those that have gone wrong.
//!
//! A design takes a pattern, and more than a few causes: one host with eight slow links, or one leaf
//! with twenty slow uplinks, is one cause. Links that are slow here and there are faults, however many.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    hash::Hash,
};

use itertools::Itertools;

use crate::model::{LinkRate, LinkRef, PortRef, Width, adapter_name, plant::Structure};

/// Slow links on hosts that also have fast ones are a design, such as one adapter for storage, only
/// from this share of their like.
const MIXED_HOSTS_PERCENT: usize = 10;
/// A switch is one cause if it has this many slow trunks, and they are most of those on that side.
const TRUNKS_OF_ONE_CAUSE: usize = 4;

const MANY: usize = 16;
const SEVERAL: usize = 3;

#[derive(Default)]
pub(crate) struct SlowLinks<'a> {
    pub by_design: Vec<LinkRef<'a>>,
    pub odd: Vec<LinkRef<'a>>,
}

impl<'a> SlowLinks<'a> {
    /// Sorts the `slow` links, which run at `rate`, by comparing them with the `fast` ones.
    pub fn sort(
        structure: &'a Structure,
        rate: LinkRate,
        slow: Vec<LinkRef<'a>>,
        fast: &[LinkRef<'a>],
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
        let slow_count = trunks.len() + on_mixed_hosts.len() + by_role.values().flatten().count();
        let is_most = slow_count >= fast.len() && (slow_count >= MANY || rate.width != Width::X1);

        let are_mixed_common = 100 * on_mixed_hosts.len() >= MIXED_HOSTS_PERCENT * fast.len();
        let are_mixed_many = is_sizeable(rate, on_mixed_hosts.len(), fast.len());
        let is_in_slow_slot = mostly_slow(&on_mixed_hosts, fast, |link| slot_of(structure, link));
        sorted.add(on_mixed_hosts, |link| {
            are_mixed_many && (is_most || (are_mixed_common && is_in_slow_slot(link)))
        });

        let on_slow_hosts: Vec<LinkRef> = by_role.values().flatten().copied().collect();
        let slow_hosts: BTreeSet<usize> = on_slow_hosts.iter().filter_map(host_of).collect();
        let are_hosts_many = is_sizeable(rate, slow_hosts.len(), fast_hosts.len());
        let is_on_slow_leaf = mostly_slow(&on_slow_hosts, fast, |link| link.near.node.guid);
        let in_a_row = hosts_in_a_row(&slow_hosts);
        let follows_pattern = |link: LinkRef<'a>| {
            is_on_slow_leaf(link) || host_of(&link).is_some_and(|it| in_a_row.contains(&it))
        };
        // File servers and login hosts often have slower adapters than the compute hosts.
        let mut roles = by_role.iter();
        let has_slow_roles =
            roles.any(|(role, links)| !fast_roles.contains(role) && links.len() > 1);
        for (role, links) in by_role {
            let is_own_role = has_slow_roles && !fast_roles.contains(&role);
            let is_slow_role = is_own_role && rate.width != Width::X1;
            sorted.add(links, |link| {
                is_slow_role
                    || (are_hosts_many
                        && (is_most || (rate.width != Width::X1 && follows_pattern(link))))
            });
        }

        let slow_sides = SlowSides::among(structure, &trunks);
        let are_trunks_many = is_sizeable(rate, slow_sides.causes(&trunks), fast.len());
        let are_sides_many = slow_sides.sides.len() >= SEVERAL && rate.width != Width::X1;
        let is_in_slow_port = mostly_slow(&trunks, fast, |link| lower_port(structure, link));
        sorted.add(trunks, |link| {
            let follows_pattern = is_in_slow_port(link) || (are_sides_many && slow_sides.has(link));
            are_trunks_many && (is_most || (rate.width != Width::X1 && follows_pattern))
        });
        sorted
    }

    fn add(&mut self, links: Vec<LinkRef<'a>>, is_design: impl Fn(LinkRef<'a>) -> bool) {
        let (by_design, odd): (Vec<_>, Vec<_>) = links.into_iter().partition(|&it| is_design(it));
        self.by_design.extend(by_design);
        self.odd.extend(odd);
    }
}

/// Tells whether several links that have a link's key are slow, and most of them.
fn mostly_slow<'a, K: Eq + Hash, F: Fn(LinkRef<'a>) -> K>(
    slow: &[LinkRef<'a>],
    fast: &[LinkRef<'a>],
    key_of: F,
) -> impl Fn(LinkRef<'a>) -> bool + use<'a, K, F> {
    let mut slow = slow.iter().copied().counts_by(&key_of);
    if !slow.is_empty() {
        let fast = fast.iter().copied().counts_by(&key_of);
        slow.retain(|key, slow| *slow >= SEVERAL && fast.get(key).is_none_or(|fast| *slow > *fast));
    }
    move |link| slow.contains_key(&key_of(link))
}

/// The same adapter's port on hosts of one role.
fn slot_of<'a>(structure: &'a Structure, link: LinkRef<'a>) -> impl Eq + Hash + use<'a> {
    let role = host_on(structure, link).map(|host| structure.hosts.all()[host].role());
    (
        role,
        adapter_name(link.far.node.label()),
        link.far.port.number,
    )
}

/// The number that a trunk has on the switch that it is an uplink of.
fn lower_port(structure: &Structure, link: LinkRef) -> Option<u8> {
    let tier_of =
        |end: &PortRef| Some(structure.tiers[structure.topology().node_index(end.node.guid)?]);
    link.ends()
        .into_iter()
        .min_by_key(tier_of)
        .map(|end| end.port.number)
}

/// Those that follow each other by name, as the hosts of one delivery do.
fn hosts_in_a_row(hosts: &BTreeSet<usize>) -> BTreeSet<usize> {
    let hosts = Vec::from_iter(hosts.iter().copied());
    let rows = hosts.chunk_by(|a, b| a + 1 == *b);
    rows.filter(|row| row.len() >= SEVERAL)
        .flatten()
        .copied()
        .collect()
}

/// Whether `count` slow things beside `others` are enough for a design.
fn is_sizeable(rate: LinkRate, count: usize, others: usize) -> bool {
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

/// The sides on which most trunks are slow.
struct SlowSides<'a> {
    structure: &'a Structure,
    sides: HashSet<Side>,
}

impl<'a> SlowSides<'a> {
    fn among(structure: &'a Structure, trunks: &[LinkRef]) -> Self {
        let sides = trunks.iter().filter_map(|&link| sides_of(structure, link));
        let mut counts = sides.flatten().counts();
        counts.retain(|side, slow| {
            let edges = structure.graph.edges[side.switch].iter();
            let on_side = edges.filter(|edge| structure.tiers[edge.peer] == side.towards_tier);
            *slow >= TRUNKS_OF_ONE_CAUSE && 4 * *slow >= 3 * on_side.count()
        });
        let sides = counts.into_keys().collect();
        Self { structure, sides }
    }

    fn has(&self, link: LinkRef) -> bool {
        let mut sides = sides_of(self.structure, link).into_iter().flatten();
        sides.any(|side| self.sides.contains(&side))
    }

    fn causes(&self, trunks: &[LinkRef]) -> usize {
        self.sides.len() + trunks.iter().filter(|&&link| !self.has(link)).count()
    }
}

fn sides_of(structure: &Structure, link: LinkRef) -> Option<[Side; 2]> {
    let near = structure.topology().node_index(link.near.node.guid)?;
    let far = structure.topology().node_index(link.far.node.guid)?;
    let side = |switch: usize, peer: usize| Side {
        switch,
        towards_tier: structure.tiers[peer],
    };
    Some([side(near, far), side(far, near)])
}
