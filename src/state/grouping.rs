//! From one sweep's news to its events, with one group of events for each cause.
//!
//! News belongs together if it is of one link, one host, or one switch that came or went; or of so
//! many links of a switch that the cause is not in their cables. In a group, all the links that
//! went down are one event, and so on for each kind.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    memory::Memory,
    news::{LinkNews, LinkTurn, News},
};
use crate::model::{
    Change, Event, Guid, HOSTS_OF_ONE_CAUSE, LinkEnds, PortId, Time, compare_names,
    group_by_shared_keys, host_label, plant::Plant,
};

/// Something that may be behind several pieces of news.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Link(PortId),
    Host(String),
    /// The rack of hosts on that switch.
    HostsOf(Guid),
    Node(Guid),
    /// An index into `Grouping::outages`.
    Outage(usize),
}

pub(super) struct Grouping<'a> {
    pub memory: &'a Memory,
    pub plant: &'a Plant,
    /// The switches that are missing together, or were at the last sweep.
    pub outages: &'a [Vec<Guid>],
}

impl Grouping<'_> {
    /// `unwatched_since` says since when a piece of news may have been so, if that is long ago.
    pub fn events(
        &self,
        news: Vec<News>,
        time: Time,
        unwatched_since: impl Fn(&News) -> Option<Time>,
    ) -> Vec<Event> {
        let shared = self.shared_origins(&news);
        let mut events = Vec::new();
        for group in group_by_shared_keys(news, |news| self.origins_of(news, &shared)) {
            let after = group.iter().filter_map(&unwatched_since).min();
            let hosts = self.hosts_of(&group);
            let mut group_name = None;
            for change in self.changes_of(&group) {
                let event = Event::new(time, change);
                events.push(Event {
                    after,
                    hosts: hosts.clone(),
                    group: group_name
                        .get_or_insert_with(|| event.group.clone())
                        .clone(),
                    ..event
                });
            }
        }
        events
    }

    /// The nodes that came or went, and the switches at which too many links changed for chance.
    fn shared_origins(&self, news: &[News]) -> BTreeSet<Origin> {
        let mut origins = BTreeSet::new();
        let mut changed_ports = BTreeMap::<Guid, BTreeSet<u8>>::new();
        let mut changed_hosts = BTreeMap::<Guid, BTreeSet<String>>::new();
        for item in news {
            match item {
                News::NodeLost { guid, .. } | News::NodeBack { guid } => {
                    origins.insert(Origin::Node(*guid));
                }
                News::Link(link) => {
                    for end in [link.near, link.far] {
                        changed_ports.entry(end.guid).or_default().insert(end.port);
                    }
                    changed_hosts
                        .entry(link.near.guid)
                        .or_default()
                        .extend(self.host_of(link.far.guid));
                }
            }
        }
        for (guid, ports) in changed_ports {
            if ports.len() > 1 && ports.len() >= self.peers_of(guid).count() {
                origins.insert(Origin::Node(guid));
            }
        }
        for (guid, hosts) in changed_hosts {
            if hosts.len() >= HOSTS_OF_ONE_CAUSE {
                origins.insert(Origin::HostsOf(guid));
            }
        }
        origins
    }

    fn origins_of(&self, news: &News, shared: &BTreeSet<Origin>) -> Vec<Origin> {
        let mut origins = Vec::new();
        if let News::Link(link) = news {
            origins.push(Origin::Link(link.near.min(link.far)));
            let rack = Origin::HostsOf(link.near.guid);
            if shared.contains(&rack) && self.host_of(link.far.guid).is_some() {
                origins.push(rack);
            }
        }
        for guid in news.nodes() {
            origins.extend(self.host_of(guid).map(Origin::Host));
            if shared.contains(&Origin::Node(guid)) {
                origins.push(Origin::Node(guid));
                origins.extend(self.outages_with(guid).map(Origin::Outage));
            }
        }
        origins
    }

    fn outages_with(&self, guid: Guid) -> impl Iterator<Item = usize> {
        self.outages
            .iter()
            .positions(move |switches| switches.contains(&guid))
    }

    /// Those on the links that changed, and those on the switches that came or went.
    fn hosts_of(&self, group: &[News]) -> Vec<String> {
        let mut nodes = BTreeSet::new();
        let mut outages = BTreeSet::new();
        for news in group {
            nodes.extend(news.nodes());
            if let News::NodeLost { guid, .. } | News::NodeBack { guid } = news {
                outages.extend(self.outages_with(*guid));
            }
        }
        for &switch in outages.into_iter().flat_map(|index| &self.outages[index]) {
            nodes.extend(self.peers_of(switch));
        }
        let hosts = nodes.into_iter().filter_map(|guid| self.host_of(guid));
        hosts
            .sorted_by(|a, b| compare_names(a, b))
            .dedup()
            .collect()
    }

    fn changes_of(&self, group: &[News]) -> Vec<Change> {
        let mut fallen = Vec::new();
        let mut most_falls = 1;
        let mut risen = Vec::new();
        let mut rates = Vec::new();
        let mut retrainings = Vec::new();
        for link in group.iter().filter_map(News::link) {
            let ends = self.ends_of(link);
            match link.turn {
                LinkTurn::Fell => fallen.push(ends),
                LinkTurn::Returned { rate } | LinkTurn::Cabled { rate } => {
                    risen.push(ends);
                    rates.push(rate);
                }
                LinkTurn::Bounced { times, rate } => {
                    fallen.push(ends.clone());
                    most_falls = most_falls.max(times);
                    // It may also have been seen to return in this sweep.
                    if !risen.contains(&ends) {
                        risen.push(ends);
                        rates.push(rate);
                    }
                }
                LinkTurn::Retrained { from, to } => retrainings.push(Change::LinkChanged {
                    link: ends,
                    from,
                    to,
                }),
            }
        }

        let mut changes = Vec::new();
        if !fallen.is_empty() {
            changes.push(Change::LinkDown {
                links: fallen,
                times: most_falls,
            });
        }
        changes.extend(self.node_changes(group));
        if !risen.is_empty() {
            let rate = rates.into_iter().all_equal_value().ok().flatten();
            changes.push(Change::LinkUp { links: risen, rate });
        }
        changes.extend(retrainings);
        changes
    }

    fn node_changes(&self, group: &[News]) -> Vec<Change> {
        let mut lost = Vec::new();
        let mut first_neighbor = None;
        let mut back = Vec::new();
        for news in group {
            match *news {
                News::NodeLost { guid, neighbor } => {
                    lost.push(self.memory.end_at(PortId::whole_node(guid)));
                    first_neighbor.get_or_insert(neighbor);
                }
                News::NodeBack { guid } => back.push(self.memory.end_at(PortId::whole_node(guid))),
                News::Link(_) => {}
            }
        }
        let mut changes = Vec::new();
        if let Some(neighbor) = first_neighbor {
            changes.push(Change::NodeLost {
                nodes: lost,
                neighbor: self.memory.end_at(neighbor),
            });
        }
        if !back.is_empty() {
            changes.push(Change::NodeBack { nodes: back });
        }
        changes
    }

    fn ends_of(&self, link: &LinkNews) -> LinkEnds {
        LinkEnds {
            near: self.memory.end_at(link.near),
            far: self.memory.end_at(link.far),
        }
    }

    fn host_of(&self, guid: Guid) -> Option<String> {
        if self.plant.whole().node(guid).is_some() {
            return self.plant.host_of(guid).map(str::to_owned);
        }
        // It has just been replaced.
        let record = self.memory.nodes.get(&guid)?;
        if record.is_switch {
            None
        } else {
            host_label(guid, &record.name)
        }
    }

    /// The node at the far end of each link that this one is remembered to have.
    fn peers_of(&self, guid: Guid) -> impl Iterator<Item = Guid> {
        let links =
            (1..=u8::MAX).filter_map(move |port| self.memory.links.get(&PortId { guid, port }));
        links.map(|link| link.peer.guid)
    }
}
