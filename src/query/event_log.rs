//! Questions to the event log: what happened to these hosts?

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::model::{
    Alterations, End, Guid, KnownFabric, LoggedEvent, PortId, Tenure, host_in,
    plant::{Chosen, Directory, SelectError},
};

/// The nodes and ports that some words mean in the log.
pub(crate) struct Subjects {
    chosen: Chosen,
    /// The far ends of their cables, as they are now.
    peers: BTreeSet<PortId>,
    hosts: Vec<String>,
    alterations: Alterations,
    /// Of the cables that were named by their serials.
    tenures: Vec<Tenure>,
}

impl Subjects {
    pub fn of(
        words: &[String],
        tenures: Vec<Tenure>,
        known: KnownFabric,
        alterations: Alterations,
        since: Timestamp,
    ) -> Result<Self, SelectError> {
        let all = [known];
        let directory = Directory::of_known(&all).with_former_names(&alterations, since);
        let chosen = directory.select(words)?.of_fabric.remove(0);
        let nodes = || all[0].nodes.iter();
        let whole = nodes().filter(|node| chosen.whole_nodes.contains(&node.guid));
        let hosts = whole
            .filter_map(|node| host_in(&node.name))
            .map(str::to_owned)
            .collect();
        let peers = chosen
            .ports
            .iter()
            .filter_map(|&id| all[0].peer_of(id))
            .collect();
        Ok(Self {
            chosen,
            peers,
            hosts,
            alterations,
            tenures,
        })
    }

    pub fn are_among(&self, ends: &[End], time: Timestamp) -> bool {
        let tenures = self.tenures.iter();
        let current = tenures.filter(|it| (it.period.since..=it.period.until).contains(&time));
        let of_tenures = current.filter_map(|it| it.end.port_id());
        let has_port_at = |place: PortId| {
            // What befalls a whole switch befalls each of its ports.
            let last = if place.port == 0 { u8::MAX } else { place.port };
            let ports = place..=PortId {
                port: last,
                ..place
            };
            of_tenures.clone().any(|id| ports.contains(&id))
                || self.chosen.ports.range(ports).next().is_some()
        };
        let mut places = ends.iter().filter_map(End::place);
        places.any(|place| self.chosen.whole_nodes.contains(&place.guid) || has_port_at(place))
    }

    /// The JSON of each of their events holds one of these. There are none if so many would be
    /// needed that parsing every event is quicker.
    pub fn mentions(&self) -> Vec<String> {
        const MOST: usize = 32;
        let mut nodes = self.chosen.nodes();
        nodes.extend(self.tenures.iter().filter_map(|it| it.end.guid));
        nodes.extend(self.peers.iter().map(|id| id.guid));
        let mut texts = self.alterations.mentions_of(&self.hosts);
        texts.extend(nodes.iter().map(Guid::to_string));
        if texts.len() > MOST {
            Vec::new()
        } else {
            texts
        }
    }

    pub fn are_in(&self, event: &LoggedEvent) -> bool {
        let is_own = |host: &String| self.hosts.contains(host);
        self.are_among(&event.ends, event.time)
            || (!self.hosts.is_empty() && self.alterations.hosts_of(event).iter().any(is_own))
            || self.is_only_at_peers(event)
    }

    /// Such as a reset at a host's port on its switch. An event there that names another node is
    /// from a time when that node had the port.
    fn is_only_at_peers(&self, event: &LoggedEvent) -> bool {
        let is_peer = |end: &End| end.place().is_some_and(|it| self.peers.contains(&it));
        let is_of_another_host = !self.hosts.is_empty() && !event.hosts.is_empty();
        !event.ends.is_empty() && event.ends.iter().all(is_peer) && !is_of_another_host
    }
}
