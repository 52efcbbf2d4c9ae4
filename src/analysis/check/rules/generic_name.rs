//! Hosts that announce a factory name.

use crate::{
    analysis::{
        check::{
            draft::{Draft, Topic},
            evidence::Evidence,
        },
        hosts_with_factory_names,
    },
    model::{Cause, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let hosts = hosts_with_factory_names(&evidence.fabric.topology);
    if hosts.is_empty() {
        return Vec::new();
    }
    let cause = Cause::FactoryNames {
        adapters: hosts.len(),
    };
    let ends = hosts.into_iter().map(|named| named.host);
    let draft = Draft::on_fabric(Topic::General, ends, Severity::Info, cause);
    vec![draft]
}
