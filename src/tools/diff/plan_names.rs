//! Which of a fabric's nodes each name in a cabling plan means.
//!
//! A host name stands for any of that host's adapters, so ends are matched to adapters greedily, in
//! two passes. First each end takes the adapter that is cabled as the plan says. Then each of the
//! other ends takes the first adapter whose port of that number is still free.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    input::parse::{PlannedEnd, PlannedLink, Problem},
    model::{Guid, Node, PortId, Topology, adapter_name, short_name_in, without_domain},
};

/// Every node under each name that it goes by, in lower case.
pub(super) struct Directory<'a> {
    topology: &'a Topology,
    nodes_by_name: FxHashMap<String, Vec<&'a Node>>,
    /// The hosts' names without their numbers.
    host_stems: FxHashSet<String>,
}

/// A plan does not say what its nodes are, and an adapter has no more ports than this.
const MAX_PORTS_OF_ADAPTER: usize = 2;

fn stem_of(host: &str) -> String {
    let short = without_domain(host).to_lowercase();
    short.replace(|c: char| c.is_ascii_digit(), "")
}

impl<'a> Directory<'a> {
    pub fn new(topology: &'a Topology) -> Self {
        let mut directory = Self {
            topology,
            nodes_by_name: FxHashMap::default(),
            host_stems: FxHashSet::default(),
        };
        for node in topology.nodes() {
            directory.add_node(node);
        }
        directory
    }

    fn add_node(&mut self, node: &'a Node) {
        self.add_name(node, &node.name);
        self.add_name(node, &node.guid.to_string());
        if let Some(description) = &node.description {
            self.add_name(node, description);
        }
        if let Some(switch_name) = node.switch_name() {
            self.add_name(node, switch_name);
            self.add_name(node, &short_name_in(&node.name));
        }
        if let Some(host_name) = node.host_name() {
            self.add_name(node, host_name);
            self.host_stems.insert(stem_of(host_name));
            if let Some((without_domain, _)) = host_name.split_once('.') {
                self.add_name(node, without_domain);
                let adapter = adapter_name(&node.name);
                self.add_name(node, &format!("{without_domain} {adapter}"));
            }
        }
        if !node.is_switch() {
            for port_guid in node.ports.iter().filter_map(|port| port.guid) {
                self.add_name(node, &port_guid.to_string());
            }
        }
    }

    fn add_name(&mut self, node: &'a Node, name: &str) {
        let nodes = self
            .nodes_by_name
            .entry(name.trim().to_lowercase())
            .or_default();
        // Several of a node's names may be the same.
        if nodes.last().is_none_or(|last| last.guid != node.guid) {
            nodes.push(node);
        }
    }

