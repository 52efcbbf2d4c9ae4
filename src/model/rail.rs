//! Rails: in a GPU cluster, the same adapter of every host is cabled to the same leaf.

/// The leaves that serve the same adapter of their hosts, one in each unit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Rail {
    /// From 0, in the order of the adapters' names.
    pub number: usize,
    /// Indexes of the topology's nodes.
    pub leaves: Vec<usize>,
}

/// Leaves that serve the same hosts, and those hosts. NVIDIA calls it a scalable unit. Without
/// rails, each leaf is a unit of its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Unit {
    /// Indexes of the topology's nodes, in the order of their names.
    pub leaves: Vec<usize>,
    /// Indexes of the topology's hosts.
    pub hosts: Vec<usize>,
}
