//! Whether a cable can be taken out of use, to judge by the cabling alone.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{
    End, Fabric, Guid, Hazard, PortId, TakeOut, compare_names, options_for,
    plant::{Capacity, LEAF_TIER, Plant, Structure, carries_traffic, hops_from},
};

/// The switches of one fabric, joined by the trunks that carry traffic now.
pub(crate) struct WorkingTrunks<'a> {
    fabric: &'a Fabric,
    plant: &'a Plant,
    structure: &'a Structure,
    /// For each node of the structure, the switches that it has such a trunk to.
    neighbours: Vec<Vec<usize>>,
    /// For each pair of switches, the lower index first, how many.
    counts: FxHashMap<[usize; 2], usize>,
    /// From where commands are given, if that is known.
    hops_from_origin: Option<Vec<Option<u8>>>,
}

/// What the loss of some cables would do.
struct Effect {
    hazard: Option<Hazard>,
    /// Of the switch that would be worst off.
    capacity: Option<(Guid, Capacity)>,
    hosts: BTreeSet<String>,
}

impl<'a> WorkingTrunks<'a> {
    pub fn of(fabric: &'a Fabric) -> Self {
        let plant = fabric.plant();
        let structure = plant.structure();
        let mut trunks = Self {
            fabric,
            plant,
            structure,
            neighbours: vec![Vec::new(); structure.graph.nodes().len()],
            counts: FxHashMap::default(),
            hops_from_origin: None,
        };
        for link in structure.topology().all_links() {
            if let Some(pair) = trunks.pair_at(link.near.id()) {
                *trunks.counts.entry(pair).or_default() += 1;
            }
        }
        for &[first, second] in trunks.counts.keys() {
            trunks.neighbours[first].push(second);
            trunks.neighbours[second].push(first);
        }
        trunks.hops_from_origin = trunks.origin().map(|it| hops_from(&trunks.neighbours, it));
        trunks
    }

    /// The switch of this host, or else that of the master subnet manager.
    fn origin(&self) -> Option<usize> {
        let topology = self.structure.topology();
        let master = || Some(self.fabric.masters().next()?.guid);
        let node = self.fabric.own_node.or_else(master)?;
        let node = self.plant.planes().switch_of(node);
        let peers = topology.links_of(node).map(|link| link.far.node.guid);
        let switch = [node]
            .into_iter()
            .chain(peers)
            .find(|&it| self.plant.is_switch(it))?;
        topology.node_index(switch)
    }

    /// `None` unless that port has a trunk that carries traffic.
    fn pair_at(&self, id: PortId) -> Option<[usize; 2]> {
        let topology = self.structure.topology();
        let ends = topology.link_at(self.plant.lead_of(id))?.ends();
        if !ends
            .iter()
            .all(|end| end.node.is_switch() && carries_traffic(end.port))
        {
            return None;
        }
        let [near, far] = ends.map(|end| topology.node_index(end.node.guid));
        Some([near.min(far)?, near.max(far)?])
    }

    pub fn is_working_trunk(&self, id: PortId) -> bool {
        self.pair_at(id).is_some()
    }

    /// Both ends of the cable that is linked in that port.
    fn linked_at(&self, id: PortId) -> Option<[PortId; 2]> {
        let link = self.structure.topology().link_at(self.plant.lead_of(id))?;
        let is_cable = !link.near.port.is_restored() && !link.far.node.is_sharp();
        is_cable.then(|| link.oriented().ends().map(|end| end.id()))
    }

    /// The other links that go down when the modules in those ports are pulled.
    fn cage_mates(&self, ports: &[PortId]) -> Vec<[PortId; 2]> {
        let own: Vec<_> = ports.iter().filter_map(|&id| self.linked_at(id)).collect();
        let mates = ports.iter().flat_map(|&id| self.served_with(id));
        let cables = mates.filter_map(|id| self.linked_at(id));
        cables.filter(|it| !own.contains(it)).unique().collect()
    }

    /// Where the model is not known, one serial in two ports tells the same.
    pub fn served_with(&self, id: PortId) -> Vec<PortId> {
        let Some(node) = self.plant.whole().node(id.guid) else {
            return Vec::new();
        };
        let at = |port| PortId { port, ..id };
        let serial_at = |id| self.fabric.measurements.module(id)?.serial.as_deref();
        let numbers = node.ports.iter().map(|port| at(port.number));
        let alike = numbers.filter(|&it| serial_at(id).is_some() && serial_at(it) == serial_at(id));
        let in_cage = node
            .panel()
            .into_iter()
            .flat_map(|it| it.cage_mates(id.port));
        in_cage
            .map(at)
            .chain(alike)
            .filter(|&it| it != id)
            .collect()
    }

    /// The hosts that lose a link, or its way to the fabric, if the cables in those ports are out.
    pub fn hosts_hit(&self, ports: &[PortId]) -> BTreeSet<String> {
        self.effect_of(ports).hosts
    }

