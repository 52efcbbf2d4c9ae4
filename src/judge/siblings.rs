//! Links that are slower than their siblings: the others between the same tiers and models.
//!
//! Among siblings, the most common rate (the mode) is the usual one. A slower link is odd, unless
//! it looks like design: the slow ones follow a pattern, or its two ends can do no better.

use std::collections::BTreeMap;

use super::slow_by_design::SlowLinks;
use crate::model::{LinkRate, LinkRef, Node, NodeKind, is_factory_name, plant::Structure};

/// One link alone does not make its rate the usual one.
const MIN_USUAL_COUNT: usize = 2;

/// Siblings that run at the same rate, below the usual one.
pub(crate) struct SlowLinkGroup<'a> {
    pub links: Vec<LinkRef<'a>>,
    pub rate: LinkRate,
    pub usual: LinkRate,
    /// How many of their siblings run at the usual rate.
    pub usual_count: usize,
    /// Whether they seem to be meant so.
    pub is_design: bool,
}

/// What kind of hardware a node is, as far as can be told.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Model<'a> {
    DeviceId(u16),
    Unknown,
    /// A listing has no device IDs, but a switch's factory name starts with its model.
    Named(&'a str),
}

impl<'a> Model<'a> {
    fn of(node: &'a Node) -> Self {
        if let Some(device_id) = node.device_id {
            return Self::DeviceId(device_id);
        }
        match &node.description {
            Some(description) if node.is_switch() && is_factory_name(description) => {
                Self::Named(description.split(' ').next().unwrap_or_default())
            }
            _ => Self::Unknown,
        }
    }
}

/// Two links are siblings if their ends are of the same two classes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EndClass<'a> {
    tier: Option<u8>,
    kind: NodeKind,
    model: Model<'a>,
}

impl<'a> EndClass<'a> {
    fn of(node: &'a Node, structure: &Structure) -> Self {
        let index = structure.topology().node_index(node.guid);
        Self {
            tier: index.map(|index| structure.tiers[index]),
            kind: node.kind,
            model: Model::of(node),
        }
    }
}

/// Links that are siblings, by their rate.
type Siblings<'a> = BTreeMap<LinkRate, Vec<LinkRef<'a>>>;

/// Every link that is slower than is usual among its siblings.
pub(crate) fn slow_link_groups<'a>(structure: &'a Structure) -> Vec<SlowLinkGroup<'a>> {
    let mut by_class = BTreeMap::<[EndClass; 2], Siblings>::new();
    for link in structure.topology().all_links() {
        // A SHARP node's link is inside the chip.
        if link.near.node.is_sharp() || link.far.node.is_sharp() {
            continue;
        }
        let Some(rate) = link.rate() else {
            continue;
        };
        let mut classes = link.ends().map(|end| EndClass::of(end.node, structure));
        classes.sort_unstable();
        let siblings = by_class.entry(classes).or_default();
        siblings.entry(rate).or_default().push(link);
    }
    let classes = by_class.into_values();
    classes
        .flat_map(|siblings| slow_among(structure, &siblings))
        .collect()
}

fn slow_among<'a>(structure: &'a Structure, siblings: &Siblings<'a>) -> Vec<SlowLinkGroup<'a>> {
    let mut groups = Vec::new();
    let Some(usual) = most_common_rate(siblings) else {
        return groups;
    };
    let usual_count = siblings[&usual].len();
    if usual_count < MIN_USUAL_COUNT {
        return groups;
    }
    for (&rate, links) in siblings {
        if rate.bps() >= usual.bps() {
            continue;
        }
        let SlowLinks {
            mut by_design,
            mut odd,
        } = SlowLinks::sort(structure, rate, links.clone(), &siblings[&usual]);
        by_design.extend(odd.extract_if(.., |link| best_supported_rate(*link) == Some(rate)));
        let group = |links| SlowLinkGroup {
            links,
            rate,
            usual,
            usual_count,
            is_design: false,
        };
        if !by_design.is_empty() {
            groups.push(SlowLinkGroup {
                is_design: true,
                ..group(by_design)
            });
        }
        if !odd.is_empty() {
            groups.push(group(odd));
        }
    }
    groups
}

/// Of rates that are equally common, the fastest.
fn most_common_rate(siblings: &Siblings) -> Option<LinkRate> {
    let rates = siblings.keys().copied();
    rates.max_by_key(|&rate| (siblings[&rate].len(), rate.bps(), rate))
}

fn best_supported_rate(link: LinkRef) -> Option<LinkRate> {
    link.near
        .port
        .supported?
        .best_with(link.far.port.supported?)
}
