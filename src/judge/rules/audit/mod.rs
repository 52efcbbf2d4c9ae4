//! The checks that run only under a policy, or for `ibmon audit`. One mistake in a subnet manager's
//! config shows on thousands of ports, so each kind of fault is one fault with a list.

pub(super) mod key_unprotected;
pub(super) mod partition_mismatch;
pub(super) mod partition_open;
pub(super) mod setting_differs;

use itertools::Itertools;

use crate::{
    judge::{basis::Basis, evidence::Evidence, fault::Fault},
    model::{Cause, PortId, Severity},
};

/// `None` if there are no `ports`. What is only information may hold for all, and lists none.
fn on_ports(
    evidence: &Evidence,
    topic: &str,
    ports: &[PortId],
    severity: Severity,
    cause: Cause,
    basis: Basis,
) -> Option<Fault> {
    let listed = ports.iter().filter(|_| severity > Severity::Info);
    let with_its_host = |&id: &PortId| {
        let peer = evidence.plant.peer_of(id);
        [id].into_iter()
            .chain(peer.filter(|it| evidence.plant.host_of(it.guid).is_some()))
    };
    let ends = listed
        .flat_map(with_its_host)
        .unique()
        .map(|id| evidence.plant.end_at(id));
    let ends = ends.sorted_by(|a, b| natord::compare(&a.name, &b.name));
    let fault = Fault::on_fabric(evidence.topic(topic), ends, severity, cause);
    (!ports.is_empty()).then(|| fault.resting_on([basis]))
}
