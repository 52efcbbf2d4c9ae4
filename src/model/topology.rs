//! The nodes of one subnet and the links between them.

use std::collections::BTreeMap;

use super::{End, Guid, LinkRef, Node, Port, PortId, PortRef};

/// The nodes of one subnet and the links between them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Topology {
    nodes: Vec<Node>,
    /// The nodes' GUIDs, in the same order. A search through these alone stays in the processor's cache.
    guids: Vec<Guid>,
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
            guids: nodes.iter().map(|node| node.guid).collect(),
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

    /// The same as `port`, with named fields.
    pub(crate) fn find_port(&self, id: PortId) -> Option<PortRef<'_>> {
        let (node, port) = self.port(id)?;
        Some(PortRef { node, port })
    }

    /// Where that node is in `nodes`.
    pub(crate) fn node_index(&self, guid: Guid) -> Option<usize> {
        self.guids.binary_search(&guid).ok()
    }

    /// Every port, in the order that `port_index` counts in.
    pub(crate) fn all_ports(&self) -> impl Iterator<Item = PortRef<'_>> + Clone {
        self.nodes.iter().flat_map(Node::port_refs)
    }

    pub(crate) fn port_count(&self) -> usize {
        match (self.first_ports.last(), self.nodes.last()) {
            (Some(first_port), Some(node)) => first_port + node.ports.len(),
            _ => 0,
        }
    }

    /// That port's place among all ports. Values for every port are kept in vectors in this order.
    pub(crate) fn port_index(&self, id: PortId) -> Option<usize> {
        let index = self.node_index(id.guid)?;
        Some(self.first_ports[index] + self.nodes[index].port_position(id.port)?)
    }

    /// Every link once. Its near end is a switch, if either is.
    pub(crate) fn all_links(&self) -> impl Iterator<Item = LinkRef<'_>> {
        let rank = |end: PortRef| (!end.node.is_switch(), end.id());
        self.all_ports().filter_map(move |near| {
            let far = self.find_port(near.port.remote?)?;
            // Only a file that contradicts itself has a link that its far end does not claim.
            let is_one_sided = far.port.remote != Some(near.id());
            (is_one_sided || rank(near) < rank(far)).then_some(LinkRef { near, far })
        })
    }

    /// The link whose near end is that port.
    pub(crate) fn link_at(&self, id: PortId) -> Option<LinkRef<'_>> {
        let near = self.find_port(id)?;
        let far = self.find_port(near.port.remote?)?;
        Some(LinkRef { near, far })
    }

    /// The links of that node, each with its near end there.
    pub(crate) fn links_of(&self, guid: Guid) -> impl Iterator<Item = LinkRef<'_>> {
        let ends = self.node(guid).into_iter().flat_map(Node::port_refs);
        ends.filter_map(|near| {
            let far = self.find_port(near.port.remote?)?;
            Some(LinkRef { near, far })
        })
    }

    /// The name of a node in the topology, or of a peer outside a partial one.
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

    /// A port, even one that it does not list. Port 0 stands for the whole node.
    pub(crate) fn end_at(&self, id: PortId) -> End {
        let panel = self.node(id.guid).and_then(Node::panel);
        End::named(Some(id.guid), self.name_of(id.guid)).on_port(id.port, panel)
    }

    pub(crate) fn has_port_guid(&self, guid: Guid) -> bool {
        self.all_ports().any(|end| end.port.guid == Some(guid))
    }

    pub(crate) fn shares_a_switch_with(&self, other: &Self) -> bool {
        self.nodes
            .iter()
            .any(|node| node.is_switch() && other.node(node.guid).is_some())
    }

    pub(crate) fn into_nodes(self) -> Vec<Node> {
        self.nodes
    }

    /// For changes that keep each node's GUID and ports.
    pub(crate) fn nodes_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }
}
