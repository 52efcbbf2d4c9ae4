//! A link that keeps going down.

use crate::{
    analysis::check::{draft::Draft, evidence::Evidence, recent::Flaps},
    model::{Cause, End, PortRef, Severity, Topology},
};

const SECONDS_PER_HOUR: f64 = 3600.0;
/// A reboot takes a link down once or twice, but not twice within this time.
const QUICK_SECONDS: f64 = 20.0;

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let topology = &evidence.fabric.topology;
    let mut drafts = Vec::new();
    for id in evidence.recent.ports() {
        let Some(end) = topology.find_port(id) else {
            continue;
        };
        let flaps = evidence.recent.flaps(id, evidence.fabric.reading(id));
        if is_flapping(&flaps, evidence.settings.flaps_per_hour) {
            let cause = Cause::Flapping {
                failures: flaps.failures,
                seconds: flaps.seconds,
            };
            let draft = Draft::on_ends(ends_of_link(topology, end), Severity::Warning, cause);
            drafts.push(draft.with_weight(flaps.failures as f64));
        }
    }
    drafts
}

fn is_flapping(flaps: &Flaps, limit_per_hour: u32) -> bool {
    // A shorter time does not lower the limit, or a single failure would reach it.
    let hours = (flaps.seconds / SECONDS_PER_HOUR).max(1.0);
    let is_often = flaps.failures as f64 >= f64::from(limit_per_hour) * hours;
    let is_quick = flaps.failures >= 2 && flaps.seconds <= QUICK_SECONDS;
    is_often || is_quick
}

/// Both ends count the same failures, so they are put in one order whichever of them was read. If
/// the link is down now, its last peer stands for the far end.
fn ends_of_link(topology: &Topology, end: PortRef) -> Vec<End> {
    let mut ports = vec![end];
    ports.extend(end.port.remote.and_then(|id| topology.find_port(id)));
    ports.sort_by_key(|port| (!port.node.is_switch(), port.id()));
    let mut ends: Vec<End> = ports.into_iter().map(End::at).collect();
    if let Some(peer) = end.port.lost_peer() {
        ends.push(peer.end());
    }
    ends
}
