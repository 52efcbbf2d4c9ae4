//! What a question is about: some hosts or switches, with their cables and the trunks between them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::model::{
    Alterations, Census, CheckKind, Coverage, During, Exposure, Fabric, Finding, Guid, Host,
    Impact, Period, PortId, Severity,
    plant::{Cable, Chosen, Passage, Plant, Terminals},
};

pub(crate) struct Scope<'a> {
    plant: &'a Plant,
    /// The hosts that are in it whole.
    hosts: FxHashSet<&'a str>,
    /// Of what else is in it, such as a switch or one adapter: both ends of the cables.
    ports: FxHashSet<PortId>,
    /// Those of them that were named.
    parts: Vec<PortId>,
    /// The nodes at those ports.
    nodes: FxHashSet<Guid>,
    /// In hindsight, for the named ports that have had several peers: each of those.
    neighbours: Vec<During<PortId>>,
    /// The switches that were named as a whole.
    switches: FxHashSet<Guid>,
    /// The hosts of which anything was named.
    named_hosts: FxHashSet<&'a str>,
    /// Those of its hosts, and of all else in it.
    cables: Vec<Cable>,
    /// Where its traffic enters the switches. It has none unless there are two to exchange it.
    terminals: Terminals,
}

impl<'a> Scope<'a> {
    pub fn of_hosts(plant: &'a Plant, hosts: impl IntoIterator<Item = &'a Host>) -> Self {
        let hosts: Vec<&Host> = hosts.into_iter().collect();
        let mut cables: Vec<Cable> = hosts
            .iter()
            .flat_map(|it| plant.cables_of_host(it))
            .collect();
        cables.shrink_to_fit();
        let leaves = cables.iter().map(|cable| cable.ends[1].guid);
        let names: FxHashSet<&str> = hosts.iter().map(|host| host.name.as_str()).collect();
        Self {
            plant,
            terminals: terminals_of(plant, names.len(), leaves),
            named_hosts: names.clone(),
            hosts: names,
            ports: FxHashSet::default(),
            parts: Vec::new(),
            neighbours: Vec::new(),
            nodes: FxHashSet::default(),
            switches: FxHashSet::default(),
            cables,
        }
    }

    pub fn of_chosen(plant: &'a Plant, chosen: &Chosen) -> Self {
        let whole_nodes: FxHashSet<Guid> = chosen.whole_nodes.iter().copied().collect();
        let hosts: FxHashSet<&str> = plant.whole_hosts_among(&whole_nodes).collect();
        let is_of_whole_host =
            |guid: Guid| plant.host_of(guid).is_some_and(|it| hosts.contains(it));

        let mut cables = Vec::new();
        let mut ports = FxHashSet::default();
        let mut parts = Vec::new();
        let mut leaves = Vec::new();
        for &id in &chosen.ports {
            let cable = plant.cable_at(id);
            if !is_of_whole_host(id.guid) {
                parts.push(id);
                ports.insert(id);
                ports.extend(cable.iter().flat_map(|cable| cable.ends));
            }
            let is_hosts = cable.is_some() && !plant.is_switch(id.guid);
            leaves.extend(plant.peer_of(id).filter(|_| is_hosts).map(|peer| peer.guid));
            cables.extend(cable);
        }
        let nodes = chosen.nodes();
        let named_hosts: FxHashSet<_> = nodes.iter().filter_map(|&it| plant.host_of(it)).collect();
        let named_switches = nodes.iter().copied().filter(|&guid| plant.is_switch(guid));
        let named = named_hosts.len() + named_switches.clone().count();
        Self {
            plant,
            terminals: terminals_of(plant, named, named_switches.chain(leaves)),
            nodes: ports.iter().map(|id| id.guid).collect(),
            switches: whole_nodes
                .into_iter()
                .filter(|&it| plant.is_switch(it))
                .collect(),
            hosts,
            ports,
            parts,
            neighbours: Vec::new(),
            named_hosts,
            cables,
        }
    }

    /// For hosts that only a plan has, and so have no cables.
    pub fn with_hosts(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.hosts.extend(names);
        self
    }

    /// For a part of a job, whose traffic also goes to those hosts of its other parts.
    pub fn with_partners(self, partners: &[&Host]) -> Self {
        let cables = partners.iter().flat_map(|it| self.plant.cables_of_host(it));
        let leaves = cables.map(|cable| cable.ends[1].guid);
        Self {
            terminals: terminals_of(self.plant, partners.len(), leaves),
            ..self
        }
    }

    /// For a question about the past, when a port may have been cabled to another than now.
    pub fn in_hindsight(mut self, alterations: &Alterations) -> Self {
        self.ports.clear();
        for &id in &self.parts {
            self.ports.insert(id);
            match alterations.peers_of(id) {
                Some(peers) => self.neighbours.extend_from_slice(peers),
                None => self.ports.extend(self.plant.peer_of(id)),
            }
        }
        self.nodes = self.ports.iter().map(|id| id.guid).collect();
        self
    }

