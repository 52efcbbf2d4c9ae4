//! Hosts that announce a factory name.

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, Severity},
    tools::hosts_with_factory_names,
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let hosts = hosts_with_factory_names(&evidence.fabric.topology);
    if hosts.is_empty() {
        return Vec::new();
    }
    let cause = Cause::FactoryNames {
        adapters: hosts.len(),
    };
    let ends = hosts.into_iter().map(|named| named.host);
    let fault = Fault::on_fabric(evidence.topic(""), ends, Severity::Info, cause);
    vec![fault]
}
