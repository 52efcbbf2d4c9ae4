//! A link that keeps going down.

use crate::{
    analysis::check::evidence::{Evidence, id_of, on_ends, span},
    model::{End, Finding, Severity},
};

/// A reboot takes a link down once or twice, but not within this time.
const QUICK_SECONDS: f64 = 20.0;

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let (recent, topology) = (evidence.recent, &evidence.fabric.topology);
    let findings = recent.ports().filter_map(|id| {
        let (end, (count, seconds)) = (topology.port(id)?, recent.flaps(id, evidence.fabric.reading(id)));
        let limit = f64::from(evidence.settings.flaps_per_hour) * (seconds / 3600.0).max(1.0);
        if (count as f64) < limit && (count < 2 || seconds > QUICK_SECONDS) {
            return None;
        }
        // Both ends count the same failures, so the finding is the same whichever is read.
        let mut ends: Vec<_> = [Some(end), end.1.remote.and_then(|id| topology.port(id))].into_iter().flatten().collect();
        ends.sort_by_key(|&end| (!end.0.is_switch(), id_of(end)));
        let ends = ends.into_iter().map(End::port).chain(end.1.lost_peer().map(|peer| peer.end())).collect();
        let advice = "unless a device is rebooting, reseat the cable, then replace it; `ibportstate` can disable the port meanwhile";
        Some(Finding { weight: count as f64, ..on_ends(ends, Severity::Warning, format!("went down {count} times in {}", span(seconds)), advice) })
    });
    findings.collect()
}
