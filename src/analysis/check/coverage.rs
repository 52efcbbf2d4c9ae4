//! How much of a fabric a sweep has seen, so that no verdict claims more than that.

use rustc_hash::FxHashSet;

use super::{evidence::Evidence, found::Found};
use crate::model::{Coverage, Fabric, GapKind, PortId, PortRef};

/// On a shard, it counts only the shard's own ports and gaps.
pub(super) fn coverage_of(evidence: &Evidence, found: &[Found]) -> Coverage {
    let fabric = evidence.fabric;
    // A file may have no counters, and a local port that is not active has one gap for them all.
    let is_none_read = fabric.ports_read().next().is_none();
    let mut coverage = Coverage {
        gaps: fabric
            .own_gaps()
            .filter(|gap| !evidence.is_gap_excused(gap.place()))
            .count(),
        ..Coverage::default()
    };
    for entry in fabric.ports().filter(|entry| entry.port.is_up()) {
        if entry.node.is_further_plane(entry.port) {
            continue;
        }
        if entry.reading.is_none() && evidence.is_gap_excused(entry.node.port_id(entry.port)) {
            coverage.excused += 1;
            continue;
        }
        coverage.ports += 1;
        if entry.reading.is_some()
            || is_none_read
            || was_asked_for(fabric, entry.node.port_id(entry.port))
        {
            coverage.expected += 1;
        }
        let Some(reading) = entry.reading else {
            continue;
        };
        coverage.read += 1;
        if reading.rates.is_some() {
            coverage.compared += 1;
        }
    }

    let harmless = found.iter().filter(|each| !each.is_alarm());
    let excused: FxHashSet<PortId> = harmless
        .flat_map(|each| each.draft.absent_ports.iter().copied())
        .collect();
    for id in absent_ports(evidence).filter(|&id| fabric.owns(Some(id))) {
        if excused.contains(&id) || evidence.is_gap_excused(id) {
            coverage.excused += 1;
        } else {
            coverage.expected += 1;
        }
    }
    coverage
}

/// Of a port that was not read. The config may leave out the counters of adapters.
fn was_asked_for(fabric: &Fabric, id: PortId) -> bool {
    let mut gaps = fabric.gaps_of(id.guid).iter();
    gaps.any(|gap| gap.what == GapKind::Counters && gap.port.is_none_or(|port| port == id.port))
}

/// The ports that are remembered to have links, and are down or were not found.
fn absent_ports(evidence: &Evidence) -> impl Iterator<Item = PortId> {
    let down = evidence
        .fabric
        .topology
        .all_ports()
        .filter(|&end| evidence.lost_peer(end).is_some());
    let missing = evidence.past.missing.iter();
    let of_missing = missing
        .clone()
        .flat_map(|node| node.links.iter().map(|&link| node.port_id(link)));
    let peers = missing
        .flat_map(|node| &node.links)
        .filter_map(|link| evidence.fabric.topology.find_port(link.peer()));
    let of_unknown_state = peers.filter(|end| !end.port.is_up() && !end.port.is_down());
    down.chain(of_unknown_state)
        .map(PortRef::id)
        .chain(of_missing)
}

/// Whether counters were read, but none of them twice. Nobody can tell yet whether errors rise.
pub(super) fn is_first_reading(coverage: Coverage) -> bool {
    coverage.read > 0 && coverage.compared == 0
}
