//! Hosts that announce a factory name.

use crate::{
    analysis::{check::evidence::Evidence, factory_named_hosts},
    model::{Finding, Severity, count_of},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let ends: Vec<_> = factory_named_hosts(&evidence.fabric.topology)
        .into_iter()
        .map(|[host, _]| host)
        .collect();
    let summary = format!(
        "{} with a factory name, which tells nobody where to go",
        count_of(ends.len(), "adapter")
    );
    let advice = "run rdma-ndd on each; `ibmon names --lint` lists them";
    Vec::from_iter(
        (!ends.is_empty()).then(|| evidence.on_fabric("", ends, Severity::Info, summary, advice)),
    )
}
