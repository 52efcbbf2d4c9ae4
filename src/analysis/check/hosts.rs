//! Which hosts a finding affects.

use itertools::Itertools;

use super::{
    draft::{Draft, Subject},
    evidence::Evidence,
};

/// The hosts among its nodes. If there are none, the fault is in a switch or between switches, and
/// affects the hosts on those. One of the whole fabric affects no host in particular.
pub(super) fn hosts_of(evidence: &Evidence, draft: &Draft) -> Box<[String]> {
    let nodes = draft.nodes.iter().copied().unique();
    let mut hosts: Vec<String> = nodes
        .clone()
        .filter_map(|guid| evidence.host_of(guid))
        .collect();
    if hosts.is_empty() && !matches!(draft.subject, Subject::Fabric(_)) {
        let links = nodes.flat_map(|guid| evidence.fabric.topology.links_of(guid));
        hosts.extend(links.filter_map(|link| link.far.node.host()));
    }
    hosts.sort_by(|a, b| natord::compare(a, b));
    hosts.dedup();
    hosts.into()
}
