//! Links that are slower than others between the same tiers and kinds of device.

use std::collections::BTreeMap;

use super::Structure;
use crate::model::{Link, LinkRate, link_rate};

/// A slow group is taken for design from this size on, or from a tenth of its siblings on.
const ALWAYS_DESIGN: usize = 16;
const NEVER_DESIGN: usize = 2;

/// Links that are slow alike.
pub(crate) struct SlowLinks<'a> {
    pub links: Vec<Link<'a>>,
    pub rate: LinkRate,
    pub usual: LinkRate,
    pub usual_count: usize,
    pub is_design: bool,
}

pub(crate) fn slow_links<'a>(structure: &Structure<'a>) -> Vec<SlowLinks<'a>> {
    let topology = structure.topology;
    let mut classes = BTreeMap::<_, BTreeMap<LinkRate, Vec<Link>>>::new();
    // A SHARP node's link is inside the chip.
    for link in topology.links().filter(|link| !link.iter().any(|(node, _)| node.is_sharp())) {
        let mut class = link.map(|(node, _)| {
            (topology.node_index(node.guid).map(|index| structure.tiers[index]), node.kind, node.device_id)
        });
        class.sort_unstable();
        if let Some(rate) = link_rate(link) {
            classes.entry(class).or_default().entry(rate).or_default().push(link);
        }
    }
    let mut groups = Vec::new();
    for class in classes.into_values() {
        let usual = class.iter().map(|(&rate, links)| (links.len(), rate.bps(), rate)).max();
        let Some((usual_count @ 2.., _, usual)) = usual else { continue };
        for (rate, links) in class.into_iter().filter(|(rate, _)| rate.bps() < usual.bps()) {
            let is_sizeable =
                links.len() >= ALWAYS_DESIGN || links.len() > NEVER_DESIGN && 10 * links.len() >= usual_count;
            let is_at_its_best = |[(_, near), (_, far)]: &Link| {
                near.supported.zip(far.supported).and_then(|(a, b)| a.best_with(b)) == Some(rate)
            };
            let (design, odd): (Vec<_>, Vec<_>) =
                links.into_iter().partition(|link| is_sizeable || is_at_its_best(link));
            for (links, is_design) in
                [(design, true), (odd, false)].into_iter().filter(|(links, _)| !links.is_empty())
            {
                groups.push(SlowLinks { links, rate, usual, usual_count, is_design });
            }
        }
    }
    groups
}
