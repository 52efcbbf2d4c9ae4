//! A leaf with fewer uplinks than the others of its pod, or with its traffic all on one.

use crate::{
    analysis::check::evidence::{Evidence, on_ends},
    model::{End, Finding, PortId, Rate, Severity},
};

fn median(mut values: Vec<usize>) -> usize {
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (fabric, graph, tiers) = (
        evidence.fabric,
        &evidence.structure.graph,
        &evidence.structure.tiers,
    );
    let uplinks = |leaf: usize| graph.edges[leaf].iter().filter(|edge| tiers[edge.peer] > 1);
    let mut findings = Vec::new();
    for pod in &evidence.structure.pods {
        let leaves = || {
            pod.iter()
                .copied()
                .filter(|&switch| tiers[switch] == 1 && uplinks(switch).next().is_some())
        };
        let usual = median(leaves().map(|leaf| uplinks(leaf).count()).collect());
        let usual_hosts = median(
            leaves()
                .map(|leaf| graph.host_edges(leaf).count())
                .collect(),
        );
        for leaf in leaves() {
            let (node, count) = (&graph.nodes[leaf], uplinks(leaf).count());
            let is_explained = node
                .ports
                .iter()
                .any(|port| port.lost_peer().is_some_and(|peer| peer.is_switch))
                || !fabric.gaps_of(node.guid).is_empty();
            let load = |port| {
                Some(
                    8.0 * fabric
                        .reading(PortId {
                            guid: node.guid,
                            port,
                        })?
                        .rates
                        .as_ref()?
                        .get(Rate::TransmitBytes)?
                        / node.port(port)?.data_rate_bps()? as f64,
                )
            };
            let loads: Vec<_> = uplinks(leaf).filter_map(|edge| load(edge.port)).collect();
            let (most, sum) = (
                loads.iter().copied().fold(0.0, f64::max),
                loads.iter().sum::<f64>(),
            );
            if count < usual && !is_explained {
                let is_starved = 2 * count <= usual
                    && 4 * graph.host_edges(leaf).count() >= 3 * usual_hosts
                    && leaves().count() > 3;
                let (severity, summary) = (
                    if is_starved {
                        Severity::Warning
                    } else {
                        Severity::Info
                    },
                    format!("its uplinks number {count}, and those of most leaves {usual}"),
                );
                findings.push(Finding {
                    weight: (usual - count) as f64,
                    ..on_ends(
                        vec![End::node(node)],
                        severity,
                        summary,
                        "look for uplink cables that are missing or down",
                    )
                });
            } else if most >= evidence.settings.utilization
                && loads.len() > 1
                && sum - most < 0.25 * most * (loads.len() - 1) as f64
            {
                let summary = format!(
                    "one uplink is {:.0}% full, and the others {:.0}% on average",
                    100.0 * most,
                    100.0 * (sum - most) / (loads.len() - 1) as f64
                );
                findings.push(on_ends(
                    vec![End::node(node)],
                    Severity::Info,
                    summary,
                    "if it lasts, look at the routing engine",
                ));
            }
        }
    }
    findings
}
