//! Telling the packets that congestion drops from those that are dropped around a lost link.
//!
//! A port drops whatever is routed to it while it is not active. When a link falls, the packets for
//! it back up into the ports that feed its switch, and a trunk's traffic moves to the others.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    analysis::check::{evidence::Evidence, periods::Period},
    model::{Counter, Fall, Guid, PortId, PortRef, Tally},
};

/// How long packets go on being dropped after a link has fallen or returned.
const TIME_TO_SETTLE: Duration = Duration::from_secs(30);

/// The ports that drop too many packets for no such reason, each with its worst period.
pub(super) fn dropping_ports(evidence: &Evidence) -> BTreeMap<PortId, Period> {
    let limit = u64::from(evidence.settings.discards);
    let discards = |period: &Period| period.rise_per_window(Counter::XmitDiscards);
    let mut dropping = BTreeMap::new();
    for id in evidence.ports_with_errors() {
        let Some(end) = evidence.fabric.topology.find_port(id) else {
            continue;
        };
        let is_excused = |tally: &Tally| {
            tally.counts.get(Counter::XmitDiscards) == 0 || is_around_a_fall(evidence, end, tally)
        };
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

fn is_around_a_fall(evidence: &Evidence, end: PortRef, tally: &Tally) -> bool {
    let unsettled_since = tally.from.before(TIME_TO_SETTLE);
    let was_down = |fall: &Fall| fall.from < tally.until && fall.lasted_past(unsettled_since);
    if evidence.past.falls_at(end.id()).iter().any(was_down) {
        return true;
    }

    let fell_then =
        |fall: &Fall| fall.count > 0 && fall.from < tally.until && fall.until > unsettled_since;
    let has_fallen = |id: &PortId| evidence.past.falls_at(*id).iter().any(fell_then);
    let next_node = end.port.remote.map(|far| far.guid);
    let mut ahead = next_node
        .into_iter()
        .flat_map(|guid| ports_with_past(evidence, guid));
    let mut beside = ports_with_past(evidence, end.node.guid).filter(|&id| is_trunk(evidence, id));
    ahead.any(|id| has_fallen(&id))
        || (is_trunk(evidence, end.id()) && beside.any(|id| has_fallen(&id)))
}

fn ports_with_past(evidence: &Evidence, guid: Guid) -> impl Iterator<Item = PortId> {
    let ports = PortId::whole_node(guid)..=PortId {
        guid,
        port: u8::MAX,
    };
    evidence.past.ports.range(ports).map(|(&id, _)| id)
}

/// Whether that port leads to a switch, or last did.
fn is_trunk(evidence: &Evidence, id: PortId) -> bool {
    let topology = &evidence.fabric.topology;
    match topology.link_at(id) {
        Some(link) => link.far.node.is_switch(),
        None => topology.find_port(id).is_some_and(|end| {
            end.port
                .last_remote
                .as_ref()
                .is_some_and(|peer| peer.is_switch)
        }),
    }
}
