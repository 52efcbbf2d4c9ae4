//! Hosts that announce a factory name, or one that other machines have too.

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, End, Severity, count_of, first_few, host_in},
    tools::hosts_with_factory_names,
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let faults = [on_factory_names(evidence), on_shared_names(evidence)];
    faults.into_iter().flatten().collect()
}

fn on_shared_names(evidence: &Evidence) -> Option<Fault> {
    let structure = evidence.plant.structure();
    let nodes = structure.graph.nodes().iter().enumerate();
    let sharing = nodes.filter(|&(index, node)| node.is_host() && structure.shares_name(index));
    let ends: Vec<End> = sharing.map(|(index, _)| structure.end(index)).collect();
    let names: Vec<&str> = ends
        .iter()
        .filter_map(|end| host_in(&end.name))
        .unique()
        .collect();
    if names.is_empty() {
        return None;
    }
    let cause = Cause::with_evidence(
        format!(
            "several machines call themselves {}, so their {} go by GUID",
            first_few(&names),
            count_of(ends.len(), "adapter")
        ),
        "give each host a name of its own, and run rdma-ndd on it",
        json!({"adapters": ends.len()}),
    );
    Some(Fault::on_fabric(
        evidence.topic("shared"),
        ends,
        Severity::Info,
        cause,
    ))
}

fn on_factory_names(evidence: &Evidence) -> Option<Fault> {
    let hosts = hosts_with_factory_names(&evidence.fabric.topology);
    if hosts.is_empty() {
        return None;
    }
    let adapters = count_of(hosts.len(), "adapter");
    let cause = Cause::with_evidence(
        format!("{adapters} with a factory name, which tells nobody where to go"),
        "run rdma-ndd on each; `ibmon names --lint` lists them",
        json!({"adapters": hosts.len()}),
    );
    let ends = hosts.into_iter().map(|named| named.host);
    Some(Fault::on_fabric(
        evidence.topic(""),
        ends,
        Severity::Info,
        cause,
    ))
}
