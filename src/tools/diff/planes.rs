//! Fabrics with XDR switches, which are compared as their users see them: a switch and a cable once.

use std::{borrow::Cow, sync::Arc};

use super::change::{Change, ChangeKind};
use crate::model::{End, Fabric, Gap, PortId, Topology, plant::Planes, sorted_gaps};

/// With only its name, topology and gaps, unless it has no planes.
pub(super) fn folded(fabric: &Fabric) -> Cow<'_, Fabric> {
    let plant = fabric.plant();
    if plant.planes().is_empty() {
        return Cow::Borrowed(fabric);
    }
    let gaps = fabric.gaps.iter().map(|gap| {
        let lead = plant.lead_of(gap.place());
        Gap {
            guid: lead.guid,
            port: gap.port.and(Some(lead.port)),
            ..gap.clone()
        }
    });
    let topology = without_further_chips(&fabric.topology, plant.planes());
    Cow::Owned(Fabric {
        gaps: sorted_gaps(gaps.collect()),
        ..Fabric::new(fabric.name.clone(), topology)
    })
}

pub(super) fn without_further_chips(topology: &Arc<Topology>, planes: &Planes) -> Arc<Topology> {
    if planes.is_empty() {
        return topology.clone();
    }
    let mut nodes = Arc::unwrap_or_clone(planes.fold(topology)).into_nodes();
    nodes.retain(|node| !planes.is_further_chip(node.guid));
    Arc::new(Topology::new(nodes))
}

/// The cables that both have, with a link on more or fewer of their planes.
pub(super) fn compare_planes(old: &Fabric, new: &Fabric) -> Vec<Change> {
    let plant = new.plant();
    if plant.planes().is_empty() || !old.is_complete() || !new.is_complete() {
        return Vec::new();
    }
    let linked = |fabric: &Fabric, id: PortId| {
        let lanes = plant.lanes_at(id).into_iter();
        lanes.filter_map(|it| fabric.topology.link_at(it)).count()
    };
    let mut changes = Vec::new();
    for link in plant.structure().topology().all_links() {
        let [before, after] = [old, new].map(|it| linked(it, link.near.id()));
        if before != after && before > 0 && after > 0 {
            let [near, far] = link.ends().map(End::at);
            let summary =
                format!("the link between {near} and {far} has {after} planes; it had {before}");
            let ends = vec![near, far];
            let kind = ChangeKind::LinkChanged;
            changes.push(Change::new(kind, &new.name, summary, ends.clone(), ends));
        }
    }
    changes
}
