//! Hosts that announce a factory name.

use serde_json::json;

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, Severity, count_of},
    tools::hosts_with_factory_names,
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let hosts = hosts_with_factory_names(&evidence.fabric.topology);
    if hosts.is_empty() {
        return Vec::new();
    }
    let adapters = count_of(hosts.len(), "adapter");
    let cause = Cause::with_evidence(
        format!("{adapters} with a factory name, which tells nobody where to go"),
        "run rdma-ndd on each; `ibmon names --lint` lists them",
        json!({"adapters": hosts.len()}),
    );
    let ends = hosts.into_iter().map(|named| named.host);
    let fault = Fault::on_fabric(evidence.topic(""), ends, Severity::Info, cause);
    vec![fault]
}
