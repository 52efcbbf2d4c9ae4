//! How much of a fabric a sweep has seen, so that no verdict claims more than that.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{evidence::Evidence, fault::Fault, impact::impact_of};
use crate::model::{
    Cause, Census, CheckKind, Coverage, Fabric, Finding, Impact, MAX_ENDS, PortId, Severity,
    Unreadable, plant::Presence,
};

/// `harmless` are the losses and silences that are silenced or only information. On a shard, it
/// counts only the shard's own ports and gaps.
pub(super) fn census_of<'a>(
    evidence: &Evidence,
    harmless: impl Iterator<Item = &'a Fault>,
) -> Census {
    let fabric = evidence.fabric;
    let accounted_for = impact_of(evidence, harmless).ports;
    let is_excused = |id: &PortId| accounted_for.contains(id) || evidence.is_gap_excused(*id);
    let (mut excused, absent): (FxHashSet<_>, FxHashSet<_>) =
        absent_ports(evidence).partition(is_excused);
    let unread = fabric
        .ports()
        .filter(|it| it.port.is_up() && it.reading.is_none());
    let unread = unread.filter(|it| !it.node.is_further_plane(it.port));
    let unread = unread.map(|it| it.node.port_id(it.port));
    excused.extend(unread.filter(|&id| evidence.is_gap_excused(id)));

    let gaps = fabric.own_gaps().map(|gap| gap.place());
    let gaps: Vec<_> = gaps.filter(|&id| !evidence.is_gap_excused(id)).collect();
    Census {
        unread: on_unread(evidence, gaps.iter().chain(&absent).copied().collect()),
        gaps,
        absent,
        excused,
        is_none_read: fabric.ports_read().next().is_none(),
    }
}

pub(super) fn coverage_of(fabric: &Fabric, census: &Census) -> Coverage {
    let mut coverage = Coverage {
        gaps: census.gaps.len(),
        expected: census.absent.len(),
        excused: census.excused.len(),
        ..Coverage::default()
    };
    for entry in fabric.ports().filter(|entry| entry.port.is_up()) {
        let id = entry.node.port_id(entry.port);
        if !census.excused.contains(&id) {
            coverage += census.count(fabric, id);
        }
    }
    coverage
}

/// The ports that are remembered to have links, and are down or were not found.
fn absent_ports(evidence: &Evidence) -> impl Iterator<Item = PortId> {
    let fabric = evidence.fabric;
    let plant = evidence.plant;
    let cables = if plant.is_all_in_sight() {
        &[]
    } else {
        plant.cables()
    };
    let remembered = cables
        .iter()
        .filter(|cable| cable.presence != Presence::Linked);
    remembered.flat_map(|cable| cable.ends).filter(|&id| {
        let is_up = fabric
            .topology
            .find_port(id)
            .is_some_and(|end| end.port.is_up());
        !is_up && fabric.owns(Some(id))
    })
}

/// It stands for no fault, so it is never news.
fn on_unread(evidence: &Evidence, places: BTreeSet<PortId>) -> Option<Finding> {
    if places.is_empty() {
        return None;
    }
    let mut impact = Impact::default();
    for &place in &places {
        impact.add(evidence.plant, place);
    }
    let end_at = |&place: &PortId| evidence.plant.end_at(place);
    let cause: Cause = evidence.unreadable(Unreadable::Places {
        count: places.len(),
    });
    Some(Finding {
        ends: places.iter().take(MAX_ENDS).map(end_at).collect(),
        impact: impact.into(),
        ..Finding::new(
            CheckKind::NodeSilent,
            evidence.topic("unread").into(),
            Severity::Warning,
            &evidence.fabric.name,
            cause,
        )
    })
}

/// Whether counters were read, but none of them twice. Nobody can tell yet whether errors rise.
pub(super) fn is_first_reading(coverage: Coverage) -> bool {
    coverage.read > 0 && coverage.compared == 0
}
