//! Links that are slower than others between the same tiers and kinds of device.

use std::collections::BTreeMap;

use super::Structure;
use crate::model::{Link, LinkRate, Node, Width, is_factory_name, link_rate};

/// Whether so many links are slow alike that it is no accident. Few ever choose one lane.
pub(crate) fn is_sizeable(rate: LinkRate, count: usize, others: usize) -> bool {
    count >= 16 || count > 2 && 20 * count >= others && rate.width != Width::X1
}

/// A listing has no device IDs, but a switch's factory name starts with its model.
fn model(node: &Node) -> Result<u16, Option<&str>> {
    node.device_id.ok_or_else(|| {
        node.description
            .as_deref()
            .filter(|name| node.is_switch() && is_factory_name(name))?
            .split(' ')
            .next()
    })
}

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
    for link in topology
        .links()
        .filter(|link| !link.iter().any(|(node, _)| node.is_sharp()))
    {
        let mut class = link.map(|(node, _)| {
            (
                topology
                    .node_index(node.guid)
                    .map(|index| structure.tiers[index]),
                node.kind,
                model(node),
            )
        });
        class.sort_unstable();
        if let Some(rate) = link_rate(link) {
            classes
                .entry(class)
                .or_default()
                .entry(rate)
                .or_default()
                .push(link);
        }
    }
    let mut groups = Vec::new();
    for class in classes.into_values() {
        let usual = class
            .iter()
            .map(|(&rate, links)| (links.len(), rate.bps(), rate))
            .max();
        let Some((usual_count @ 2.., _, usual)) = usual else {
            continue;
        };
        for (rate, links) in class
            .into_iter()
            .filter(|(rate, _)| rate.bps() < usual.bps())
        {
            let is_sizeable = is_sizeable(rate, links.len(), usual_count);
            let is_at_its_best = |[(_, near), (_, far)]: &Link| {
                near.supported
                    .zip(far.supported)
                    .and_then(|(a, b)| a.best_with(b))
                    == Some(rate)
            };
            let (design, odd): (Vec<_>, Vec<_>) = links
                .into_iter()
                .partition(|link| is_sizeable || is_at_its_best(link));
            for (links, is_design) in [(design, true), (odd, false)]
                .into_iter()
                .filter(|(links, _)| !links.is_empty())
            {
                groups.push(SlowLinks {
                    links,
                    rate,
                    usual,
                    usual_count,
                    is_design,
                });
            }
        }
    }
    groups
}
