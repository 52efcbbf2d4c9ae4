//! What keeps ibmon from knowing all that it should: its state directory, and its own ports.

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Owner},
    },
    model::{Cause, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let warning =
        |topic: &str, cause| Fault::on_fabric(evidence.topic(topic), [], Severity::Warning, cause);
    let mut faults = Vec::new();
    if let Some(trouble) = &evidence.past.trouble {
        let extent = if trouble.is_in_side_file {
            Extent::Nowhere
        } else {
            Extent::Everywhere
        };
        faults.push(warning("", Cause::StateTrouble(trouble.clone())).with_extent(extent));
    }
    for port in &evidence.fabric.unexplained_ports {
        let fault = warning(&port.to_string(), Cause::UnexplainedPort(port.clone()));
        faults.push(fault.with_extent(Extent::Nowhere));
    }

    // Each shard has a host and a state directory of its own, and so reports on them.
    let own_port = evidence
        .fabric
        .ports()
        .next()
        .map(|it| it.node.port_id(it.port));
    let owner = own_port.map_or(Owner::Leader, Owner::Reader);
    faults.into_iter().map(|it| it.with_owner(owner)).collect()
}
