//! Following the master subnet manager from sweep to sweep, to notice a failover or a stall.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::model::{Change, End, Event, Fabric, Guid, SmState, SubnetManager};

/// The master as it was last seen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Master {
    /// The node that it runs on.
    pub guid: Guid,
    /// Its ActCount.
    activity: u32,
    /// For how long that count has not moved.
    pub idle_seconds: f64,
}

/// The subnet managers that take themselves for the master.
pub(super) fn masters(fabric: &Fabric) -> impl Iterator<Item = &SubnetManager> {
    let managers = fabric.subnet_managers.iter();
    managers.filter(|manager| manager.state == Some(SmState::Master))
}

/// Brings `known` up to date, and returns the event if another node has taken over.
///
/// While there is no master, or more than one, the last one stays known. So a failover is still
/// noticed when it takes several sweeps.
pub(super) fn follow_master(
    known: &mut Option<Master>,
    fabric: &Fabric,
    elapsed_seconds: f64,
) -> Option<Event> {
    let current = masters(fabric).exactly_one().ok()?;
    let previous = *known;
    let idle_seconds = match previous {
        Some(master) if master.guid == current.guid && master.activity == current.activity => {
            master.idle_seconds + elapsed_seconds
        }
        _ => 0.0,
    };
    *known = Some(Master {
        guid: current.guid,
        activity: current.activity,
        idle_seconds,
    });

    let previous = previous?;
    // Every shard sees a failover, and only the one that speaks for the whole fabric reports it.
    if previous.guid == current.guid || !fabric.owns(None) {
        return None;
    }
    Some(Event::now(Change::SmFailover {
        new_master: end_of(fabric, current.guid),
        old_master: end_of(fabric, previous.guid),
    }))
}

/// The node need not be on the fabric any more.
fn end_of(fabric: &Fabric, guid: Guid) -> End {
    End {
        guid: Some(guid),
        port: None,
        name: fabric.topology.name_of(guid),
    }
}
