//! A record for each host, with its links on every fabric.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use super::survey::{Reach, Survey, status_if};
use crate::model::{
    Guid, Node, PortId, Status, adapter_name, host_in,
    inventory::{Availability, HostLink, HostRecord, LinkFacts},
};

/// In the order of their names.
pub(super) fn records(surveys: &[Survey], reach: Reach) -> Vec<HostRecord> {
    let mut wanted = BTreeSet::new();
    for survey in surveys {
        let adapters = wanted_nodes(survey, reach).into_iter();
        wanted.extend(adapters.filter_map(|guid| host_name(survey, guid)));
    }

    let mut by_name = HashMap::<&str, HostRecord>::new();
    for survey in surveys {
        for link in links_of(survey, &wanted) {
            let record = by_name.entry(link.host).or_insert_with(|| HostRecord {
                name: link.host.to_owned(),
                state: Availability::Down,
                down_since: None,
                status: Some(Status::Ok),
                unit: None,
                jobs: None,
                links: Vec::new(),
            });
            add_link(survey, record, link.link);
        }
    }

    let mut records: Vec<_> = by_name.into_values().map(summed_up).collect();
    records.sort_by(|a, b| natord::compare(&a.name, &b.name));
    records
}

fn wanted_nodes(survey: &Survey, reach: Reach) -> Vec<Guid> {
    let Some(chosen) = survey.chosen else {
        let present = survey.fabric.topology.nodes().iter().map(|node| node.guid);
        let missing = survey.fabric.missing_nodes().iter().map(|node| node.guid);
        return present.chain(missing).collect();
    };
    let mut nodes: Vec<_> = chosen.nodes().into_iter().collect();
    if reach == Reach::Neighbours {
        nodes.extend(survey.chosen_cables().map(|cable| cable.ends[0].guid));
    }
    nodes
}

/// The name of an adapter's host. Nameless adapters of one machine share one.
fn host_name<'a>(survey: &'a Survey, guid: Guid) -> Option<Cow<'a, str>> {
    let hosts = &survey.structure.hosts;
    match survey.index_of(guid) {
        Some(node) => Some(hosts.all()[hosts.index_of(node)?].name.as_str().into()),
        None => survey.fabric.host_of(guid).map(Cow::Owned),
    }
}

struct LinkOfHost<'a> {
    host: &'a str,
    link: HostLink,
}

fn links_of<'a>(survey: &Survey, wanted: &'a BTreeSet<Cow<str>>) -> Vec<LinkOfHost<'a>> {
    let wanted_host = |guid: Guid| Some(&**wanted.get(&*host_name(survey, guid)?)?);
    let mut links = Vec::new();
    for cable in &survey.cables {
        // Two adapters can be cabled back to back.
        for (end, remote) in [(0, 1), (1, 0)] {
            if let Some(host) = wanted_host(cable.ends[end].guid) {
                let link = HostLink {
                    remote: Some(survey.fabric.end_at(cable.ends[remote])),
                    ..link_at(survey, cable.ends[end], survey.facts_of(cable))
                };
                links.push(LinkOfHost { host, link });
            }
        }
    }

    // An adapter without a cable is seen only from its own host.
    let cabled: BTreeSet<Guid> = links.iter().map(|each| each.link.guid).collect();
    for node in survey.fabric.topology.nodes() {
        if !cabled.contains(&node.guid)
            && let Some(host) = wanted_host(node.guid)
        {
            let link = uncabled(survey, node);
            links.push(LinkOfHost { host, link });
        }
    }
    links
}

fn link_at(survey: &Survey, id: PortId, facts: LinkFacts) -> HostLink {
    let label = survey.fabric.end_at(id).name;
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
    let of_host = survey.statuses.of_host(&record.name);
    let of_adapter = survey.statuses.of_node(link.guid);
    let of_link = survey.statuses.of_host_link(link.ends());
    record.status = [of_host, of_adapter, of_link]
        .into_iter()
        .fold(record.status, worse);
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
        natord::compare(names[0], names[1]).then((a.guid, a.port).cmp(&(b.guid, b.port)))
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
    record.status = status_if(record.state, record.status);
    record
}
