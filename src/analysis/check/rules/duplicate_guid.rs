//! Two devices with one GUID.

use std::collections::BTreeMap;

use crate::{
    analysis::check::evidence::{Evidence, on_ends},
    collect::duplicated_guid,
    model::{End, Finding, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (topology, mut twins) = (&evidence.fabric.topology, BTreeMap::<_, Vec<End>>::new());
    for (gap, twin) in evidence
        .fabric
        .gaps
        .iter()
        .filter_map(|gap| Some((gap, topology.node(duplicated_guid(gap)?)?)))
    {
        let ends = twins.entry(twin.guid).or_insert_with(|| {
            let known = twin
                .ports
                .iter()
                .find_map(|port| topology.port(port.remote?));
            [End::node(twin)]
                .into_iter()
                .chain(known.map(End::port))
                .collect()
        });
        ends.extend(
            gap.port_id()
                .and_then(|id| topology.port(id))
                .map(End::port),
        );
    }
    let summary = "more than one device answers with this GUID, unless a cable was moved during the discovery";
    twins
        .into_values()
        .map(|ends| {
            on_ends(
                ends,
                Severity::Critical,
                summary.to_owned(),
                "unplug one of them, and give it its own GUID",
            )
        })
        .collect()
}
