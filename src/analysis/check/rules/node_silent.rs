//! Whatever could not be read, by its cause.

use std::collections::BTreeMap;

use crate::{
    analysis::check::evidence::{Evidence, on_ends},
    collect::has_own_check,
    model::{End, Finding, Gap, GapKind, Guid, Node, PortId, Severity, count_of},
};

const HOST_ADVICE: &str =
    "see whether the host hangs or has another M_Key or partition; if not, reseat the cable";
const SWITCH_ADVICE: &str = "see whether the switch hangs or has another M_Key; restart it if so";
/// From this many silent hosts on, the cause is likelier to be here than in each of them.
const HOSTS_OF_ONE_CAUSE: usize = 16;

fn of_peers<'a>(evidence: &Evidence, gaps: impl Iterator<Item = &'a Gap>) -> Vec<Finding> {
    let (topology, mut findings, mut switches) = (
        &evidence.fabric.topology,
        Vec::new(),
        BTreeMap::<Option<Guid>, Vec<End>>::new(),
    );
    for (gap, end) in gaps.filter_map(|gap| Some((gap, topology.port(gap.port_id()?)?))) {
        let (last, is_above_leaves) = (
            end.1.last_remote.as_deref(),
            topology
                .node_index(gap.guid)
                .is_some_and(|index| evidence.structure.tiers[index] > 1),
        );
        if last.map_or(is_above_leaves, |last| {
            last.is_switch && topology.node(last.id.guid).is_none()
        }) {
            let ends = switches
                .entry(last.map(|last| last.id.guid))
                .or_insert_with(|| {
                    Vec::from_iter(last.map(|last| End {
                        port: None,
                        ..last.end()
                    }))
                });
            ends.push(End::port(end));
        } else {
            let ends = [End::port(end)]
                .into_iter()
                .chain(last.map(|last| last.end()))
                .collect();
            findings.push(on_ends(
                ends,
                Severity::Warning,
                format!(
                    "the link is up, but its far end cannot be read: {}",
                    gap.error
                ),
                HOST_ADVICE,
            ));
        }
    }
    for (guid, ends) in switches {
        let ports = ends.iter().filter(|end| end.port.is_some()).count();
        let severity = if guid.is_some() || ports > 1 {
            Severity::Critical
        } else {
            Severity::Warning
        };
        let subject = if guid.is_some() {
            "the switch is silent"
        } else {
            "something is silent, probably a switch"
        };
        findings.push(on_ends(
            ends,
            severity,
            format!(
                "{subject}, at the far end of {}; nothing behind it can be read",
                count_of(ports, "link")
            ),
            SWITCH_ADVICE,
        ));
    }
    findings
}

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (fabric, graph) = (evidence.fabric, &evidence.structure.graph);
    let gaps = || fabric.gaps.iter().filter(|gap| !has_own_check(gap));
    let mut findings = of_peers(evidence, gaps().filter(|gap| gap.what == GapKind::Peer));

    let mut by_node = BTreeMap::<usize, Vec<&Gap>>::new();
    for (index, gap) in gaps()
        .filter(|gap| gap.what != GapKind::Peer)
        .filter_map(|gap| Some((fabric.topology.node_index(gap.guid)?, gap)))
    {
        by_node.entry(index).or_default().push(gap);
    }
    let is_mute = |node: &Node| {
        node.ports
            .iter()
            .all(|port| fabric.reading(node.port_id(port)).is_none())
    };
    let is_cut_off = |index: usize| {
        graph.switches_by[index]
            .iter()
            .all(|switch| by_node.contains_key(switch) && is_mute(&graph.nodes[*switch]))
    };
    let mut hosts = Vec::new();
    for (&index, gaps) in by_node
        .iter()
        .filter(|&(&index, _)| !evidence.is_gone(graph.nodes[index].guid))
    {
        let node = &graph.nodes[index];
        let subject = if gaps.iter().all(|gap| gap.what == GapKind::Counters) {
            "counters"
        } else {
            "details"
        };
        let summary = format!("its {subject} cannot be read: {}", gaps[0].error);
        if node.is_switch() {
            let is_dead = is_mute(node)
                && graph
                    .host_edges(index)
                    .any(|edge| by_node.contains_key(&edge.peer))
                && !fabric.readings.is_empty();
            let (severity, summary) = if is_dead {
                (Severity::Critical, summary + "; nor can those of its hosts")
            } else {
                (Severity::Warning, summary)
            };
            findings.push(on_ends(
                vec![End::node(node)],
                severity,
                summary,
                SWITCH_ADVICE,
            ));
        } else if graph.switches_by[index].is_empty() || !is_cut_off(index) {
            let id = PortId {
                guid: node.guid,
                port: gaps[0]
                    .port
                    .or(node.ports.first().map(|port| port.number))
                    .unwrap_or(0),
            };
            let ends = evidence
                .link_at(id)
                .map_or(vec![End::node(node)], |link| link.map(End::port).into());
            hosts.push(on_ends(
                ends,
                Severity::Warning,
                format!("{}: {summary}", End::node(node)),
                HOST_ADVICE,
            ));
        }
    }
    if hosts.len() >= HOSTS_OF_ONE_CAUSE {
        let (summary, owner) = (
            format!("{} cannot be read", count_of(hosts.len(), "adapter")),
            hosts[0].owner,
        );
        let advice = "make sure that this host is a full member of the default partition, and that no switch on the way hangs";
        hosts = vec![Finding {
            owner,
            ..evidence.on_fabric(
                "",
                hosts
                    .into_iter()
                    .filter_map(|mut host| host.ends.pop())
                    .collect(),
                Severity::Warning,
                summary,
                advice,
            )
        }];
    }
    let is_swept = !fabric.sources.is_empty();
    let findings = findings.into_iter().chain(hosts);
    findings
        .map(|finding| {
            if is_swept {
                finding
            } else {
                Finding {
                    advice: "save the fabric again, whole".to_owned(),
                    ..finding
                }
            }
        })
        .collect()
}
