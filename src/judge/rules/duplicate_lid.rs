//! Two ports with one LID.

use std::collections::BTreeMap;

use serde_json::json;

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, End, Node, Port, Severity},
};

/// A LID has 16 bits.
const LID_COUNT: usize = 1 << 16;

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    // By LID, the first node that was seen to answer to it.
    let mut owners: Vec<Option<&Node>> = vec![None; LID_COUNT];
    // By LID, every node that does, if there are several.
    let mut clashes = BTreeMap::<usize, Vec<&Node>>::new();
    for node in evidence.fabric.topology.nodes() {
        for port in addressed_ports(node) {
            let Some(base_lid) = port.lid else {
                continue;
            };
            let base_lid = usize::from(base_lid.get());
            let lids = base_lid..base_lid + (1 << port.lmc);
            if let Some(lid) = lids.clone().find(|&lid| owners[lid].is_some()) {
                let first_owner = || Vec::from_iter(owners[lid]);
                clashes.entry(lid).or_insert_with(first_owner).push(node);
            } else {
                owners[lids].fill(Some(node));
            }
        }
    }
    clashes
        .into_iter()
        .map(|(lid, nodes)| on_clash(lid as u16, nodes))
        .collect()
}

/// The ports whose LIDs are in use. A switch's ports all carry the same LID, so one stands for all.
fn addressed_ports(node: &Node) -> impl Iterator<Item = &Port> {
    let most = if node.is_switch() { 1 } else { usize::MAX };
    let in_use = node.ports.iter().filter(|port| is_in_use(port));
    in_use
        .filter(|port| !node.is_further_plane(port))
        .take(most)
}

/// A port that is not active may hold a stale LID, which harms nobody.
fn is_in_use(port: &Port) -> bool {
    match port.state {
        Some(_) => port.is_active(),
        None => port.is_up(),
    }
}

fn on_clash(lid: u16, nodes: Vec<&Node>) -> Fault {
    let ports = nodes.len();
    let cause = Cause::with_evidence(
        format!("{ports} ports have LID {lid}, so packets for one reach another"),
        "look for a second subnet manager; then restart OpenSM with --reassign_lids",
        json!({"lid": lid, "port_count": ports}),
    );
    let ends = nodes.into_iter().map(End::node).collect();
    Fault::on_ends(ends, Severity::Critical, cause)
}