    pub fn can_spare(&self, ports: &[PortId]) -> bool {
        self.effect_of(ports).hazard.is_none()
    }

    /// The cables in `ports` go out together. `pulled` are the ports whose modules are touched.
    pub fn take_out(&self, ports: &[PortId], pulled: &[PortId]) -> TakeOut {
        let effect = self.effect_of(ports);
        let mates = self.cage_mates(pulled);
        let with_mates = ports.iter().copied().chain(mates.iter().map(|it| it[0]));
        let with_mates: Vec<PortId> = with_mates.collect();
        let is_split = effect.hazard == Some(Hazard::SplitsFabric);
        let command = |verb| {
            let commands = ports.iter().map(|&id| self.command(id, verb, is_split));
            Some(commands.collect::<Option<Vec<_>>>()?.join(" && "))
        };
        TakeOut {
            safe: effect.hazard.is_none(),
            hazard: effect.hazard,
            switch: effect
                .capacity
                .map(|(guid, _)| self.end_at(PortId::whole_node(guid))),
            uplinks_left: effect.capacity.map(|(_, it)| it.left),
            uplinks_by_design: effect.capacity.map(|(_, it)| it.by_design),
            takes_down: effect
                .hosts
                .into_iter()
                .sorted_by(|a, b| compare_names(a, b))
                .collect(),
            safe_with_cage: (!mates.is_empty()).then(|| self.can_spare(&with_mates)),
            shares_cage: self.ends_of(&mates),
            disable: command("disable"),
            enable: command("enable"),
        }
    }

    fn ends_of(&self, cables: &[[PortId; 2]]) -> Vec<[End; 2]> {
        cables
            .iter()
            .map(|it| it.map(|id| self.end_at(id)))
            .collect()
    }

    fn end_at(&self, id: PortId) -> End {
        self.fabric.located(self.plant.end_at(id))
    }

    fn effect_of(&self, ports: &[PortId]) -> Effect {
        let cables = ports.iter().filter_map(|&id| self.linked_at(id)).unique();
        let cables: Vec<[PortId; 2]> = cables.collect();
        let own_hosts = cables
            .iter()
            .flatten()
            .filter_map(|id| self.plant.host_of(id.guid));
        let mut hosts: BTreeSet<String> = own_hosts.map(str::to_owned).collect();
        let mut hazards = Vec::from_iter((!hosts.is_empty()).then_some(Hazard::HostLink));

        let trunks = cables.iter().filter(|it| self.is_working_trunk(it[0]));
        let lost_uplinks = trunks
            .clone()
            .filter_map(|&it| Some((self.plant.lower_switch(it)?, it)))
            .into_group_map();
        let capacities = lost_uplinks.iter().map(|(&switch, lost)| {
            let mut capacity = self.fabric.capacity_of(switch);
            // Only an uplink that is seen to work can be relied on.
            let working = self.plant.uplinks_of(switch).load.working;
            capacity.left = working.saturating_sub(lost.len());
            (switch, capacity)
        });
        let capacity = capacities.min_by_key(|&(guid, it)| (!it.is_critical(), it.left, guid));

        let lost = trunks.filter_map(|it| self.pair_at(it[0])).counts();
        let parted = lost
            .into_iter()
            .filter(|(pair, lost)| self.counts[pair] <= *lost);
        let parted: Vec<[usize; 2]> = parted.map(|(pair, _)| pair).sorted().collect();
        let mut has_longer_ways = false;
        if !parted.is_empty() {
            let remaining = self.neighbours_without(&parted);
            for &pair in &parted {
                if let Some(cut_off) = self.cut_off(&remaining, pair) {
                    hazards.push(Hazard::SplitsFabric);
                    hosts.extend(cut_off);
                }
                has_longer_ways |= self.lengthens_a_way(&remaining, pair);
            }
        }
        hazards.extend(
            capacity
                .filter(|(_, it)| it.is_critical())
                .map(|_| Hazard::TooFewUplinks),
        );
        let of_lanes = lost_uplinks.iter();
        hazards.extend(
            of_lanes
                .filter_map(|(&it, lost)| self.hazard_of_lanes(it, lost))
                .min(),
        );
        hazards.extend(has_longer_ways.then_some(Hazard::NoCommonSpine));
        Effect {
            hazard: hazards.first().copied(),
            capacity,
            hosts,
        }
    }

