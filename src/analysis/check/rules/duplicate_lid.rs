//! Two ports with one LID.

use std::collections::BTreeMap;

use crate::{
    analysis::check::evidence::{Evidence, on_ends},
    model::{End, Finding, Node, Port, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    // A port that is not active may hold a stale LID, which harms nobody.
    let is_in_use = |port: &&Port| port.is_active() || port.state.is_none() && port.is_up();
    let ends = evidence.fabric.topology.nodes().iter().flat_map(|node| {
        node.ports
            .iter()
            .filter(is_in_use)
            .take(if node.is_switch() { 1 } else { usize::MAX })
            .map(move |port| (node, port))
    });
    let (mut owners, mut clashes) = (
        vec![None::<(&Node, &Port)>; 1 << 16],
        BTreeMap::<_, Vec<_>>::new(),
    );
    for (end, base) in ends.filter_map(|end| Some((end, usize::from(end.1.lid?.get())))) {
        match (base..base + (1 << end.1.lmc)).find_map(|lid| Some((lid, owners[lid]?))) {
            Some((lid, first)) => clashes.entry(lid).or_insert_with(|| vec![first]).push(end),
            None => owners[base..][..1 << end.1.lmc].fill(Some(end)),
        }
    }
    let findings = clashes.into_iter().map(|(lid, ends)| {
        let summary = format!(
            "{} ports have LID {lid}, so packets for one reach another",
            ends.len()
        );
        let ends = ends.into_iter().map(|end| End::node(end.0)).collect();
        on_ends(
            ends,
            Severity::Critical,
            summary,
            "look for a second subnet manager; then restart OpenSM with --reassign_lids",
        )
    });
    findings.collect()
}
