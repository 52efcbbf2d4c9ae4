//! The order in which tables list nodes.

use std::cmp::Ordering;

use crate::{
    model::{Fabric, Node, PortReading, compare_names},
    output::format::by_node,
};

/// The ports of each node. Switches come first, and names are in natural order: `leaf2`, `leaf10`.
pub(super) fn nodes_by_name(fabric: &Fabric) -> Vec<Vec<PortReading<'_>>> {
    let mut nodes: Vec<_> = by_node(fabric).collect();
    nodes.sort_by(|a, b| compare(a[0].node, b[0].node));
    nodes
}

fn compare(a: &Node, b: &Node) -> Ordering {
    let switches_first = b.is_switch().cmp(&a.is_switch());
    switches_first.then_with(|| compare_names(&a.name, &b.name))
}
