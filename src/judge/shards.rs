//! Which faults this shard reports. Each is some shard's, whatever the others have read.

use super::{draft::Draft, evidence::Evidence, fault::Owner, grouping::group, tracking::Tracked};
use crate::model::PortId;

/// Those that every shard sees are grouped by themselves first, so that all agree on their owners.
pub(super) fn own_faults<'a>(evidence: &Evidence, faults: Vec<&'a Tracked>) -> Vec<&'a Tracked> {
    let fabric = evidence.fabric;
    if fabric.chosen.is_none() && fabric.is_leader {
        return faults;
    }
    let (shared, mut own): (Vec<_>, Vec<_>) = faults
        .into_iter()
        .partition(|tracked| matches!(tracked.fault.owner, Owner::AnyOfGroup(_)));
    own.retain(|tracked| fabric.owns(port_of(tracked)));

    let drafts = shared.into_iter().map(|tracked| Draft::of(tracked, None));
    for draft in group(evidence, drafts.collect()) {
        if fabric.owns(draft.leading.iter().filter_map(|it| port_of(it)).min()) {
            own.extend(draft.leading);
        }
    }
    own
}

fn port_of(tracked: &Tracked) -> Option<PortId> {
    match tracked.fault.owner {
        Owner::Leader => None,
        Owner::Reader(port) | Owner::AnyOfGroup(port) => Some(port),
    }
}
