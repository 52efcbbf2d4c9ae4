//! Questions to the event log: what happened to these hosts?

use itertools::Itertools;
use jiff::Timestamp;

use crate::model::{
    End, KnownFabric, LoggedEvent, Tenure, host_in,
    plant::{Chosen, Directory, SelectError},
};

/// The nodes and ports that some words mean in the log.
pub(crate) struct Subjects {
    chosen: Chosen,
    hosts: Vec<String>,
    /// Of the cables that were named by their serials.
    tenures: Vec<Tenure>,
}

impl Subjects {
    pub fn of(
        words: &[String],
        tenures: Vec<Tenure>,
        known: KnownFabric,
    ) -> Result<Self, SelectError> {
        let all = [known];
        let mut chosen = Directory::of_known(&all).select(words)?.of_fabric.remove(0);
        let nodes = || all[0].nodes.iter();
        let whole = nodes().filter(|node| chosen.whole_nodes.contains(&node.guid));
        let hosts = whole
            .filter_map(|node| host_in(&node.name))
            .map(str::to_owned)
            .collect();
        let peers: Vec<_> = chosen
            .ports
            .iter()
            .filter_map(|&id| all[0].peer_of(id))
            .collect();
        chosen.ports.extend(peers);
        Ok(Self {
            chosen,
            hosts,
            tenures,
        })
    }

    pub fn are_among(&self, ends: &[End], time: Timestamp) -> bool {
        let tenures = self.tenures.iter();
        let current = tenures.filter(|it| (it.period.since..=it.period.until).contains(&time));
        ends.iter().filter_map(End::place).any(|place| {
            self.chosen.whole_nodes.contains(&place.guid)
                || self.chosen.ports.contains(&place)
                || current.clone().any(|it| it.end.port_id() == Some(place))
        })
    }

    /// The JSON of each of their events holds one of these. There are none if so many would be
    /// needed that parsing every event is quicker.
    pub fn mentions(&self) -> Vec<String> {
        const MOST: usize = 32;
        let of_tenures = self.tenures.iter().filter_map(|it| it.end.guid);
        let nodes = self.chosen.nodes().into_iter().chain(of_tenures);
        let hosts = self.hosts.iter().map(|host| LoggedEvent::mention_of(host));
        let texts: Vec<String> = nodes
            .map(|it| it.to_string())
            .chain(hosts)
            .unique()
            .collect();
        if texts.len() > MOST {
            Vec::new()
        } else {
            texts
        }
    }

    pub fn are_in(&self, event: &LoggedEvent) -> bool {
        self.are_among(&event.ends, event.time)
            || event.hosts.iter().any(|host| self.hosts.contains(host))
    }
}
