//! A record for each switch, there or remembered.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::survey::{Reach, Survey, down_since, status_if};
use crate::model::{
    Guid, PortId, compare_names,
    inventory::{Availability, SwitchRecord},
    plant::{Cable, Presence, tier_name},
};

/// In the order of their names.
pub(super) fn records(survey: &Survey, reach: Reach) -> Vec<SwitchRecord> {
    let graph = &survey.plant.structure().graph;
    let mut switches: BTreeSet<Guid> = graph.switches().map(|it| graph.nodes()[it].guid).collect();
    if let Some(chosen) = survey.chosen {
        let mut wanted = chosen.whole_nodes.clone();
        if reach == Reach::Neighbours {
            wanted.extend(chosen.nodes());
            let cables = survey.chosen_cables();
            let of_hosts = cables.iter().filter(|cable| {
                let near = cable.ends[0];
                chosen.ports.contains(&near) && !survey.plant.is_switch(near.guid)
            });
            wanted.extend(of_hosts.map(|cable| cable.ends[1].guid));
        }
        let planes = survey.plant.planes();
        let wanted: BTreeSet<Guid> = wanted.into_iter().map(|it| planes.switch_of(it)).collect();
        switches.retain(|guid| wanted.contains(guid));
    }

    let mut records: Vec<_> = switches.iter().map(|&guid| record(survey, guid)).collect();
    records.sort_by(|a, b| compare_names(&a.short_name, &b.short_name));
    records
}

fn record(survey: &Survey, guid: Guid) -> SwitchRecord {
    let chips = survey.plant.planes().chips_of(guid);
    let lanes: Vec<Cable> = chips
        .iter()
        .flat_map(|&it| survey.plant.cables_of(it))
        .collect();
    let cables: Vec<Cable> = survey
        .by_cable(&lanes)
        .into_iter()
        .map(|it| it[0])
        .collect();
    let structure = survey.plant.structure();
    let index = survey.index_of(guid);
    let node = survey.fabric.topology.node(guid);
    let end = survey.end_at(PortId::whole_node(guid));
    let links_up = cables
        .iter()
        .filter(|cable| cable.presence == Presence::Linked)
        .count();
    let is_seen_down = |cable: &Cable| matches!(cable.presence, Presence::Down { .. });
    let state = match node {
        Some(_) => Availability::Up,
        None if cables.iter().any(is_seen_down) => Availability::Down,
        None => Availability::Unseen,
    };
    let hosts = cables
        .iter()
        .filter_map(|cable| survey.plant.host_of(cable.ends[0].guid));
    SwitchRecord {
        short_name: end.short_name(),
        name: end.name,
        fabric: survey.fabric.name().to_owned(),
        guid,
        lid: node
            .and_then(|node| node.ports.iter().find_map(|port| port.lid))
            .map(|lid| lid.get()),
        device_id: node.and_then(|node| node.device_id),
        state,
        down_since: match node {
            Some(_) => None,
            None => cables.iter().filter_map(down_since).max(),
        },
        status: status_if(
            state,
            chips
                .iter()
                .map(|&it| survey.statuses.of_node(it))
                .max()
                .flatten(),
        ),
        tier: match index {
            Some(index) if structure.is_tree => Some(tier_name(structure.tiers[index])),
            _ => None,
        },
        unit: survey.unit_of(guid),
        rail: survey.rail_of(guid),
        port_count: node.and_then(|node| node.port_count),
        hardware: survey.fabric.measurements.hardware(guid).cloned(),
        links_up,
        links_down: cables.len() - links_up,
        hosts: hosts
            .sorted_by(|a, b| compare_names(a, b))
            .dedup()
            .map(str::to_owned)
            .collect(),
    }
}
