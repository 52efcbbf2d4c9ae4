//! One finding for the uplinks that one switch has lost, which says how many are left.

use std::collections::BTreeMap;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::Fault,
    },
    model::{Cause, End, Group, Guid, PortId, Severity, Subject, plant::Capacity},
};

/// Fewer are told one by one, unless that leaves too few.
const UPLINKS_OF_ONE_FINDING: usize = 3;

/// A warning of a trunk that is down or missing is critical if that leaves its lower switch starved.
pub(super) fn weighed(evidence: &Evidence, fault: Fault) -> Fault {
    let switch = match fault.subject {
        Subject::Node(switch) => Some(switch),
        _ => lower_switch(evidence, &fault),
    };
    match switch.and_then(|it| capacity_if_starved(evidence, it)) {
        Some(capacity) => Fault {
            severity: Severity::Critical,
            cause: Cause::Starved {
                capacity,
                cause: Box::new(fault.cause),
            },
            ..fault
        },
        None => fault,
    }
}

/// The uplinks to a switch that is gone have paged already, and do not make the others' loss critical.
fn capacity_if_starved(evidence: &Evidence, switch: Guid) -> Option<Capacity> {
    let capacity = evidence.fabric.capacity_of(switch);
    let down = evidence.plant.uplinks_down(switch).into_iter();
    let explained = down.filter(|far| evidence.is_missing_switch(far.guid));
    let but_for_outages = Capacity {
        left: capacity.left + explained.count(),
        ..capacity
    };
    but_for_outages.is_critical().then_some(capacity)
}

fn lower_switch(evidence: &Evidence, fault: &Fault) -> Option<Guid> {
    let [near, far] = &fault.ends[..] else {
        return None;
    };
    evidence
        .plant
        .lower_switch([near.port_id()?, far.port_id()?])
}

pub(super) fn by_switch(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let mut by_switch = BTreeMap::<Guid, Vec<usize>>::new();
    for (index, draft) in drafts.iter().enumerate() {
        if draft.severity > Severity::Info
            && !draft.fault().stands_alone
            && let Some(switch) = lower_switch(evidence, draft.fault())
            && !is_linked(evidence, draft)
        {
            by_switch.entry(switch).or_default().push(index);
        }
    }
    let merge = |(switch, parts): (Guid, Vec<usize>)| {
        let capacity = evidence.fabric.capacity_of(switch);
        let fewest = if drafts[parts[0]].severity == Severity::Critical {
            2
        } else {
            UPLINKS_OF_ONE_FINDING
        };
        if parts.len() < fewest {
            return None;
        }
        let mut own_ends: Vec<End> = Vec::new();
        let mut far_ends = Vec::new();
        for end in parts.iter().flat_map(|&index| &drafts[index].ends) {
            let is_own = end.guid.map(|it| evidence.plant.planes().switch_of(it)) == Some(switch);
            if is_own { &mut own_ends } else { &mut far_ends }.push(end.clone());
        }
        own_ends.sort_by_key(|end| end.port);
        let ports = own_ends.iter().filter_map(End::labelled_port).collect();
        let whole = evidence.plant.end_at(PortId::whole_node(switch));
        Some(Merger {
            group: Group::UplinksOf(switch),
            cause: Cause::UplinksDown { capacity, ports },
            ends: [vec![whole], own_ends, far_ends].concat(),
            weight: parts.len() as f64,
            parts,
        })
    };
    by_switch.into_iter().filter_map(merge).collect()
}

fn is_linked(evidence: &Evidence, draft: &Draft) -> bool {
    let mut ports = draft.ends.iter().filter_map(End::port_id);
    ports.any(|id| evidence.fabric.topology.link_at(id).is_some())
}
