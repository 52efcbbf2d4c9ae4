//! A finding between switches names all the hosts on them, whose own links may be sound.

use rustc_hash::FxHashSet;

use crate::model::{CheckKind, End, Fabric, Finding, PortId};

/// Whether the finding only takes trunks from its hosts, as a dead spine does. A dead leaf takes
/// their own links.
pub(super) fn are_hosts_bystanders(fabric: &Fabric, finding: &Finding) -> bool {
    if finding.check == CheckKind::UplinkImbalance {
        return true;
    }
    let mut switches = FxHashSet::default();
    for end in finding.ends.iter().filter(|end| is_in_sight(fabric, end)) {
        match end.port_id() {
            Some(port) if is_on_trunk(fabric, port) => switches.insert(port.guid),
            _ => return false,
        };
    }
    let links = switches
        .iter()
        .flat_map(|&guid| fabric.topology.links_of(guid));
    let hosts: FxHashSet<String> = links.filter_map(|link| link.far.node.host()).collect();
    !switches.is_empty() && finding.hosts.iter().all(|host| hosts.contains(host))
}

fn is_in_sight(fabric: &Fabric, end: &End) -> bool {
    end.guid
        .is_some_and(|guid| fabric.topology.node(guid).is_some())
}

fn is_on_trunk(fabric: &Fabric, port: PortId) -> bool {
    let is_hostless = |end: PortId| fabric.host_of(end.guid).is_none();
    is_hostless(port) && fabric.peer_of(port).is_some_and(is_hostless)
}