    /// Whether that is at a node which was then cabled to a port that has had several peers. A
    /// fault of the cable itself has that port in its impact.
    pub fn is_at_neighbour(&self, impact: &Impact, period: Period) -> bool {
        self.neighbours.iter().any(|peer| {
            let was_cabled = peer.period.since < period.until && period.since <= peer.period.until;
            was_cabled && impact.nodes.contains(&peer.value.guid)
        })
    }

    pub fn plant(&self) -> &'a Plant {
        self.plant
    }

    pub fn cables(&self) -> &[Cable] {
        &self.cables
    }

    /// How that touches it, if at all.
    pub fn exposure(&self, impact: &Impact) -> Option<Exposure> {
        let has_host = |host: &String| self.hosts.contains(host.as_str());
        let has_switch = |passage: &Passage| {
            let mut switches = passage.switches().iter();
            switches.any(|guid| self.switches.contains(guid))
        };
        let may_pass = |passage: &Passage| self.plant.paths().may_pass(&self.terminals, *passage);
        let has_parts = !self.ports.is_empty();
        if impact.sources.iter().any(has_host) {
            Some(Exposure::Source)
        } else if impact.hosts.iter().any(has_host)
            || (has_parts && impact.ports.iter().any(|id| self.ports.contains(id)))
            || (has_parts && impact.nodes.iter().any(|guid| self.nodes.contains(guid)))
            || (has_parts && impact.passages.iter().any(has_switch))
        {
            Some(Exposure::Own)
        } else if self.terminals.is_empty() {
            None
        } else if impact.held_up.iter().any(may_pass) {
            Some(Exposure::HeldUp)
        } else {
            impact
                .passages
                .iter()
                .any(may_pass)
                .then_some(Exposure::MayCross)
        }
    }

    /// The severity that a finding has for it, if that touches it.
    pub fn severity_of(&self, finding: &Finding) -> Option<Severity> {
        let impact = &finding.impact;
        if impact.is_everywhere {
            return Some(finding.severity);
        }
        self.exposure(impact)?;
        let is_named = |host: &String| self.named_hosts.contains(host.as_str());
        Some(if impact.hosts.iter().any(is_named) {
            severity_for_own_host(finding)
        } else {
            finding.severity
        })
    }

    /// Both ends of its own cables.
    pub fn own_ports(&self) -> FxHashSet<PortId> {
        self.cables.iter().flat_map(|cable| cable.ends).collect()
    }

    /// Those, and both ends of each trunk that its traffic may cross.
    pub fn all_ports(&self) -> FxHashSet<PortId> {
        let mut ports = self.own_ports();
        if !self.terminals.is_empty() {
            for cable in self.plant.cables() {
                let [near, far] = cable.ends.map(|end| end.guid);
                if self
                    .plant
                    .paths()
                    .may_pass(&self.terminals, Passage::trunk(near, far))
                {
                    ports.extend(cable.ends);
                }
            }
        }
        ports
    }

    /// Why it cannot be called fine, whatever was found: a shard reads only its part of a fabric.
    pub fn why_unknown(&self, fabric: &Fabric) -> Option<String> {
        let read = fabric.chosen.as_ref()?;
        self.why_unknown_to_shard(|end| read.contains(end))
    }

    pub(super) fn why_unknown_to_shard(&self, is_read: impl Fn(&PortId) -> bool) -> Option<String> {
        let is_elsewhere = |cable: &&Cable| !cable.ends.iter().any(&is_read);
        let end = self
            .plant
            .end_at(self.cables.iter().find(is_elsewhere)?.ends[0]);
        Some(format!(
            "{end} is not among the ports that are read here; ask its sampler"
        ))
    }
}

fn terminals_of(plant: &Plant, named: usize, switches: impl Iterator<Item = Guid>) -> Terminals {
    if named < 2 {
        return Terminals::default();
    }
    plant.paths().terminals(switches)
}

/// A host that restarts is no fault of the fabric, but it cannot be cleared either.
pub(super) fn severity_for_own_host(finding: &Finding) -> Severity {
    match finding.check {
        CheckKind::LinkLost | CheckKind::LinkBounced => finding.severity.max(Severity::Warning),
        _ => finding.severity,
    }
}

/// How much of those ports was read.
pub(super) fn coverage_at(fabric: &Fabric, census: &Census, ports: &FxHashSet<PortId>) -> Coverage {
    let mut coverage = Coverage::default();
    // In this order the nodes and the readings lie in memory.
    for id in ports.iter().copied().sorted_unstable() {
        coverage += census.count(fabric, id);
    }
    if !census.gaps.is_empty() {
        let nodes = ports.iter().map(|id| PortId::whole_node(id.guid)).unique();
        let places = ports.iter().copied().chain(nodes);
        coverage.gaps = places
            .filter(|it| census.gaps.binary_search(it).is_ok())
            .count();
    }
    coverage
}
