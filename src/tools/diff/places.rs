//! Where a node is cabled, which tells people where to look for it.

use crate::model::{End, Fabric, Node};

const PEERS_SHOWN: usize = 4;

/// A node and the ports that it is cabled to. For a switch, only those of other switches count.
pub(super) struct Place {
    node: End,
    peers: Vec<End>,
}

impl Place {
    pub fn of(node: &Node, fabric: &Fabric) -> Self {
        let peers = node
            .ports
            .iter()
            .filter_map(|port| fabric.topology.find_port(port.remote?))
            .filter(|peer| peer.node.is_switch() || !node.is_switch());
        Self {
            node: End::node(node),
            peers: peers.map(End::at).collect(),
        }
    }

    /// Such as `; it was on leaf2 port 2`, to end a summary. Empty for a node without such peers.
    pub fn clause(&self, verb: &str) -> String {
        if self.peers.is_empty() {
            return String::new();
        }
        let shown = self.peers.iter().take(PEERS_SHOWN);
        let mut peers: Vec<_> = shown.map(End::to_string).collect();
        if self.peers.len() > PEERS_SHOWN {
            peers.push(format!("{} more", self.peers.len() - PEERS_SHOWN));
        }
        format!("; it {verb} on {}", peers.join(", "))
    }

    /// The node, and then its peers.
    pub fn into_ends(self) -> Vec<End> {
        let mut ends = self.peers;
        ends.insert(0, self.node);
        ends
    }
}
