//! Which cables were the worst in a period, by what points at the cable itself.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use crate::model::{Chronicle, ERRORS_OF_TRAINING, End, KnownFabric, Period, PortId, RankedCable};

/// The worst is first. Only those that were in place at the period's end are ranked.
pub(crate) fn rank_cables(
    fabrics: &[KnownFabric],
    chronicle: &Chronicle,
    errors: &BTreeMap<PortId, u64>,
    period: Period,
) -> Vec<RankedCable> {
    let mut cables = BTreeMap::<[Option<PortId>; 2], RankedCable>::new();
    let mut add = |ends: [End; 2], falls: u32, errors: u64| {
        let ports = ends.each_ref().map(End::port_id);
        let serial_at = |id: &PortId| fabrics.iter().find_map(|fabric| fabric.serials.get(id));
        let cable = cables.entry(ports).or_insert_with(|| RankedCable {
            serials: ports
                .iter()
                .flatten()
                .filter_map(serial_at)
                .dedup()
                .cloned()
                .collect(),
            ends: ends.into(),
            falls: 0,
            errors: 0,
        });
        cable.falls += u64::from(falls);
        cable.errors = cable.errors.saturating_add(errors);
    };
    for fall in chronicle.fabrics.iter().flat_map(|fabric| &fabric.falls) {
        let is_in_place = fall.renewed.is_none_or(|time| time > period.until);
        if fall.points_at_cable() && is_in_place && fall.period.overlaps(period) {
            add(fall.ends.clone(), fall.times, 0);
        }
    }
    for (&id, &errors) in errors {
        if let Some(ends) = fabrics.iter().find_map(|fabric| fabric.cable_at(id)) {
            add(ends, 0, errors);
        }
    }
    cables
        .into_values()
        .sorted_by_key(|it| Reverse(badness(it)))
        .collect()
}

/// A fall weighs as much as the errors that it excuses.
fn badness(cable: &RankedCable) -> u64 {
    cable
        .errors
        .saturating_add(cable.falls.saturating_mul(ERRORS_OF_TRAINING))
}