    fn with_name(&self, name: &str) -> &[&'a Node] {
        self.nodes_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Drops the domain. If the host names its adapters in another way than the plan does, as
    /// `HCA-1` for `mlx5_0`, the two cannot be matched, and any of its adapters will do.
    fn with_looser_name(&self, name: &str) -> &[&'a Node] {
        let host = without_domain(name.split(' ').next().unwrap_or(name));
        let adapter = adapter_name(name);
        let exact = self.with_name(format!("{host} {adapter}").trim_end());
        if !exact.is_empty() || adapter.is_empty() {
            return exact;
        }
        let style = |name: &str| {
            name.to_lowercase()
                .replace(|c: char| !c.is_alphabetic(), "")
        };
        let has_same_style = |node: &&Node| style(adapter_name(&node.name)) == style(adapter);
        let adapters = self.with_name(host);
        if adapters
            .iter()
            .any(|node| !node.is_host() || has_same_style(node))
        {
            &[]
        } else {
            adapters
        }
    }

    /// For a node that the plan has and the fabric lacks. A host whose ports are numbered through
    /// has many too, and only its name tells it from a spine.
    pub fn seems_to_be_switch(&self, name: &str, ports: usize) -> bool {
        ports > MAX_PORTS_OF_ADAPTER && !self.host_stems.contains(&stem_of(name))
    }

    /// The same link, with the ports' numbers that its nodes on this fabric give to what is written.
    pub fn as_on_fabric(&self, link: &PlannedLink) -> PlannedLink {
        let end_of = |end: &PlannedEnd| {
            let panel = self.candidates(end).first().and_then(|node| node.panel());
            let labelled = panel.zip(end.label.as_deref());
            match labelled.and_then(|(panel, label)| panel.port_labelled(label)) {
                Some(port) => PlannedEnd {
                    port,
                    ..end.clone()
                },
                None => self.with_adapter_for_number(end),
            }
        };
        PlannedLink {
            ends: link.ends.each_ref().map(end_of),
            ..link.clone()
        }
    }

    /// A sheet may number a host's ports through, 1 to 8, where the fabric has eight adapters that
    /// each have a port 1. Only a name such as `HCA-3` says which of them is the third.
    fn with_adapter_for_number(&self, end: &PlannedEnd) -> PlannedEnd {
        let candidates = self.candidates(end);
        let lacks_port = |node: &&Node| node.is_host() && node.port(end.port).is_none();
        if candidates.len() < 2 || !candidates.iter().all(lacks_port) {
            return end.clone();
        }
        let numbered = PlannedEnd {
            name: format!("{} HCA-{}", end.name, end.port),
            port: 1,
            ..end.clone()
        };
        match self.candidates(&numbered) {
            [_] => numbered,
            _ => PlannedEnd {
                port: 1,
                ..end.clone()
            },
        }
    }

    fn with_guid(&self, guid: Option<Guid>) -> &[&'a Node] {
        match guid {
            Some(guid) => self.with_name(&guid.to_string()),
            None => &[],
        }
    }

    /// The nodes that one end of a planned link could mean.
    pub fn candidates(&self, end: &PlannedEnd) -> &[&'a Node] {
        let mut by_name = self.with_name(&end.name.to_lowercase());
        if by_name.is_empty() && end.name.starts_with("0x") {
            // A GUID may be written without its leading zeros.
            by_name = self.with_guid(Guid::from_hex(&end.name));
        }
        if by_name.is_empty() {
            by_name = self.with_looser_name(&end.name.to_lowercase());
        }
        let by_guid = self.with_guid(end.guid);
        let Some(guid_owner) = by_guid.first() else {
            return by_name;
        };
        // A GUID column only tells apart nodes of one name, or finds one that was renamed.
        if by_name.is_empty() || by_name.iter().any(|node| node.guid == guid_owner.guid) {
            by_guid
        } else {
            by_name
        }
    }

    /// For each link of the plan, the nodes that its two ends mean, where the fabric has them.
    pub fn resolve(&self, plan: &[PlannedLink]) -> Result<Vec<[Option<&'a Node>; 2]>, Problem> {
        for link in plan {
            self.check_unambiguous(link)?;
        }
        let mut resolved = Vec::new();
        let mut taken_ports = FxHashSet::default();
        for link in plan {
            let [near, far] = &link.ends;
            let nodes = [
                self.cabled_as_planned(near, far),
                self.cabled_as_planned(far, near),
            ];
            for (node, end) in nodes.iter().zip(&link.ends) {
                if let Some(node) = node {
                    taken_ports.insert(port_on(node, end));
                }
            }
            resolved.push(nodes);
        }
        for (nodes, link) in resolved.iter_mut().zip(plan) {
            for (node, end) in nodes.iter_mut().zip(&link.ends) {
                if node.is_none() {
                    *node = self.take_free_candidate(end, &mut taken_ports);
                }
            }
            for (absent, other) in [(0, 1), (1, 0)] {
                if nodes[absent].is_none() {
                    let in_its_place = |node| self.nameless_at(port_on(node, &link.ends[other]));
                    let stand_in = nodes[other].and_then(in_its_place);
                    nodes[absent] =
                        stand_in.filter(|it| taken_ports.insert(port_on(it, &link.ends[absent])));
                }
            }
        }
        Ok(resolved)
    }

    /// An adapter that has not been given its name yet may well be the one that belongs there.
    fn nameless_at(&self, id: PortId) -> Option<&'a Node> {
        let peer = self.topology.link_at(id)?.far.node;
        (peer.is_host() && peer.host_name().is_none()).then_some(peer)
    }

    /// Only the adapters of named hosts may share a name.
    fn check_unambiguous(&self, link: &PlannedLink) -> Result<(), Problem> {
        for end in &link.ends {
            let candidates = self.candidates(end);
            if candidates.len() > 1 && candidates.iter().any(|node| node.host_name().is_none()) {
                let message = format!(
                    "\"{}\" could be any of {} nodes; give its full name or its GUID",
                    end.name,
                    candidates.len()
                );
                return Err(Problem::new(link.line, message));
            }
        }
        Ok(())
    }

    /// The candidate for `end` whose port really leads to `other_end`.
    fn cabled_as_planned(&self, end: &PlannedEnd, other_end: &PlannedEnd) -> Option<&'a Node> {
        let is_other_end = |id: PortId| {
            let mut peers = self.candidates(other_end).iter();
            peers.any(|peer| port_on(peer, other_end) == id)
        };
        self.candidates(end).iter().copied().find(|node| {
            let remote = node.port(end.port).and_then(|port| port.remote);
            remote.is_some_and(is_other_end)
        })
    }

    /// The node for an end that is not cabled as planned.
    fn take_free_candidate(
        &self,
        end: &PlannedEnd,
        taken_ports: &mut FxHashSet<PortId>,
    ) -> Option<&'a Node> {
        let candidates = self.candidates(end);
        // A switch's name, or an adapter's full name, can mean no other node.
        if let [only] = *candidates
            && (only.is_switch() || only.name.trim().eq_ignore_ascii_case(&end.name))
        {
            return Some(only);
        }
        let mut adapters = candidates.iter().copied();
        let free = adapters.find(|node| !taken_ports.contains(&port_on(node, end)))?;
        taken_ports.insert(port_on(free, end));
        Some(free)
    }
}

/// The port that `end` would mean on that node.
fn port_on(node: &Node, end: &PlannedEnd) -> PortId {
    PortId {
        guid: node.guid,
        port: end.port,
    }
}
