//! The colour of each link: one for each rate on the fabric, and one for the links that are slow.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::scene::ColourRole;
use crate::{
    judge::slow_link_groups,
    model::{
        Deviation, End, Fabric, LinkRate, LinkRef, PortId, Topology,
        plant::{Exception, Plant, Structure},
    },
};

pub(super) struct LinkColours<'a> {
    /// The rates of the links that are not slow, with the commonest first.
    pub rates: Vec<RateCount>,
    /// By near end.
    pub slow: BTreeMap<PortId, SlowLink<'a>>,
    /// The cables that are in the wrong place, and the leaves that are missing.
    pub miscabling: Vec<Exception>,
    miscabled_ports: BTreeSet<PortId>,
}

pub(super) struct RateCount {
    /// `None` for the links whose rate is unknown.
    pub rate: Option<LinkRate>,
    pub links: usize,
}

/// A link that is slower than others like it, and not by design.
pub(super) struct SlowLink<'a> {
    pub link: LinkRef<'a>,
    /// The rate of the others.
    pub usual: LinkRate,
}

impl<'a> LinkColours<'a> {
    pub fn new(fabric: &Fabric, plant: &'a Plant) -> Self {
        let structure = plant.structure();
        let slow = find_slow_links(structure);
        let rates = count_rates(structure.topology(), &slow);
        let mut miscabling = plant.exceptions().to_vec();
        miscabling.retain(|exception| match exception.miscabling.deviation {
            Deviation::Strays { .. }
            | Deviation::Sideways { .. }
            | Deviation::Loop { .. }
            | Deviation::Loops { .. } => true,
            Deviation::LeafMissing { .. } | Deviation::AdaptersMissing { .. } => {
                fabric.is_complete()
            }
            Deviation::TrunksMissing { .. } => false,
        });
        let ends = miscabling.iter().flat_map(|exception| &exception.ends);
        Self {
            rates,
            slow,
            miscabled_ports: ends.filter_map(End::port_id).collect(),
            miscabling,
        }
    }

    pub fn of(&self, link: LinkRef) -> ColourRole {
        let id = link.near.id();
        // A line between two blocks would point at the wrong switch, so a trunk marks its cards.
        let is_stray_adapter = !link.far.node.is_switch() && self.is_miscabled(id);
        if self.slow.contains_key(&id) || is_stray_adapter {
            return ColourRole::Slow;
        }
        let rate = link.rate();
        match self.rates.iter().position(|count| count.rate == rate) {
            Some(rank) => ColourRole::Rate(rank as u8),
            None => ColourRole::Slow,
        }
    }

    pub fn is_miscabled(&self, id: PortId) -> bool {
        self.miscabled_ports.contains(&id)
    }
}

fn find_slow_links<'a>(structure: &'a Structure) -> BTreeMap<PortId, SlowLink<'a>> {
    let mut slow = BTreeMap::new();
    for group in slow_link_groups(structure) {
        if group.is_design {
            continue;
        }
        let usual = group.usual;
        for link in group.links {
            slow.insert(link.near.id(), SlowLink { link, usual });
        }
    }
    slow
}

fn count_rates(topology: &Topology, slow: &BTreeMap<PortId, SlowLink>) -> Vec<RateCount> {
    let mut links_by_rate = BTreeMap::new();
    for link in topology.all_links() {
        // The link to a SHARP node is inside the switch, and is not drawn.
        if !link.far.node.is_sharp() && !slow.contains_key(&link.near.id()) {
            *links_by_rate.entry(link.rate()).or_default() += 1;
        }
    }
    let mut rates: Vec<_> = links_by_rate
        .into_iter()
        .map(|(rate, links)| RateCount { rate, links })
        .collect();
    rates.sort_by_key(|count| Reverse(count.links));
    rates
}
