//! Telling the packets that congestion drops from those that are dropped around a lost link.
//!
//! A port drops whatever is routed to it while it is not active, and while its peer hangs.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    judge::{evidence::Evidence, periods::Period},
    model::{Counter, Fall, PortId, Tally},
};

/// How long packets go on being dropped after a link has returned.
const TIME_TO_SETTLE: Duration = Duration::from_mins(1);

/// The ports that drop too many packets for no such reason, each with its worst period.
pub(super) fn dropping_ports(evidence: &Evidence) -> BTreeMap<PortId, Period> {
    let limit = u64::from(evidence.settings.discards);
    let discards = |period: &Period| period.rise_per_window(Counter::XmitDiscards);
    let mut dropping = BTreeMap::new();
    for id in evidence.ports_with_errors() {
        let Some(end) = evidence.fabric.topology.find_port(id) else {
            continue;
        };
        let falls = evidence.past.falls_at(id);
        let is_excused = |tally: &Tally| falls.iter().any(|fall| is_around(fall, tally));
        let worst = evidence
            .periods(id, is_excused)
            .into_iter()
            .max_by_key(discards);
        if let Some(period) = worst
            && discards(&period) >= limit
            && end.port.is_active()
        {
            dropping.insert(id, period);
        }
    }
    dropping
}

fn is_around(fall: &Fall, tally: &Tally) -> bool {
    let is_soon_after = fall.lasted_past(tally.until.before(TIME_TO_SETTLE));
    fall.from < tally.until && (fall.lasted_past(tally.from) || is_soon_after)
}
