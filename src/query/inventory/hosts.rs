//! A record for each host, with its links on every fabric.

use std::collections::BTreeSet;

use super::survey::{Reach, Survey};
use crate::model::{
    Node, PortId, Status, Unfit, adapter_name, compare_names, host_in,
    inventory::{Availability, HostLink, HostRecord, LinkFacts},
};

/// In the order of their names.
pub(super) fn records(surveys: &[Survey], reach: Reach) -> Vec<HostRecord> {
    records_of(
        surveys,
        surveys
            .iter()
            .flat_map(|it| wanted_hosts(it, reach))
            .collect(),
    )
}

pub(super) fn unfit_records(surveys: &[Survey]) -> Vec<HostRecord> {
    let is_unfit = |host: &&str| {
        surveys
            .iter()
            .any(|it| it.verdict.fitness.unfit.contains_key(*host))
    };
    let wanted = surveys
        .iter()
        .flat_map(|it| wanted_hosts(it, Reach::Neighbours));
    records_of(surveys, wanted.filter(is_unfit).collect())
}

fn records_of(surveys: &[Survey], wanted: BTreeSet<&str>) -> Vec<HostRecord> {
    let mut records: Vec<_> = wanted
        .into_iter()
        .map(|name| record(surveys, name))
        .collect();
    records.sort_by(|a, b| compare_names(&a.name, &b.name));
    records
}

fn wanted_hosts<'a>(survey: &Survey<'a>, reach: Reach) -> Vec<&'a str> {
    let plant = survey.plant;
    let Some(chosen) = survey.chosen else {
        return plant.hosts().all().iter().map(|host| &*host.name).collect();
    };
    let mut nodes = chosen.nodes();
    if reach == Reach::Neighbours {
        nodes.extend(
            survey
                .chosen_cables()
                .iter()
                .map(|cable| cable.ends[0].guid),
        );
    }
    nodes
        .into_iter()
        .filter_map(|guid| plant.host_of(guid))
        .collect()
}

fn record(surveys: &[Survey], name: &str) -> HostRecord {
    let on_fabrics = surveys.iter().map(|it| &it.verdict.fitness.unfit);
    let unfit = on_fabrics
        .filter_map(|it| it.get(name).cloned())
        .reduce(Unfit::and);
    let mut record = HostRecord {
        fit: unfit.is_none(),
        unfit_since: unfit.as_ref().map(|it| it.since),
        fit_at: unfit.as_ref().and_then(Unfit::fit_at),
        needs_repair: unfit.as_ref().is_some_and(Unfit::needs_repair),
        unfit_reason: unfit.map(|it| it.reason),
        name: name.to_owned(),
        state: Availability::Down,
        down_since: None,
        status: Some(Status::Ok),
        unit: None,
        jobs: None,
        links: Vec::new(),
    };
    for survey in surveys {
        let plant = survey.plant;
        let host = plant.host_named(name);
        // It may well have adapters on a fabric that is out of reach.
        if host.is_some() || survey.fabric.is_unreachable() {
            record.status = worse(record.status, survey.statuses.of_host(name));
        }
        let Some(host) = host else {
            continue;
        };
        for cable in plant.cables_of_host(host) {
            let link = HostLink {
                remote: Some(survey.end_at(plant.lead_of(cable.ends[1]))),
                ..link_at(survey, cable.ends[0], survey.facts_of(&cable))
            };
            add_link(survey, &mut record, link);
        }
        // An adapter without a cable is seen only from its own host.
        for adapter in plant.adapters_of(host) {
            if plant.cables_of(adapter.guid).next().is_none() {
                add_link(survey, &mut record, uncabled(survey, adapter));
            }
        }
    }
    summed_up(record)
}

fn link_at(survey: &Survey, id: PortId, facts: LinkFacts) -> HostLink {
    let label = survey.plant.end_at(id).name;
    let adapter = adapter_name(&label);
    let is_named = host_in(&label).is_some() && !adapter.is_empty();
    HostLink {
        fabric: survey.fabric.name().to_owned(),
        adapter: is_named.then(|| adapter.to_owned()),
        guid: id.guid,
        port: id.port,
        lid: survey.lid_at(id),
        planes: None,
        hardware: survey.fabric.measurements.hardware(id.guid).cloned(),
        link: facts,
        remote: None,
    }
}

fn uncabled(survey: &Survey, adapter: &Node) -> HostLink {
    let port = adapter.ports.first();
    let is_up = port.is_some_and(|port| port.is_up());
    let facts = LinkFacts {
        state: if is_up {
            Availability::Up
        } else {
            Availability::Down
        },
        down_since: None,
        width: None,
        speed: None,
        data_rate_bps: None,
        rail: None,
    };
    let id = PortId {
        guid: adapter.guid,
        port: port.map_or(1, |port| port.number),
    };
    link_at(survey, id, facts)
}

fn add_link(survey: &Survey, record: &mut HostRecord, link: HostLink) {
    let leaf = link.remote.as_ref().and_then(|remote| remote.guid);
    if record.unit.is_none() {
        record.unit = leaf.and_then(|leaf| survey.unit_of(leaf));
    }
    let planes = survey.planes_at(link.port_id());
    let is_same_port =
        |other: &&mut HostLink| other.guid == link.guid && planes.contains(&other.port);
    match record.links.iter_mut().find(is_same_port) {
        Some(port) => add_plane(port, link),
        None => record.links.push(link),
    }
}

/// An XDR port is one link of its host, and is known by its lowest plane.
fn add_plane(port: &mut HostLink, plane: HostLink) {
    let planes = Some(port.planes.unwrap_or(1) + 1);
    let rates = [&port.link, &plane.link].map(|link| link.data_rate_bps);
    let is_mixed = port.link.state != plane.link.state;
    if plane.port < port.port {
        *port = plane;
    }
    port.planes = planes;
    port.link.data_rate_bps = rates.into_iter().flatten().reduce(u64::saturating_add);
    if is_mixed {
        port.link.state = Availability::Partial;
        port.link.down_since = None;
    }
}

/// What was not judged is worse than ok, and better than a finding.
fn worse(first: Option<Status>, second: Option<Status>) -> Option<Status> {
    match first.max(second) {
        Some(Status::Ok) => first.min(second),
        worst => worst,
    }
}

fn summed_up(mut record: HostRecord) -> HostRecord {
    record.links.sort_by(|a, b| {
        let names = [a, b].map(|link| link.adapter.as_deref().unwrap_or_default());
        compare_names(names[0], names[1]).then((a.guid, a.port).cmp(&(b.guid, b.port)))
    });
    let count = |state: Availability| {
        let links = record.links.iter();
        links.filter(|link| link.link.state == state).count()
    };
    let all = record.links.len();
    record.state = match count(Availability::Up) {
        up if up == all => Availability::Up,
        1.. => Availability::Partial,
        0 if count(Availability::Partial) > 0 => Availability::Partial,
        0 if count(Availability::Inactive) > 0 => Availability::Inactive,
        0 if count(Availability::Unseen) > 0 => Availability::Unseen,
        0 => Availability::Down,
    };
    if record.state == Availability::Down {
        let times = record.links.iter().filter_map(|link| link.link.down_since);
        record.down_since = times.max();
    }
    record
}
