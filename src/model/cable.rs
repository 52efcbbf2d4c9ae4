//! Cables: the links of a fabric, and those that it is remembered to have had.

use std::time::SystemTime;

use rustc_hash::FxHashSet;

use super::{End, Fabric, Guid, PortId, PortRef};

/// Two ports that are, or last were, joined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cable {
    /// The adapter's end first, if it has one.
    pub ends: [PortId; 2],
    pub presence: Presence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Linked,
    Down {
        since: Option<SystemTime>,
    },
    /// Neither end can be read, as behind a switch that is gone.
    OutOfSight,
}

impl Fabric {
    /// Each cable once. A SHARP node is part of its switch, so its link is none.
    pub(crate) fn cables(&self) -> Vec<Cable> {
        let mut cables = Vec::new();
        for link in self.topology.all_links() {
            if link.near.node.is_sharp() || link.far.node.is_sharp() {
                continue;
            }
            let link = if link.far.node.is_switch() {
                link
            } else {
                link.reversed()
            };
            cables.push(Cable {
                ends: link.ends().map(PortRef::id),
                presence: Presence::Linked,
            });
        }

        let mut seen = FxHashSet::default();
        let remembered = self.cables_down().chain(self.cables_of_missing_nodes());
        cables.extend(remembered.filter(|cable| {
            let [near, far] = cable.ends;
            seen.insert([near.min(far), near.max(far)])
        }));
        cables
    }

    /// The cables of the hosts that have these names.
    pub(crate) fn cables_of_hosts(&self, hosts: &[String]) -> Vec<Cable> {
        let hosts: FxHashSet<&String> = hosts.iter().collect();
        let mut cables = self.cables();
        cables.retain(|cable| {
            let host = self.host_of(cable.ends[0].guid);
            host.is_some_and(|host| hosts.contains(&host))
        });
        cables
    }

    /// The far end of the cable that is, or last was, in that port.
    pub(crate) fn peer_of(&self, id: PortId) -> Option<PortId> {
        if let Some(end) = self.topology.find_port(id) {
            return end
                .port
                .remote
                .or(end.port.last_remote.as_ref().map(|last| last.id));
        }
        let links = &self.past.as_ref()?.missing_node(id.guid)?.links;
        Some(links.iter().find(|link| link.port == id.port)?.peer())
    }

    /// The ports of a node that is on the fabric or remembered.
    pub(crate) fn ports_of(&self, guid: Guid) -> Vec<PortId> {
        if let Some(node) = self.topology.node(guid) {
            return node.port_refs().map(PortRef::id).collect();
        }
        let missing = self.past.as_ref().and_then(|past| past.missing_node(guid));
        missing
            .iter()
            .flat_map(|node| node.links.iter().map(|&link| node.port_id(link)))
            .collect()
    }

    /// The adapters of a host, whether they are on the fabric or remembered.
    pub(crate) fn adapters_of(&self, host: &str) -> Vec<Guid> {
        let present = self.topology.nodes().iter().map(|node| node.guid);
        let known = present.chain(self.missing_nodes().iter().map(|node| node.guid));
        known
            .filter(|&guid| self.host_of(guid).as_deref() == Some(host))
            .collect()
    }

    fn cables_down(&self) -> impl Iterator<Item = Cable> {
        self.topology.all_ports().filter_map(|end| {
            let peer = end.port.lost_peer()?;
            let far = self.topology.find_port(peer.id);
            if far.is_some_and(|far| far.port.remote.is_some()) {
                return None;
            }
            let ends = if peer.is_switch {
                [end.id(), peer.id]
            } else {
                [peer.id, end.id()]
            };
            let presence = Presence::Down { since: peer.since };
            Some(Cable { ends, presence })
        })
    }

    fn cables_of_missing_nodes(&self) -> impl Iterator<Item = Cable> {
        let adapters = self.missing_nodes().iter().filter(|node| !node.is_switch);
        let switches = self.missing_nodes().iter().filter(|node| node.is_switch);
        adapters.chain(switches).flat_map(|node| {
            node.links.iter().map(|&link| Cable {
                ends: [node.port_id(link), link.peer()],
                presence: Presence::OutOfSight,
            })
        })
    }

    /// A port with the name that its node has, or last had.
    pub(crate) fn end_at(&self, id: PortId) -> End {
        let present = self.topology.node(id.guid).map(|node| node.label());
        let remembered = || Some(self.past.as_ref()?.missing_node(id.guid)?.name.as_str());
        let name = present.or_else(remembered);
        End {
            guid: Some(id.guid),
            port: Some(id.port),
            name: name.map_or_else(|| id.guid.to_string(), |name| name.trim().to_owned()),
        }
    }

    /// The host of an adapter that is there or remembered, as findings name it.
    pub(crate) fn host_of(&self, guid: Guid) -> Option<String> {
        match self.topology.node(guid) {
            Some(node) => node.host(),
            None => self.past.as_ref()?.missing_node(guid)?.host(),
        }
    }
}
