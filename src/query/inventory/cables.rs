//! A record for each cable, with what was counted at both of its ends.

use std::{cell::LazyCell, collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::survey::{Survey, status_if};
use crate::{
    model::{
        Counts, Phy, PortId, Rate, compare_names,
        inventory::{Availability, CableEnd, CableRecord},
        plant::{Cable, Presence},
    },
    query::WorkingTrunks,
};

/// In the order of the names of their first ends.
pub(super) fn records(survey: &Survey) -> Vec<CableRecord> {
    let cables = survey.by_cable(&survey.chosen_cables());
    let mut records: Vec<_> = cables.iter().map(|lanes| record(survey, lanes)).collect();
    // A stable sort would take as much memory again.
    records.sort_unstable_by(|a, b| {
        let ports = |it: &CableRecord| it.ends[0].port_id();
        compare_names(&a.name, &b.name).then_with(|| ports(a).cmp(&ports(b)))
    });
    records
}

/// The same, and whether each trunk that was named by its port can be taken out.
pub(super) fn in_detail(survey: &Survey) -> Vec<CableRecord> {
    let mut records = records(survey);
    let trunks = LazyCell::new(|| WorkingTrunks::of(survey.fabric));
    let is_named = |id: &PortId| {
        survey
            .chosen
            .is_some_and(|it| it.ports.contains(id) && !it.whole_nodes.contains(&id.guid))
    };
    for record in records.iter_mut().filter(|it| !it.internal) {
        let ends = record.ends.each_ref().map(CableEnd::port_id);
        let is_trunk = ends.iter().all(|id| survey.plant.is_switch(id.guid));
        if is_trunk && ends.iter().any(is_named) && trunks.is_working_trunk(ends[0]) {
            record.take_out = Some(Box::new(trunks.take_out(&ends[..1], &ends)));
        }
    }
    records
}

fn record(survey: &Survey, lanes: &[Cable]) -> CableRecord {
    let cable = &lanes[0];
    let structure = survey.plant.structure();
    let [near, far] = cable.ends.map(|id| survey.index_of(id.guid));
    let mut ends = cable.ends.map(|id| end_with_lanes(survey, id));
    let mut internal = false;
    if let (Some(near), Some(far)) = (near, far) {
        if structure.tiers[near] > structure.tiers[far] {
            ends.reverse();
        }
        let chassis = structure.chassis_of[near];
        internal = chassis.is_some() && chassis == structure.chassis_of[far];
    }
    let mut link = survey.facts_of(cable);
    let planes = cable.ends.map(|id| survey.plant.lanes_at(id).len());
    let planes = Some(planes[0].min(planes[1])).filter(|&planes| planes > 1);
    if let Some(planes) = planes {
        let rates = lanes
            .iter()
            .filter_map(|it| survey.facts_of(it).data_rate_bps);
        link.data_rate_bps = rates.sum1();
        let linked = lanes.iter().filter(|it| it.presence == Presence::Linked);
        if (1..planes).contains(&linked.count()) {
            link.state = Availability::Partial;
        }
    }
    let [first, second] = &ends;
    CableRecord {
        name: format!("{first} to {second}"),
        fabric: survey.fabric.name().to_owned(),
        status: status_if(link.state, survey.statuses.of_cable(cable.ends)),
        link,
        internal,
        planes,
        take_out: None,
        cable_id: survey
            .fabric
            .planned_cable(cable.ends[0])
            .and_then(|it| it.id.clone()),
        ends,
    }
}

/// An XDR cable's end has the sums of what its lanes have counted.
fn end_with_lanes(survey: &Survey, id: PortId) -> CableEnd {
    let lanes = survey.plant.lanes_at(id);
    let mut whole = end(survey, lanes[0]);
    for lane in lanes[1..].iter().map(|&id| end(survey, id)) {
        add_counts(&mut whole.errors, lane.errors);
        add_counts(&mut whole.new_errors, lane.new_errors);
        whole.saturated = whole
            .saturated
            .into_iter()
            .chain(lane.saturated)
            .unique()
            .collect();
        whole.transmit_bps = whole
            .transmit_bps
            .into_iter()
            .chain(lane.transmit_bps)
            .sum1();
        whole.module = whole.module.or(lane.module);
        let ber_of = |phy: &Option<Arc<Phy>>| phy.as_ref().and_then(|it| it.effective_ber);
        if whole.phy.is_none() || ber_of(&lane.phy) > ber_of(&whole.phy) {
            whole.phy = lane.phy;
        }
    }
    if lanes.len() > 1 {
        whole.plane = None;
    }
    whole
}

fn add_counts(sums: &mut Option<BTreeMap<String, u64>>, more: Option<BTreeMap<String, u64>>) {
    let Some(more) = more else {
        return;
    };
    let sums = sums.get_or_insert_default();
    for (counter, count) in more {
        let sum = sums.entry(counter).or_default();
        *sum = sum.saturating_add(count);
    }
}

fn end(survey: &Survey, id: PortId) -> CableEnd {
    let end = survey.end_at(id);
    let reading = survey.fabric.reading(id);
    let rates = reading.and_then(|reading| reading.rates.as_deref());
    let saturated = reading.iter().flat_map(|reading| reading.saturated);
    CableEnd {
        short_name: end.short_name(),
        name: end.name,
        label: end.label,
        rack: end.rack,
        u: end.u,
        guid: id.guid,
        port: id.port,
        plane: survey
            .planes_at(id)
            .iter()
            .position(|&port| port == id.port)
            .map(|index| index as u8 + 1),
        host: survey.plant.host_of(id.guid).map(str::to_owned),
        phy: survey
            .fabric
            .measurements
            .ports
            .get(&id)
            .and_then(|it| it.phy.clone()),
        module: survey
            .fabric
            .measurements
            .ports
            .get(&id)
            .and_then(|it| it.module.clone()),
        lid: survey.lid_at(id),
        errors: reading.map(|reading| errors_in(reading.totals_or_counters())),
        new_errors: rates.map(|rates| rates.rises.as_deref().map(errors_in).unwrap_or_default()),
        saturated: saturated.map(|counter| counter.name().to_owned()).collect(),
        transmit_bps: rates.and_then(|rates| Some(8.0 * rates.get(Rate::TransmitBytes)?)),
    }
}

fn errors_in(counts: &Counts) -> BTreeMap<String, u64> {
    counts
        .errors()
        .map(|(counter, value)| (counter.name().to_owned(), value))
        .collect()
}