    /// What a count of cables does not show: the others may be slow, or lack a plane.
    fn hazard_of_lanes(&self, switch: Guid, lost: &[[PortId; 2]]) -> Option<Hazard> {
        let links = self.structure.topology().links_of(switch);
        let cables = links.map(|link| link.ends().map(|end| end.id()));
        let uplinks = cables.filter(|&it| {
            self.plant.lower_switch(it) == Some(switch) && self.is_working_trunk(it[0])
        });
        let (taken, left): (Vec<PortId>, Vec<PortId>) = uplinks
            .map(|[near, _]| near)
            .partition(|near| lost.iter().flatten().any(|it| it == near));
        let lanes_of = |cable: &PortId| {
            let lanes = self.plant.lanes_at(*cable).into_iter();
            lanes.filter_map(|lane| self.fabric.topology.link_at(lane))
        };
        let chips_of = |cables: &[PortId]| -> BTreeSet<Guid> {
            let lanes = cables.iter().flat_map(lanes_of);
            lanes.map(|lane| lane.near.node.guid).collect()
        };
        if !left.is_empty() && !chips_of(&taken).is_subset(&chips_of(&left)) {
            return Some(Hazard::CutsOffPlane);
        }
        let rate_of = |cable: &PortId| -> u64 {
            lanes_of(cable)
                .filter_map(|lane| lane.near.port.data_rate_bps())
                .sum()
        };
        let fastest = taken.iter().chain(&left).map(rate_of).max()?;
        let by_design = fastest * self.fabric.capacity_of(switch).by_design as u64;
        let is_little_left = 2 * left.iter().map(rate_of).sum::<u64>() < by_design;
        // To take out one of the slow ones changes little.
        let takes_a_fast_one = taken.iter().any(|it| rate_of(it) == fastest);
        (is_little_left && takes_a_fast_one).then_some(Hazard::TooLittleBandwidth)
    }

    fn neighbours_without(&self, pairs: &[[usize; 2]]) -> Vec<Vec<usize>> {
        let mut neighbours = self.neighbours.clone();
        for &[first, second] in pairs {
            neighbours[first].retain(|&it| it != second);
            neighbours[second].retain(|&it| it != first);
        }
        neighbours
    }

    /// The hosts of the smaller part, if nothing joins those two switches any more.
    fn cut_off(&self, remaining: &[Vec<usize>], pair: [usize; 2]) -> Option<Vec<String>> {
        let from_first = hops_from(remaining, pair[0]);
        if from_first[pair[1]].is_some() {
            return None;
        }
        let graph = &self.structure.graph;
        let hosts_of = |hops: Vec<Option<u8>>| -> Vec<String> {
            let switches = graph.switches().filter(|&it| hops[it].is_some());
            let hosts = switches.flat_map(|it| self.plant.hosts_on(graph.nodes()[it].guid));
            hosts.map(str::to_owned).collect()
        };
        let parts = [from_first, hops_from(remaining, pair[1])].map(hosts_of);
        parts.into_iter().min_by_key(Vec::len)
    }

    /// Seen from the lower of the two switches, or from a leaf below that.
    fn lengthens_a_way(&self, remaining: &[Vec<usize>], pair: [usize; 2]) -> bool {
        let tiers = &self.structure.tiers;
        // A tree's routes never go sideways.
        if tiers[pair[0]] == tiers[pair[1]] {
            return false;
        }
        let lower = pair[usize::from(tiers[pair[1]] < tiers[pair[0]])];
        let mut near = [lower]
            .into_iter()
            .chain(self.neighbours[lower].iter().copied());
        let Some(leaf) = near.find(|&it| self.structure.is_tree && tiers[it] == LEAF_TIER) else {
            return false;
        };
        let [before, after] = [&self.neighbours[..], remaining].map(|it| hops_from(it, leaf));
        let mut leaves = self
            .structure
            .graph
            .switches()
            .filter(|&it| tiers[it] == LEAF_TIER);
        leaves.any(|it| after[it] > before[it])
    }

    /// It goes to the end that is nearer to whoever gives it, whose way there does not cross the cable.
    fn command(&self, id: PortId, verb: &str, is_split: bool) -> Option<String> {
        let ends = self.linked_at(id)?;
        let is_own_link = ends
            .iter()
            .any(|end| Some(end.guid) == self.fabric.own_node);
        // An XDR switch need not answer the SMPs that ibportstate sends.
        if is_own_link || self.plant.lanes_at(ends[0]).len() > 1 {
            return None;
        }
        let topology = self.structure.topology();
        let remoteness = |end: &PortId| {
            let index = topology.node_index(end.guid);
            let hops = index.and_then(|it| self.hops_from_origin.as_ref()?[it]);
            (
                hops.unwrap_or(u8::MAX),
                std::cmp::Reverse(index.map(|it| self.structure.tiers[it])),
            )
        };
        let on_switches = ends
            .into_iter()
            .filter(|end| self.plant.is_switch(end.guid));
        let end = on_switches.min_by_key(remoteness)?;
        let port = topology.find_port(end)?.port;
        // A GUID cannot pass to another switch, as a LID can, but only the subnet manager resolves it.
        let address = match port.lid.filter(|_| is_split) {
            Some(lid) => lid.to_string(),
            None => format!("-G {}", port.guid.unwrap_or(end.guid)),
        };
        let through = options_for(self.fabric.sources.first());
        Some(format!(
            "ibportstate {through}{address} {} {verb}",
            end.port
        ))
    }
}
