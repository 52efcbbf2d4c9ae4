//! Two devices with one GUID. Discovery keeps the first, and leaves a gap where it meets another.

use std::collections::BTreeMap;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Fault, Onset},
    },
    model::{Cause, End, GapCause, Guid, Node, Severity, Topology},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let topology = &evidence.fabric.topology;
    let mut ends_by_guid = BTreeMap::<Guid, Vec<End>>::new();
    for gap in &evidence.fabric.gaps {
        if let GapCause::DuplicateGuid(guid) = gap.cause
            && let Some(first_device) = topology.node(guid)
        {
            let ends = ends_by_guid
                .entry(guid)
                .or_insert_with(|| device_and_a_peer(topology, first_device));
            let way_to_other_device = gap.port_id().and_then(|id| topology.find_port(id));
            ends.extend(way_to_other_device.map(End::at));
        }
    }
    let cause = Cause::new(
        "more than one device answers with this GUID, unless a cable was moved during the discovery",
        "unplug one of them, and give it its own GUID",
    );
    ends_by_guid
        .into_values()
        .map(|ends| Fault::on_ends(ends, Severity::Critical, cause.clone()))
        .map(|fault| fault.with_onset(Onset::OnSecondSweep))
        .collect()
}

/// The GUID does not tell the devices apart, but a port that each is cabled to does.
fn device_and_a_peer(topology: &Topology, node: &Node) -> Vec<End> {
    let mut ends = vec![End::node(node)];
    let mut ports = node.ports.iter();
    if let Some(peer) = ports.find_map(|port| topology.find_port(port.remote?)) {
        ends.push(End::at(peer));
    }
    ends
}
