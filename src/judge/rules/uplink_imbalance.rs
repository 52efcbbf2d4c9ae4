//! A leaf with fewer uplinks than the others of its pod, or with its traffic all on one.

use serde_json::json;

use super::off_pattern;
use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault},
    },
    model::{Cause, End, Fabric, Node, Rate, Severity},
};

const LEAF_TIER: u8 = 1;
/// In a smaller pod, what is usual is too uncertain for a warning.
const FEWEST_LEAVES_TO_WARN: usize = 4;
/// Uplinks are uneven if the others carry, on average, less than this share of the busiest's load.
const UNEVEN_SHARE: f64 = 0.25;

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for pod in &evidence.plant.structure().pods {
        let leaves: Vec<Leaf> = pod
            .iter()
            .filter_map(|&switch| Leaf::new(evidence, switch))
            .collect();
        let usual = Usual::among(&leaves);
        for leaf in &leaves {
            if leaf.uplinks.len() < usual.uplinks && !has_other_finding(evidence, leaf.node) {
                faults.push(on_few_uplinks(leaf, &usual));
            } else {
                faults.extend(on_uneven_uplinks(evidence, leaf));
            }
        }
    }
    let on_trunks = faults.into_iter().map(|it| it.with_extent(Extent::Trunks));
    off_pattern::missing_trunks(evidence)
        .chain(on_trunks)
        .collect()
}

struct Leaf<'a> {
    node: &'a Node,
    /// The numbers of its ports that lead to a higher tier.
    uplinks: Vec<u8>,
    hosts: usize,
}

impl<'a> Leaf<'a> {
    /// `None` unless the switch at that index of the graph is a leaf with an uplink.
    fn new(evidence: &Evidence<'a>, index: usize) -> Option<Self> {
        let graph = &evidence.plant.structure().graph;
        let tiers = &evidence.plant.structure().tiers;
        if tiers[index] != LEAF_TIER {
            return None;
        }
        let uplinks: Vec<u8> = graph.edges[index]
            .iter()
            .filter(|edge| tiers[edge.peer] > LEAF_TIER)
            .map(|edge| edge.port)
            .collect();
        if uplinks.is_empty() {
            return None;
        }
        Some(Self {
            node: &graph.nodes()[index],
            uplinks,
            hosts: graph.host_edges(index).count(),
        })
    }
}

/// The medians of one pod's leaves.
struct Usual {
    uplinks: usize,
    hosts: usize,
    /// How many leaves they come from.
    leaves: usize,
}

impl Usual {
    fn among(leaves: &[Leaf]) -> Self {
        Self {
            uplinks: median(leaves.iter().map(|leaf| leaf.uplinks.len()).collect()),
            hosts: median(leaves.iter().map(|leaf| leaf.hosts).collect()),
            leaves: leaves.len(),
        }
    }
}

fn median(mut values: Vec<usize>) -> usize {
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

/// Whether the pattern, or a gap, explains the missing uplinks already.
fn has_other_finding(evidence: &Evidence, node: &Node) -> bool {
    let mut exceptions = evidence.exceptions.iter();
    let index = evidence.plant.whole().node_index(node.guid);
    let is_off_pattern =
        index.is_some_and(|index| exceptions.any(|exception| exception.nodes.contains(&index)));
    is_off_pattern || !evidence.fabric.gaps_of(node.guid).is_empty()
}

/// A leaf with few hosts may have few uplinks by design.
fn on_few_uplinks(leaf: &Leaf, usual: &Usual) -> Fault {
    let uplinks = leaf.uplinks.len();
    let has_at_most_half_the_uplinks = 2 * uplinks <= usual.uplinks;
    let has_three_quarters_of_the_hosts = 4 * leaf.hosts >= 3 * usual.hosts;
    let is_starved = has_at_most_half_the_uplinks && has_three_quarters_of_the_hosts;
    let severity = if is_starved && usual.leaves >= FEWEST_LEAVES_TO_WARN {
        Severity::Warning
    } else {
        Severity::Info
    };
    let cause = Cause::with_evidence(
        format!(
            "its uplinks number {uplinks}, and those of most leaves {}",
            usual.uplinks
        ),
        "look for uplink cables that are missing or down",
        json!({"uplinks": uplinks, "usual_uplinks": usual.uplinks}),
    );
    let missing = usual.uplinks - uplinks;
    Fault::on_ends(vec![End::node(leaf.node)], severity, cause).with_weight(missing as f64)
}

/// `None` unless one uplink is busy while the others are nearly idle.
fn on_uneven_uplinks(evidence: &Evidence, leaf: &Leaf) -> Option<Fault> {
    let loads: Vec<f64> = leaf
        .uplinks
        .iter()
        .filter_map(|&port| sending_share(evidence.fabric, leaf.node, port))
        .collect();
    if loads.len() < 2 {
        return None;
    }
    let busiest = loads.iter().copied().fold(0.0, f64::max);
    let others = (loads.len() - 1) as f64;
    let sum_of_others = loads.iter().sum::<f64>() - busiest;
    let is_busy = busiest >= evidence.settings.utilization;
    let is_uneven = sum_of_others < UNEVEN_SHARE * busiest * others;
    if !(is_busy && is_uneven) {
        return None;
    }
    let mean = sum_of_others / others;
    let cause = Cause::with_evidence(
        format!(
            "one uplink is {:.0}% full, and the others {:.0}% on average",
            100.0 * busiest,
            100.0 * mean
        ),
        "if it lasts, look at the routing engine",
        json!({"utilization": busiest, "others_utilization": mean}),
    );
    let ends = vec![End::node(leaf.node)];
    Some(Fault::on_ends(ends, Severity::Info, cause))
}

/// The share of its data rate at which that port sends.
fn sending_share(fabric: &Fabric, node: &Node, number: u8) -> Option<f64> {
    let port = node.port(number)?;
    let rates = fabric.reading(node.port_id(port))?.rates.as_ref()?;
    let bits_per_second = 8.0 * rates.get(Rate::TransmitBytes)?;
    Some(bits_per_second / port.data_rate_bps()? as f64)
}
