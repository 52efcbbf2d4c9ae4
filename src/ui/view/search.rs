//! Finding hosts and switches by a part of a name or GUID, or by a LID.

use serde::{Serialize, Serializer};

use super::{details::describe_node, sweep::Sweep};
use crate::model::{End, Guid, Lid, Node, Port, PortRef};

const MAX_HITS: usize = 12;
/// A shorter term would be in many GUIDs by chance.
const SHORTEST_GUID_PART: usize = 6;

/// What the user typed into the search box or the filter.
pub(super) struct SearchTerm {
    /// Trimmed, and in lower case.
    text: String,
    /// The same, if it is a LID.
    lid: Option<Lid>,
}

impl SearchTerm {
    pub fn new(typed: &str) -> Self {
        let text = typed.trim().to_lowercase();
        let lid = text.parse().ok().and_then(Lid::new);
        Self { text, lid }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn matches(&self, end: PortRef) -> bool {
        self.is_in_name(&end.node.name)
            || self.is_in_guid(end.node.guid)
            || end.port.guid.is_some_and(|guid| self.is_in_guid(guid))
            || self.is_lid_of(end.port)
    }

    pub fn is_in_name(&self, name: &str) -> bool {
        name.to_lowercase().contains(&self.text)
    }

    fn begins_name(&self, name: &str) -> bool {
        name.to_lowercase().starts_with(&self.text)
    }

    fn is_in_guid(&self, guid: Guid) -> bool {
        if self.text.len() < SHORTEST_GUID_PART {
            return false;
        }
        let digits = self.text.trim_start_matches("0x");
        guid.to_string().contains(digits)
    }

    fn is_lid_of(&self, port: &Port) -> bool {
        self.lid.is_some_and(|lid| port.owns_lid(lid))
    }
}

/// One result. In JSON it is the pair `[target, facts]`.
pub(super) struct Hit {
    /// Where it leads: a host to its link, and a switch to itself.
    target: End,
    facts: String,
}

impl Serialize for Hit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.target, &self.facts).serialize(serializer)
    }
}

/// The best matches among the nodes on the map, lost ones included.
pub(super) fn hits(sweep: &Sweep, typed: &str) -> Vec<Hit> {
    let term = SearchTerm::new(typed);
    if term.is_empty() {
        return Vec::new();
    }
    let nodes = sweep.wiring.drawn.nodes();
    let mut matches: Vec<PortRef> = nodes
        .iter()
        .flat_map(addressed_ports)
        .filter(|&end| term.matches(end))
        .collect();
    // An exact LID first, then the names that begin with the term, then the shortest.
    matches.sort_by_cached_key(|end| {
        let name = &end.node.name;
        (
            !term.is_lid_of(end.port),
            !term.begins_name(name),
            name.len(),
            name,
        )
    });
    matches.truncate(MAX_HITS);
    matches.into_iter().map(|end| hit(sweep, end)).collect()
}

/// The ports that have an address of their own. A switch's share one, so its first stands for all.
fn addressed_ports(node: &Node) -> impl Iterator<Item = PortRef<'_>> {
    let count = if node.is_switch() {
        1
    } else {
        node.ports.len()
    };
    node.port_refs().take(count)
}

fn hit(sweep: &Sweep, end: PortRef) -> Hit {
    let target = if end.node.is_switch() {
        End::node(end.node)
    } else {
        End::at(end)
    };
    Hit {
        target,
        facts: describe_node(&sweep.fabric, end.node, Some(end.port)),
    }
}
