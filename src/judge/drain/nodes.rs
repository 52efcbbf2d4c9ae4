//! A scheduler's nodes, each with the hosts that it is on the fabrics.

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    model::{Judged, Mark, PortId, Proof, SchedulerNode, Time, Unfit, plant::Presence},
    query::jobs::{HostNames, RenameRule},
};

/// One host of one fabric.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub judged: &'a Judged,
    pub host: &'a str,
}

pub(super) struct PlacedNode<'a> {
    pub node: &'a SchedulerNode,
    pub places: Vec<Place<'a>>,
}

/// A host that several nodes could mean is none of them, since only one is at fault.
pub(super) fn place_nodes<'a>(
    nodes: &'a [SchedulerNode],
    fabrics: &'a [Judged],
    rules: &'a [RenameRule],
) -> Vec<PlacedNode<'a>> {
    let unplaced = |node| PlacedNode {
        node,
        places: Vec::new(),
    };
    let mut placed: Vec<PlacedNode> = nodes.iter().map(unplaced).collect();
    for judged in fabrics {
        let hosts = judged.fabric.plant().hosts().all().iter();
        let names = HostNames::new(hosts.map(|host| host.name.as_str()), rules);
        let found: Vec<Vec<&str>> = nodes.iter().map(|node| names.find(&node.name)).collect();
        let claims = found.iter().flatten().counts();
        for (node, hosts) in placed.iter_mut().zip(&found) {
            let own = hosts.iter().filter(|host| claims[host] == 1);
            node.places.extend(own.map(|&host| Place { judged, host }));
        }
    }
    placed
}

impl<'a> Place<'a> {
    pub fn fabric(self) -> &'a str {
        &self.judged.fabric.name
    }

    /// Only for what this ibmon has seen, or a mark would be its own reason for ever.
    pub fn unfit(self) -> Option<&'a Unfit> {
        let unfit = self.judged.verdict.fitness.unfit.get(self.host);
        unfit.filter(|it| it.proof != Proof::MarkOnly)
    }

    pub fn steady_time(self) -> Time {
        self.judged.fabric.steady_time()
    }

    /// It is false for a host that the fabric lacks.
    pub fn has_all_links(self) -> bool {
        let plant = self.judged.fabric.plant();
        plant.host_named(self.host).is_some_and(|host| {
            let mut cables = plant.cables_of_host(host);
            cables.all(|cable| cable.presence == Presence::Linked)
        })
    }

    pub fn has_link_at(self, port: PortId) -> bool {
        self.judged.fabric.topology.link_at(port).is_some()
    }

    /// Whether any of its cables has been repaired or replaced since then.
    pub fn was_repaired_since(self, time: Timestamp) -> bool {
        self.last_repair().is_some_and(|it| it.timestamp() >= time)
    }

    fn last_repair(self) -> Option<Time> {
        let fabric = &self.judged.fabric;
        let (plant, past) = (fabric.plant(), fabric.past.as_ref()?);
        let cables = plant.cables_of_host(plant.host_named(self.host)?);
        let ports = cables.flat_map(|cable| cable.ends);
        ports.filter_map(|id| past.renewal_at(id)).max()
    }
}

impl<'a> PlacedNode<'a> {
    /// All that counts against it, with the place of the worst. A node that is drained is never
    /// switched on again, so one that is away by the scheduler's own doing is not held to that.
    pub fn unfit(&self) -> Option<(Place<'a>, Unfit)> {
        let is_excused = |unfit: &Unfit| self.node.is_off && unfit.is_only_away;
        let faults = self.places.iter().filter_map(|&it| Some((it, it.unfit()?)));
        let faults = faults.filter(|(_, unfit)| !is_excused(unfit));
        let (place, _) = faults
            .clone()
            .max_by_key(|(_, it)| (!it.is_silenced, it.badness))?;
        let all = faults.map(|(_, unfit)| unfit.clone()).reduce(Unfit::and)?;
        Some((place, all))
    }

    pub fn has_silenced_fault(&self) -> bool {
        let mut places = self.places.iter();
        places.any(|it| it.judged.verdict.fitness.silenced.contains(it.host))
    }

    pub fn place_on(&self, fabric: &str) -> Option<Place<'a>> {
        self.places.iter().copied().find(|it| it.fabric() == fabric)
    }

    /// Its host on the fabric with the mark's switch, or on any if the mark names none. A host that is
    /// absent goes by the node's name.
    pub fn place_of(&self, mark: Option<&Mark>, fabrics: &'a [Judged]) -> Option<Place<'a>> {
        let Some(switch) = mark.and_then(|mark| mark.switch) else {
            return self.places.first().copied();
        };
        let judged = fabrics
            .iter()
            .find(|it| it.fabric.plant().is_switch(switch))?;
        let absent = Place {
            judged,
            host: &self.node.name,
        };
        Some(self.place_on(&judged.fabric.name).unwrap_or(absent))
    }
}
