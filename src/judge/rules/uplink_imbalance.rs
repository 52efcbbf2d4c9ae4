//! A leaf with fewer uplinks than the others of its pod, or with its traffic all on one.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::{off_pattern, uplinks_left};
use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Onset},
    },
    model::{
        Cause, End, Fabric, Node, Rate, Severity, count_of,
        plant::{Shortfall, Uplinks},
    },
};

const LEAF_TIER: u8 = 1;
/// Uplinks are uneven if the others carry, on average, less than this share of the busiest's load.
const UNEVEN_SHARE: f64 = 0.25;

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut usual_ports = BTreeMap::new();
    let switches = evidence.plant.structure().graph.switches();
    for leaf in switches.filter_map(|switch| Leaf::new(evidence, switch)) {
        let uplinks = evidence.plant.uplinks_of(leaf.node.guid);
        match uplinks.shortfall {
            Some(why) if !has_other_finding(evidence, leaf.node) => {
                let usual = usual_ports.entry(uplinks.usual);
                let usual = usual.or_insert_with(|| usual_uplink_ports(evidence, uplinks.usual));
                faults.push(on_few_uplinks(evidence, leaf.node, uplinks, why, usual));
            }
            _ => faults.extend(on_uneven_uplinks(evidence, &leaf)),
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
        })
    }
}

/// Whether the pattern, a plan or a gap explains the missing uplinks already.
fn has_other_finding(evidence: &Evidence, node: &Node) -> bool {
    let mut exceptions = evidence.exceptions.iter();
    let index = evidence.plant.whole().node_index(node.guid);
    let is_off_pattern =
        index.is_some_and(|index| exceptions.any(|exception| exception.nodes.contains(&index)));
    let is_planned = evidence.fabric.plan.uplinks.contains_key(&node.guid);
    is_off_pattern || is_planned || !evidence.fabric.gaps_of(node.guid).is_empty()
}

/// The ports in which most of the leaves with that many uplinks have one.
fn usual_uplink_ports(evidence: &Evidence, count: usize) -> Vec<u8> {
    let switches = evidence.plant.structure().graph.switches();
    let leaves = switches.filter_map(|switch| Leaf::new(evidence, switch));
    let whole: Vec<Leaf> = leaves.filter(|leaf| leaf.uplinks.len() == count).collect();
    let counts = whole.iter().flat_map(|leaf| &leaf.uplinks).counts();
    let usual = counts
        .into_iter()
        .filter(|&(_, leaves)| 2 * leaves > whole.len());
    usual.map(|(&port, _)| port).sorted().collect()
}

fn on_few_uplinks(
    evidence: &Evidence,
    leaf: &Node,
    uplinks: Uplinks,
    why: Shortfall,
    usual_ports: &[u8],
) -> Fault {
    let is_empty = |&&port: &&u8| leaf.port(port).is_none_or(|it| it.remote.is_none());
    let empty = usual_ports.iter().filter(is_empty);
    let mut look = "look for uplink cables that are missing or down".to_owned();
    if empty.clone().count() == uplinks.usual - uplinks.load.uplinks {
        let ports = empty.map(|&port| leaf.labelled_port(port)).join(", ");
        look += &format!(", in the ports that other leaves use: {ports}");
    }
    let look = look.as_str();
    let (has, usual) = (uplinks.load.uplinks, uplinks.usual);
    let summary = format!(
        "it has {}, and most leaves have {usual}",
        count_of(has, "uplink")
    );
    let (summary, advice) = match why {
        Shortfall::Sufficient => (
            format!("{summary}; that is enough for its hosts"),
            "nothing, unless it is meant to have more",
        ),
        Shortfall::PerhapsDesign => (format!("{summary}, which may be design"), look),
        Shortfall::Unexplained => (summary, look),
    };
    let figures = json!({"uplinks": has, "usual_uplinks": usual});
    let cause = Cause::with_evidence(summary, advice, figures);
    let fault = Fault::on_ends(vec![End::node(leaf)], Severity::Info, cause);
    let fault = fault.with_weight((usual - has) as f64);
    if why != Shortfall::Unexplained {
        return fault;
    }
    let warning = Fault {
        severity: Severity::Warning,
        ..fault.with_onset(Onset::OnSecondSweep)
    };
    uplinks_left::weighed(evidence, warning)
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
