//! Fabrics with XDR switches, which are compared as their users see them: a switch and a cable once.

use std::{borrow::Cow, sync::Arc};

use super::{
    change::{Change, ChangeKind},
    plan_names::Directory,
};
use crate::{
    input::parse::PlannedLink,
    model::{End, Fabric, Gap, PortId, Topology, plant::Planes, sorted_gaps},
};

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

/// A plan may have a row for each lane, as one that `discover` has written does. The lane on the
/// lead chip then stands for its cable.
pub(super) fn folded_rows<'a>(plan: &'a [PlannedLink], fabric: &Fabric) -> Cow<'a, [PlannedLink]> {
    let plant = fabric.plant();
    let planes = plant.planes();
    if planes.is_empty() {
        return Cow::Borrowed(plan);
    }
    let directory = Directory::new(plant.whole());
    let folded = |link: &PlannedLink| {
        let nodes = link
            .ends
            .each_ref()
            .map(|end| match directory.candidates(end) {
                [only] => Some(only.guid),
                _ => None,
            });
        let is_inside =
            matches!(nodes, [Some(near), Some(far)] if planes.are_one_switch(near, far));
        if is_inside || nodes.iter().flatten().any(|&it| planes.is_further_chip(it)) {
            return None;
        }
        let mut link = link.clone();
        for (end, guid) in link.ends.iter_mut().zip(nodes) {
            let lead = guid.map(|guid| {
                plant.lead_of(PortId {
                    guid,
                    port: end.port,
                })
            });
            end.port = lead.map_or(end.port, |lead| lead.port);
        }
        Some(link)
    };
    plan.iter().filter_map(folded).collect()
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
        let lanes = fabric.plant().lanes_at(id).into_iter();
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

/// A switch whose lead chip comes or goes has another GUID, and is still the same switch.
pub(super) fn is_other_lead_chip(change: &Change, old: &Fabric, new: &Fabric) -> bool {
    let guid_of = |ends: &[End]| ends.first()?.guid;
    let Some((before, after)) = guid_of(&change.before).zip(guid_of(&change.after)) else {
        return false;
    };
    let is_one = |fabric: &Fabric| fabric.plant().planes().are_one_switch(before, after);
    change.kind == ChangeKind::NodeReplaced && (is_one(old) || is_one(new))
}
