//! Tying what a plan says of racks and cables to a fabric's nodes and ports.

use std::sync::Arc;

use super::{plan::rows_about, plan_names::Directory, planes::without_further_chips};
use crate::{
    input::parse::{PlannedEnd, PlannedLink},
    model::{Fabric, Node, PlanNotes, PortId, Site, Topology, host_in, plant::Plant},
};

/// It covers what is only remembered too, since a cable that is down is the one to be found.
pub(super) fn notes_on(plan: &[PlannedLink], fabric: &Fabric) -> PlanNotes {
    let plant = fabric.plant();
    let on = |topology| {
        notes_if_clear(
            plan,
            plant,
            &without_further_chips(topology, plant.planes()),
        )
    };
    // A switch that was replaced is remembered under the name of its successor.
    let notes = on(plant.whole()).or_else(|| on(&fabric.topology));
    notes.unwrap_or_default()
}

fn notes_if_clear(plan: &[PlannedLink], plant: &Plant, topology: &Topology) -> Option<PlanNotes> {
    let directory = Directory::new(topology);
    let rows = rows_about(plan, topology);
    let rows: Vec<PlannedLink> = rows.iter().map(|it| directory.as_on_fabric(it)).collect();
    let mut notes = PlanNotes::default();
    let mut trunks = Vec::new();
    for (link, nodes) in rows.iter().zip(directory.resolve(&rows).ok()?) {
        let cable = Arc::new(link.cable.clone());
        let mut ports = Vec::new();
        for (end, node) in link.ends.iter().zip(nodes) {
            add_site(&mut notes, plant, end, node);
            ports.extend(node.map(|node| PortId {
                guid: node.guid,
                port: end.port,
            }));
        }
        // A plan may have a cable twice, once from each end.
        let is_repeated = ports.iter().any(|port| notes.cables.contains_key(port));
        if let ([near, far], false) = (&ports[..], is_repeated) {
            trunks.push([*near, *far]);
        }
        for port in ports {
            if let Some(id) = &cable.id {
                notes.ids.entry(port).or_insert_with(|| id.clone());
            }
            notes.cables.entry(port).or_insert_with(|| cable.clone());
        }
    }
    for switch in trunks.into_iter().filter_map(|it| plant.lower_switch(it)) {
        *notes.uplinks.entry(switch).or_default() += 1;
    }
    Some(notes)
}

fn add_site(notes: &mut PlanNotes, plant: &Plant, end: &PlannedEnd, node: Option<&Node>) {
    if end.site == Site::default() {
        return;
    }
    for chip in node.iter().flat_map(|it| plant.planes().chips_of(it.guid)) {
        notes.sites.entry(chip).or_insert_with(|| end.site.clone());
    }
    let name = match node {
        Some(node) => plant.host_of(node.guid),
        None => host_in(&end.name),
    };
    if let Some(name) = name {
        let known = notes.sites_by_name.entry(name.to_lowercase());
        known.or_insert_with(|| end.site.clone());
    }
}
