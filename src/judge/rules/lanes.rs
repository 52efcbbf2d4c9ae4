//! XDR cables, whose four lanes are read as four links: one fault for a cable, and none for a lane.

use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, End, GapKind, Guid, LinkRef, Node, Panel, PortId, Severity, Subject},
};

/// The same fault, as one of its whole switch or cable. Those of its other lanes then have its key.
pub(super) fn of_whole(evidence: &Evidence, mut fault: Fault) -> Fault {
    let plant = evidence.plant;
    if plant.planes().is_empty() {
        return fault;
    }
    fault.subject = match fault.subject {
        Subject::Cable(id) => Subject::Cable(plant.lead_of(id)),
        Subject::Node(guid) => Subject::Node(plant.planes().switch_of(guid)),
        named @ Subject::Named(_) => named,
    };
    fault
}

/// Whether any lane of the cable in that port has a link.
pub(super) fn is_any_up(evidence: &Evidence, id: PortId) -> bool {
    let mut lanes = evidence.plant.lanes_at(id).into_iter();
    lanes.any(|lane| evidence.fabric.topology.link_at(lane).is_some())
}

/// A cable that has lost some of its planes goes on working, more slowly.
pub(super) fn degraded(evidence: &Evidence) -> Vec<Fault> {
    if evidence.plant.planes().is_empty() {
        return Vec::new();
    }
    let links = evidence.cables.iter();
    links
        .filter_map(|&link| if_degraded(evidence, link))
        .chain(short_of_chips(evidence))
        .collect()
}

/// A chip that was gone before ibmon first looked shows only in that other switches have more.
fn short_of_chips(evidence: &Evidence) -> Vec<Fault> {
    let (plant, fabric) = (evidence.plant, evidence.fabric);
    let nodes = fabric.topology.nodes().iter();
    let leads = nodes
        .filter(|it| it.panel() == Some(Panel::Xdr) && !plant.planes().is_further_chip(it.guid));
    let chips_of = |switch: &Node| plant.planes().chips_of(switch.guid).len();
    let planes = leads.clone().map(chips_of).max().unwrap_or(0);
    let on_switch = |switch: &Node| {
        let cause = lack_of_chips(chips_of(switch), planes);
        Fault::on_ends(vec![End::node(switch)], Severity::Warning, cause).seen_by_every_shard()
    };
    // A silent chip is a gap.
    let is_all_read = fabric.gaps.iter().all(|gap| gap.what != GapKind::Peer);
    let short = leads.filter(|it| chips_of(it) < planes && is_all_read);
    short.map(on_switch).collect()
}

/// For a chip that is gone while others of its switch still answer.
pub(super) fn chip_gone(evidence: &Evidence, chip: Guid) -> Option<Cause> {
    let chips = evidence.plant.planes().chips_of(chip);
    let found = chips
        .iter()
        .filter(|&&it| evidence.fabric.topology.node(it).is_some());
    let (planes, found) = (chips.len(), found.count());
    (found > 0).then(|| lack_of_chips(found, planes))
}

fn lack_of_chips(found: usize, planes: usize) -> Cause {
    Cause::with_evidence(
        format!(
            "only {found} of its {planes} chips can be found, so each of its cables lacks a plane"
        ),
        "read the switch's own log, and restart it between jobs",
        serde_json::json!({"planes": planes, "planes_up": found}),
    )
}

fn if_degraded(evidence: &Evidence, link: LinkRef) -> Option<Fault> {
    let (plant, seen) = (evidence.plant, &evidence.fabric.topology);
    let [near, far] = link.ends().map(|end| plant.lanes_at(end.id()));
    let is_unknown = |lane: &PortId| {
        seen.node(lane.guid).is_none()
            || evidence.fabric.hides_peer_of(*lane)
            || seen.find_port(*lane).is_some_and(|it| it.port.is_up())
    };
    let linked = near
        .iter()
        .filter(|&&it| seen.link_at(it).is_some())
        .count();
    // A chip that is gone or silent has a finding of its own.
    let is_all_read = |lanes: &[PortId]| {
        let unlinked = lanes.iter().filter(|&&it| seen.link_at(it).is_none());
        !unlinked.into_iter().any(is_unknown)
    };
    let planes = near.len().min(far.len());
    if linked >= planes || !is_all_read(&near) || !is_all_read(&far) {
        return None;
    }
    let ends: Vec<End> = [near[0], far[0]].map(|id| plant.end_at(id)).into();
    let cause = Cause::with_evidence(
        format!("only {linked} of its {planes} planes have a link"),
        "clean and reseat the cable; if that does not help, replace it",
        serde_json::json!({"planes": planes, "planes_up": linked}),
    );
    Some(Fault::on_ends(ends, Severity::Warning, cause).seen_by_every_shard())
}
