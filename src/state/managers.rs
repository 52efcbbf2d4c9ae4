//! Following the subnet managers from sweep to sweep: who is master, and who is silent or gone.

use itertools::Itertools;

use super::memory::FabricRecord;
use crate::model::{Fabric, GapKind, Guid, ManagerPast, MissingNode, SmState, SubnetManager, Time};

/// The most that are remembered. Any host can start one.
const MAX_MANAGERS: usize = 64;

pub(super) struct Failover {
    pub from: Guid,
    pub to: Guid,
}

/// Brings the record up to date, and returns the change of master if there was one.
pub(super) fn follow(
    record: &mut FabricRecord,
    fabric: &Fabric,
    missing: &[MissingNode],
    now: Time,
) -> Option<Failover> {
    let silent = fabric
        .gaps
        .iter()
        .filter(|gap| gap.what == GapKind::SubnetManager);
    let answering = fabric.subnet_managers.iter().map(|manager| manager.guid);
    let remembered = record.managers.iter().map(|past| past.guid);
    let guids = answering
        .chain(silent.map(|gap| gap.guid))
        .chain(remembered)
        .unique()
        .take(MAX_MANAGERS);

    let mut managers = Vec::new();
    for guid in guids {
        let known = record.managers.iter().find(|past| past.guid == guid);
        let before = known.copied().unwrap_or(ManagerPast {
            appeared_at: (!record.managers.is_empty()).then_some(now),
            ..ManagerPast::new(guid)
        });
        let on_node = fabric
            .subnet_managers
            .iter()
            .filter(|manager| manager.guid == guid);
        managers.push(match on_node.max_by_key(|manager| manager.state) {
            Some(manager) => answered(before, manager, now),
            None if may_be_running(&before, fabric, missing) => ManagerPast {
                silent_since: Some(before.silent_since.unwrap_or(now).min(now)),
                idle_since: None,
                ..before
            },
            None => ManagerPast {
                state: Some(SmState::NotActive),
                appeared_at: before.appeared_at,
                ..ManagerPast::new(guid)
            },
        });
    }
    managers.sort_by_key(|past| past.guid);
    record.managers = managers;

    let to = fabric.masters().exactly_one().ok()?.guid;
    let from = record.last_master.replace(to)?;
    (from != to).then_some(Failover { from, to })
}

fn answered(before: ManagerPast, manager: &SubnetManager, now: Time) -> ManagerPast {
    let is_idle = before.activity == Some(manager.activity);
    let idle_since = if is_idle {
        before.idle_since.unwrap_or(now).min(now)
    } else {
        now
    };
    ManagerPast {
        state: manager.state,
        activity: Some(manager.activity),
        idle_since: Some(idle_since),
        silent_since: None,
        ..before
    }
}

/// Of a manager that did not answer. It is gone if its port says so, or its link is down.
fn may_be_running(before: &ManagerPast, fabric: &Fabric, missing: &[MissingNode]) -> bool {
    let mut gaps = fabric.gaps_of(before.guid).iter();
    if gaps.any(|gap| gap.what == GapKind::SubnetManager) {
        return true;
    }
    let node = missing.iter().filter(|node| node.guid == before.guid);
    let mut peers = node
        .flat_map(|node| &node.links)
        .map(|link| fabric.topology.find_port(link.peer()));
    before.state != Some(SmState::NotActive)
        && peers.any(|peer| peer.is_none_or(|peer| !peer.port.is_down()))
}
