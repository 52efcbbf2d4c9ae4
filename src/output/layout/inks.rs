//! The colour of each link.

use std::{cmp::Reverse, collections::BTreeMap};

use super::Ink;
use crate::{
    analysis::{Structure, slow_links},
    model::{Link, LinkRate, PortId, link_rate},
};

pub(super) struct Inks<'a> {
    /// With how many links have each, the commonest first.
    pub rates: Vec<(Option<LinkRate>, usize)>,
    /// By first end, with the rate of its siblings.
    pub odd: BTreeMap<PortId, (Link<'a>, LinkRate)>,
}

impl<'a> Inks<'a> {
    pub fn new(structure: &Structure<'a>) -> Self {
        let groups = slow_links(structure)
            .into_iter()
            .filter(|group| !group.is_design);
        let odd = groups.flat_map(|group| {
            group
                .links
                .into_iter()
                .map(move |link| (link[0].0.port_id(link[0].1), (link, group.usual)))
        });
        let (odd, mut counts) = (odd.collect::<BTreeMap<_, _>>(), BTreeMap::new());
        let is_plain = |[(node, port), (peer, _)]: &Link| {
            !peer.is_sharp() && !odd.contains_key(&node.port_id(port))
        };
        structure
            .topology
            .links()
            .filter(is_plain)
            .for_each(|link| *counts.entry(link_rate(link)).or_default() += 1);
        let mut rates: Vec<_> = counts.into_iter().collect();
        rates.sort_by_key(|&(_, count)| Reverse(count));
        Self { rates, odd }
    }

    pub fn of(&self, link: Link) -> Ink {
        match self
            .rates
            .iter()
            .position(|entry| entry.0 == link_rate(link))
        {
            Some(index) if !self.odd.contains_key(&link[0].0.port_id(link[0].1)) => {
                Ink::Rate(index as u8)
            }
            _ => Ink::Odd,
        }
    }
}
