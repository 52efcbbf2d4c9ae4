//! The nodes of one subnet and the links between them.

use std::collections::BTreeMap;

use super::{Guid, Link, Node, Port, PortId};

/// The nodes of one subnet and the links between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Topology {
    nodes: Vec<Node>,
    /// For each node, the index of its first port among all the topology's ports.
    first_ports: Vec<usize>,
    /// The peers that a partial snapshot names but does not hold.
    pub(crate) outside_names: BTreeMap<Guid, String>,
}

impl Topology {
    pub(crate) fn new(mut nodes: Vec<Node>) -> Self {
        nodes.sort_unstable_by_key(|node| node.guid);
        let mut first_ports = Vec::with_capacity(nodes.len());
        let mut count = 0;
        for node in &mut nodes {
            node.ports.sort_unstable_by_key(|port| port.number);
            first_ports.push(count);
            count += node.ports.len();
        }
        Self {
            nodes,
            first_ports,
            outside_names: BTreeMap::new(),
        }
    }

    /// Every node, by GUID.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The node with that node GUID.
    pub fn node(&self, guid: Guid) -> Option<&Node> {
        self.node_index(guid).map(|index| &self.nodes[index])
    }

    /// That port, with its node.
    pub fn port(&self, id: PortId) -> Option<(&Node, &Port)> {
        let node = self.node(id.guid)?;
        Some((node, node.port(id.port)?))
    }

    pub(crate) fn node_index(&self, guid: Guid) -> Option<usize> {
        self.nodes
            .binary_search_by_key(&guid, |node| node.guid)
            .ok()
    }

    /// Every port, in the order that `port_index` counts in.
    pub(crate) fn ports(&self) -> impl Iterator<Item = (&Node, &Port)> + Clone {
        self.nodes
            .iter()
            .flat_map(|node| node.ports.iter().map(move |port| (node, port)))
    }

    pub(crate) fn port_count(&self) -> usize {
        self.first_ports
            .last()
            .zip(self.nodes.last())
            .map_or(0, |(first, node)| first + node.ports.len())
    }

    pub(crate) fn port_index(&self, id: PortId) -> Option<usize> {
        let index = self.node_index(id.guid)?;
        Some(self.first_ports[index] + self.nodes[index].port_position(id.port)?)
    }

    /// Every link once, as its two ends. A switch comes before an end node.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link<'_>> {
        self.ports().filter_map(|(node, port)| {
            let (peer, peer_port) = self.port(port.remote?)?;
            let rank = |node: &Node, port: &Port| (!node.is_switch(), node.port_id(port));
            // Only a file that contradicts itself has a link that its far end does not claim.
            let is_one_sided = peer_port.remote != Some(node.port_id(port));
            (is_one_sided || rank(node, port) < rank(peer, peer_port))
                .then_some([(node, port), (peer, peer_port)])
        })
    }

    /// That port, and then its peer.
    pub(crate) fn link(&self, id: PortId) -> Option<Link<'_>> {
        let near = self.port(id)?;
        Some([near, self.port(near.1.remote?)?])
    }

    pub(crate) fn known_name_of(&self, guid: Guid) -> Option<&str> {
        self.node(guid)
            .map(|node| &node.name)
            .or_else(|| self.outside_names.get(&guid))
            .map(String::as_str)
    }

    /// A node's name, or else its GUID.
    pub(crate) fn name_of(&self, guid: Guid) -> String {
        self.known_name_of(guid)
            .map_or_else(|| guid.to_string(), str::to_owned)
    }

    pub(crate) fn has_port_guid(&self, guid: Guid) -> bool {
        self.ports().any(|(_, port)| port.guid == Some(guid))
    }

    pub(crate) fn shares_a_switch_with(&self, other: &Self) -> bool {
        self.nodes
            .iter()
            .any(|node| node.is_switch() && other.node(node.guid).is_some())
    }

    pub(crate) fn port_mut(&mut self, id: PortId) -> Option<&mut Port> {
        let node = self
            .node_index(id.guid)
            .map(|index| &mut self.nodes[index])?;
        node.port_position(id.port)
            .map(|position| &mut node.ports[position])
    }

    /// For changes that keep each node's GUID and ports.
    pub(crate) fn nodes_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }
}
