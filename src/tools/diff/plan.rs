//! Comparing fabrics with a cabling plan, which may cover several of them, or only part of one.

use std::{borrow::Cow, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    change::{Change, ChangeKind},
    comparison::Basis,
    fabrics::compare,
    plan_names::Directory,
    planes::{folded, folded_rows},
    planned::planned_topology,
};
use crate::{
    input::parse::{PlannedLink, Problem},
    model::{End, Fabric, LinkRef, Node, Topology, plant::Structure},
};

/// How the fabrics differ from the plan. Each link is looked for on the fabric that has its nodes.
pub(crate) fn diff_with_plan(
    plan: &[PlannedLink],
    fabrics: &[&Fabric],
) -> Result<Vec<Change>, Problem> {
    let mut plan = Cow::Borrowed(plan);
    for fabric in fabrics.iter().filter(|it| !it.plant().planes().is_empty()) {
        plan = folded_rows(&plan, fabric).into_owned().into();
    }
    let fabrics: Vec<_> = fabrics
        .iter()
        .filter(|fabric| !fabric.is_unreachable())
        .map(|fabric| folded(fabric))
        .collect();
    let directories: Vec<_> = fabrics
        .iter()
        .map(|fabric| Directory::new(&fabric.topology))
        .collect();
    let mut rows_by_fabric = vec![Vec::new(); fabrics.len()];
    for link in &*plan {
        let best = (0..fabrics.len()).max_by_key(|&index| evidence_for(link, &directories[index]));
        if let Some(index) = best {
            rows_by_fabric[index].push(directories[index].as_on_fabric(link));
        }
    }
    let mut changes = Vec::new();
    for (index, fabric) in fabrics.iter().enumerate() {
        changes.extend(diff_one(
            &rows_by_fabric[index],
            fabric,
            &directories[index],
        )?);
    }
    Ok(changes)
}

/// The rows that name a switch of this fabric, or one that should be cabled to it and is absent.
pub(super) fn rows_about(plan: &[PlannedLink], topology: &Topology) -> Vec<PlannedLink> {
    let directory = Directory::new(topology);
    let names_a_switch = |link: &PlannedLink| {
        let mut nodes = link.ends.iter().flat_map(|end| directory.candidates(end));
        nodes.any(|node| node.is_switch())
    };
    let (mut rows, others): (Vec<_>, Vec<_>) = plan.iter().partition(|it| names_a_switch(it));

    let ends = rows.iter().flat_map(|link| &link.ends);
    let absent = ends.filter(|end| directory.candidates(end).is_empty());
    let mut ports_of_absent: FxHashMap<&str, FxHashSet<u8>> =
        absent.map(|end| (&*end.name, Default::default())).collect();
    for end in plan.iter().flat_map(|link| &link.ends) {
        if let Some(ports) = ports_of_absent.get_mut(&*end.name) {
            ports.insert(end.port);
        }
    }
    ports_of_absent.retain(|name, ports| directory.seems_to_be_switch(name, ports.len()));
    rows.extend(others.into_iter().filter(|link| {
        let mut ends = link.ends.iter();
        ends.any(|end| ports_of_absent.contains_key(&*end.name))
    }));
    rows.into_iter().cloned().collect()
}

/// How strongly a link's names point to that fabric. A host can be on several fabrics, so one
/// switch outweighs two hosts.
fn evidence_for(link: &PlannedLink, directory: &Directory) -> u8 {
    const SWITCH: u8 = 3;
    const END_NODE: u8 = 1;
    let mut evidence = 0;
    for end in &link.ends {
        match directory.candidates(end).first() {
            Some(node) if node.is_switch() => evidence += SWITCH,
            Some(_) => evidence += END_NODE,
            None => {}
        }
    }
    evidence
}

fn diff_one(
    rows: &[PlannedLink],
    fabric: &Fabric,
    directory: &Directory,
) -> Result<Vec<Change>, Problem> {
    let topology = planned_topology(rows, &fabric.topology, directory)?;
    let planned = Fabric::new(String::new(), Arc::new(topology));
    let plant = fabric.plant_in_sight();
    let structure = plant.structure();
    let mut changes = compare(&planned, fabric, Basis::CablingPlan);
    changes.retain(|change| is_in_scope(change, &planned.topology, structure));
    leave_out_the_rest(&mut changes, &planned.topology, &fabric.topology);
    Ok(changes)
}

/// A few hosts that the plan lacks are strays. More are the part of the fabric that it is not about.
fn leave_out_the_rest(changes: &mut Vec<Change>, planned: &Topology, actual: &Topology) {
    const MOST_STRAYS: usize = 2;
    const MOST_STRAYS_PERCENT: usize = 5;
    let in_plan: FxHashSet<&str> = planned.nodes().iter().filter_map(Node::host_name).collect();
    let stray_of = |change: &Change| {
        let added = change
            .after
            .first()
            .filter(|_| change.kind == ChangeKind::NodeAdded)?;
        let host = actual.node(added.guid?)?.host_name();
        host.filter(|host| !in_plan.contains(host))
    };
    let strays = changes.iter().filter_map(stray_of).unique().count();
    if strays > MOST_STRAYS.max(in_plan.len() * MOST_STRAYS_PERCENT / 100) {
        changes.retain(|change| stray_of(change).is_none());
    }
}

/// Whatever the plan has is in scope. A cable that it lacks is so only on a switch of which it has most
/// cables of that kind, to hosts or to switches, and never inside a chassis.
fn is_in_scope(change: &Change, planned: &Topology, structure: &Structure) -> bool {
    if !change.before.is_empty() {
        return true;
    }
    let actual = structure.topology();
    // A plan cannot name an adapter that has no name.
    let is_nameless = |end: &End| {
        let node = end.guid.and_then(|guid| actual.node(guid));
        node.is_some_and(|it| {
            it.is_host() && it.host_name().is_none() && planned.node(it.guid).is_none()
        })
    };
    let mut links = change
        .after
        .iter()
        .filter_map(|end| actual.link_at(end.port_id()?));
    links.any(|link| has_most_like(planned, actual, link))
        && !change.after.iter().any(is_nameless)
        && !are_in_one_chassis(&change.after, structure)
}

/// Whether the plan has at least half of the cables like this one that its near node has.
fn has_most_like(planned: &Topology, actual: &Topology, link: LinkRef) -> bool {
    let count_in = |topology: &Topology| {
        let links = topology.links_of(link.near.node.guid);
        let cables = links.filter(|it| !it.far.node.is_sharp() && !are_one_system(*it));
        cables
            .filter(|it| it.far.node.is_switch() == link.far.node.is_switch())
            .count()
    };
    let in_plan = count_in(planned);
    in_plan > 0 && 2 * in_plan >= count_in(actual)
}

fn are_one_system(link: LinkRef) -> bool {
    let [near, far] = link.ends().map(|end| end.node);
    near.guid != far.guid && near.system_guid.is_some() && near.system_guid == far.system_guid
}

fn are_in_one_chassis(ends: &[End], structure: &Structure) -> bool {
    let chassis_of =
        |end: &End| structure.chassis_of[structure.topology().node_index(end.guid?)?];
    match ends.first().and_then(chassis_of) {
        Some(chassis) => ends.iter().all(|end| chassis_of(end) == Some(chassis)),
        None => false,
    }
}
