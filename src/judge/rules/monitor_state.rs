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
        let (extent, advice) = if trouble.is_in_side_file {
            (Extent::Nowhere, "mend or remove that file")
        } else {
            (
                Extent::Everywhere,
                "mend the state directory; until then ibmon may miss what is gone",
            )
        };
        faults.push(warning("", Cause::new(&trouble.error, advice)).with_extent(extent));
    }
    for port in &evidence.fabric.unexplained_ports {
        let cause = Cause::new(
            format!(
                "nothing answers through this host's port {port}, so a fabric behind it would go unwatched"
            ),
            "check its cable, or name its fabric under [fabrics] in the config",
        );
        let fault = warning(&port.to_string(), cause);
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
