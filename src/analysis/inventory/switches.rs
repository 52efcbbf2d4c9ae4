//! A record for each switch, there or remembered.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::survey::{Reach, Survey, down_since, status_if};
use crate::analysis::tier_name;
use crate::model::{
    Cable, Guid, PortId, Presence,
    inventory::{Availability, SwitchRecord},
};

/// In the order of their names.
pub(super) fn records(survey: &Survey, reach: Reach) -> Vec<SwitchRecord> {
    let fabric = survey.fabric;
    let present = fabric.topology.nodes().iter();
    let present = present
        .filter(|node| node.is_switch())
        .map(|node| node.guid);
    let missing = fabric.missing_nodes().iter();
    let missing = missing.filter(|node| node.is_switch).map(|node| node.guid);
    let mut switches: BTreeSet<Guid> = present.chain(missing).collect();
    if let Some(chosen) = survey.chosen {
        let mut wanted = chosen.whole_nodes.clone();
        if reach == Reach::Neighbours {
            wanted.extend(chosen.nodes());
            let of_hosts = survey.chosen_cables().filter(|cable| {
                let near = cable.ends[0];
                chosen.ports.contains(&near) && !switches.contains(&near.guid)
            });
            wanted.extend(of_hosts.map(|cable| cable.ends[1].guid));
        }
        switches.retain(|guid| wanted.contains(guid));
    }

    let mut cables_of = survey
        .cables
        .iter()
        .flat_map(|cable| cable.ends.map(|end| (end.guid, cable)))
        .filter(|(guid, _)| switches.contains(guid))
        .into_group_map();
    let mut records: Vec<_> = switches
        .iter()
        .map(|&guid| record(survey, guid, &cables_of.remove(&guid).unwrap_or_default()))
        .collect();
    records.sort_by(|a, b| natord::compare(&a.short_name, &b.short_name));
    records
}

fn record(survey: &Survey, guid: Guid, cables: &[&Cable]) -> SwitchRecord {
    let structure = &survey.structure;
    let index = survey.index_of(guid);
    let node = survey.fabric.topology.node(guid);
    let name = survey.fabric.end_at(PortId::whole_node(guid)).name;
    let links_up = cables
        .iter()
        .filter(|cable| cable.presence == Presence::Linked)
        .count();
    let is_seen_down = |cable: &&Cable| matches!(cable.presence, Presence::Down { .. });
    let state = match node {
        Some(_) => Availability::Up,
        None if cables.iter().any(is_seen_down) => Availability::Down,
        None => Availability::Unseen,
    };
    let hosts = cables
        .iter()
        .filter_map(|cable| survey.fabric.host_of(cable.ends[0].guid));
    SwitchRecord {
        short_name: survey.short_name(guid, &name),
        name,
        fabric: survey.fabric.name().to_owned(),
        guid,
        lid: node
            .and_then(|node| node.ports.iter().find_map(|port| port.lid))
            .map(|lid| lid.get()),
        device_id: node.and_then(|node| node.device_id),
        state,
        down_since: match node {
            Some(_) => None,
            None => cables.iter().filter_map(|cable| down_since(cable)).max(),
        },
        status: status_if(state, survey.statuses.of_node(guid)),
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
            .sorted_by(|a, b| natord::compare(a, b))
            .dedup()
            .collect(),
    }
}
