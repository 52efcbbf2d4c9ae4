//! Tying what a plan says of racks and cables to a fabric's nodes and ports.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    plan::rows_about,
    plan_names::Directory,
    planes::{folded_rows, without_further_chips},
};
use crate::{
    input::parse::{PlannedEnd, PlannedLink},
    model::{
        Fabric, Guid, Node, PlanNotes, PortId, Site, Topology, host_in,
        plant::{LEAF_TIER, Plant},
    },
};

/// It covers what is only remembered too, since a cable that is down is the one to be found.
pub(super) fn notes_on(plan: &[PlannedLink], fabric: &Fabric) -> PlanNotes {
    let plant = fabric.plant();
    let plan = &folded_rows(plan, fabric);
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
    let resolved = directory.resolve(&rows).ok()?;
    for (link, &nodes) in rows.iter().zip(&resolved) {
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
    let present = trunks.into_iter().filter_map(|it| plant.lower_switch(it));
    for switch in present.chain(below_absent_switches(plant, &directory, &rows, &resolved)) {
        *notes.uplinks.entry(switch).or_default() += 1;
    }
    Some(notes)
}

/// The lower switch of each planned trunk whose upper switch the fabric lacks.
fn below_absent_switches(
    plant: &Plant,
    directory: &Directory,
    rows: &[PlannedLink],
    resolved: &[[Option<&Node>; 2]],
) -> Vec<Guid> {
    let mut peers_of_absent = FxHashMap::<&str, BTreeMap<u8, Option<&Node>>>::default();
    for (link, nodes) in rows.iter().zip(resolved) {
        for (own, other) in [(0, 1), (1, 0)] {
            if nodes[own].is_none() {
                let peers = peers_of_absent.entry(&link.ends[own].name).or_default();
                peers.insert(link.ends[own].port, nodes[other]);
            }
        }
    }
    let tier_of = |node: &Node| Some(plant.structure().tiers[plant.whole().node_index(node.guid)?]);
    let mut below = Vec::new();
    for (name, peers) in peers_of_absent {
        let switches = peers.values().flatten().filter(|it| it.is_switch());
        // A leaf's hosts, or their adapters, are absent with it.
        let is_leaf = switches.clone().count() < peers.len();
        let lowest = switches.min_set_by_key(|it| tier_of(it));
        let is_on_leaves = lowest.first().and_then(|it| tier_of(it)) == Some(LEAF_TIER);
        if directory.seems_to_be_switch(name, peers.len()) && (is_on_leaves || !is_leaf) {
            below.extend(lowest.iter().map(|it| it.guid));
        }
    }
    below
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
