//! Sorting hosts into kinds, so that a GPU host is compared with GPU hosts and not with a file
//! server.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    host_ports::{CabledHost, Slot},
    vote::FEWEST_TO_AGREE,
};
use crate::model::plant::Structure;

/// A host with half of a kind's adapters is taken for a broken one only if it is this much rarer.
const RARITY: usize = 10;
/// No site has more. The limit bounds the work when hosts name their adapters at random.
const MAX_KINDS_COMPARED: usize = 64;

/// Hosts with the same model of adapter in the same slots.
pub(super) struct Kind<'a> {
    pub slots: Vec<Slot<'a>>,
    /// How many hosts have a link in every slot.
    pub complete: usize,
    /// Those, and the hosts that lack some of the links.
    pub members: usize,
    device_id: Option<u16>,
    roles: BTreeSet<Vec<String>>,
}

pub(super) struct Kinds<'a> {
    pub all: Vec<Kind<'a>>,
    /// For each cabled host, the index of its kind.
    pub of_host: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Outfit<'a> {
    device_id: Option<u16>,
    slots: Vec<Slot<'a>>,
}

impl<'a> Kinds<'a> {
    pub fn of(structure: &Structure, hosts: &[CabledHost<'a>]) -> Self {
        let role_of = |host: usize| -> Vec<String> {
            let words = structure.hosts.all()[hosts[host].host].role();
            words.into_iter().map(str::to_lowercase).collect()
        };
        let mut kinds = Self {
            all: Vec::new(),
            of_host: vec![0; hosts.len()],
        };
        let mut common_kinds: Vec<usize> = Vec::new();
        for (outfit, alike) in fullest_outfits_first(hosts) {
            let mut own_kind = Kind::new(&outfit);
            for &host in &alike {
                let role = role_of(host);
                let candidates = common_kinds.iter().copied();
                let fuller_kind = candidates
                    .filter(|&kind| kinds.all[kind].takes_in(&outfit, alike.len(), &role))
                    .max_by_key(|&kind| kinds.all[kind].complete);
                match fuller_kind {
                    Some(kind) => {
                        kinds.all[kind].members += 1;
                        kinds.of_host[host] = kind;
                    }
                    None => {
                        own_kind.complete += 1;
                        own_kind.members += 1;
                        own_kind.roles.insert(role);
                        kinds.of_host[host] = kinds.all.len();
                    }
                }
            }
            if own_kind.complete >= FEWEST_TO_AGREE && common_kinds.len() < MAX_KINDS_COMPARED {
                common_kinds.push(kinds.all.len());
            }
            kinds.all.push(own_kind);
        }
        kinds
    }
}

fn fullest_outfits_first<'a>(hosts: &[CabledHost<'a>]) -> Vec<(Outfit<'a>, Vec<usize>)> {
    let mut by_outfit = BTreeMap::<Outfit, Vec<usize>>::new();
    for (index, host) in hosts.iter().enumerate() {
        let outfit = Outfit {
            device_id: host.device_id,
            slots: host.slots(),
        };
        by_outfit.entry(outfit).or_default().push(index);
    }
    let mut outfits: Vec<_> = by_outfit.into_iter().collect();
    outfits.sort_by_key(|(outfit, alike)| Reverse((outfit.slots.len(), alike.len())));
    outfits
}

impl<'a> Kind<'a> {
    fn new(outfit: &Outfit<'a>) -> Self {
        Self {
            slots: outfit.slots.clone(),
            complete: 0,
            members: 0,
            device_id: outfit.device_id,
            roles: BTreeSet::new(),
        }
    }

    /// Whether a host is one of this kind with links missing, rather than one built with fewer.
    /// `alike` hosts have its outfit.
    fn takes_in(&self, outfit: &Outfit, alike: usize, role: &[String]) -> bool {
        let has = outfit.slots.len();
        let usual = self.slots.len();
        let is_subset = outfit.slots.iter().all(|slot| self.slots.contains(slot));
        if outfit.device_id != self.device_id || !is_subset || 2 * has < usual {
            return false;
        }
        let is_rare = alike == 1 || RARITY * alike <= self.complete;
        let is_outnumbered = alike <= self.complete;
        // Machines are built with 1, 2, 4 or 8 adapters. Nobody builds one with 7.
        let is_odd_size = !has.is_power_of_two();
        if self.roles.contains(role) {
            is_rare || (is_odd_size && is_outnumbered && 4 * has >= 3 * usual)
        } else {
            is_odd_size && is_outnumbered && has + 1 == usual
        }
    }
}
