//! A record for each cable, with what was counted at both of its ends.

use std::collections::BTreeMap;

use super::survey::{Survey, status_if};
use crate::model::{
    CounterGroup, Counts, PortId, Rate,
    inventory::{CableEnd, CableRecord},
    plant::Cable,
};

/// In the order of the names of their first ends.
pub(super) fn records(survey: &Survey) -> Vec<CableRecord> {
    let cables = survey.chosen_cables();
    let mut records: Vec<_> = cables.iter().map(|cable| record(survey, cable)).collect();
    records.sort_by(|a, b| natord::compare(&a.name, &b.name));
    records
}

fn record(survey: &Survey, cable: &Cable) -> CableRecord {
    let structure = survey.plant.structure();
    let [near, far] = cable.ends.map(|id| survey.index_of(id.guid));
    let mut ends = cable.ends.map(|id| end(survey, id));
    let mut internal = false;
    if let (Some(near), Some(far)) = (near, far) {
        if structure.tiers[near] > structure.tiers[far] {
            ends.reverse();
        }
        let chassis = structure.chassis_of[near];
        internal = chassis.is_some() && chassis == structure.chassis_of[far];
    }
    let link = survey.facts_of(cable);
    let [first, second] = &ends;
    CableRecord {
        name: format!(
            "{} port {} to {} port {}",
            first.short_name, first.port, second.short_name, second.port
        ),
        fabric: survey.fabric.name().to_owned(),
        status: status_if(link.state, survey.statuses.of_cable(cable.ends)),
        link,
        internal,
        ends,
    }
}

fn end(survey: &Survey, id: PortId) -> CableEnd {
    let name = survey.plant.end_at(id).name;
    let reading = survey.fabric.reading(id);
    let rates = reading.and_then(|reading| reading.rates.as_deref());
    let saturated = reading.iter().flat_map(|reading| reading.saturated);
    CableEnd {
        short_name: survey.short_name(id.guid),
        name,
        guid: id.guid,
        port: id.port,
        plane: survey
            .planes_at(id)
            .iter()
            .position(|&port| port == id.port)
            .map(|index| index + 1),
        host: survey.plant.host_of(id.guid).map(str::to_owned),
        phy: survey.fabric.measurements.phy(id).cloned(),
        module: survey.fabric.measurements.module(id).cloned(),
        lid: survey.lid_at(id),
        errors: reading.map(|reading| errors_in(reading.totals_or_counters())),
        new_errors: rates.map(|rates| rates.rises.as_deref().map(errors_in).unwrap_or_default()),
        saturated: saturated.map(|counter| counter.name().to_owned()).collect(),
        transmit_bps: rates.and_then(|rates| Some(8.0 * rates.get(Rate::TransmitBytes)?)),
    }
}

fn errors_in(counts: &Counts) -> BTreeMap<String, u64> {
    let errors = CounterGroup::Errors.counters();
    counts
        .iter()
        .filter(|&(counter, value)| value > 0 && errors.contains(counter))
        .map(|(counter, value)| (counter.name().to_owned(), value))
        .collect()
}
