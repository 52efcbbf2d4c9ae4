//! Which switches are leaves, and how far above them the others are.
//!
//! Distance from the nearest host would make a leaf of a spine with one host on it, and a core of a
//! leaf whose hosts are off. So the well-filled leaves are found first, and judge the rest.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Graph;

/// Each node's tier, with 0 for an end node, and whether the fabric is a tree. If not, every
/// switch is in tier 1.
pub(super) fn tiers(graph: &Graph, chassis_of: &[Option<usize>]) -> (Vec<u8>, bool) {
    let hosts = |switch: usize| graph.host_edges(switch).count();
    let mut switches: Vec<_> = graph.switches().collect();
    switches
        .sort_by_cached_key(|&switch| (Reverse(hosts(switch)), graph.switches_by[switch].len()));
    let all_hosts: usize = switches.iter().map(|&switch| hosts(switch)).sum();
    let mut seen = 0;
    let typical = switches.iter().map(|&switch| hosts(switch)).find(|count| {
        seen += count;
        2 * seen >= all_hosts
    });

    let mut is_leaf = vec![false; graph.nodes.len()];
    for &switch in &switches {
        let (count, neighbours) = (hosts(switch), &graph.switches_by[switch]);
        let leaves_by = |node: usize| {
            graph.switches_by[node]
                .iter()
                .copied()
                .filter(|&other| is_leaf[other])
        };
        let is_backplane = chassis_of[switch].is_some()
            && neighbours
                .iter()
                .all(|&other| chassis_of[other] == chassis_of[switch]);
        let has_twin_leaf = || {
            let mut shared = FxHashMap::<usize, usize>::default();
            let leaves = neighbours.iter().flat_map(|&other| leaves_by(other));
            leaves
                .filter(|&leaf| !is_backplane || chassis_of[leaf] == chassis_of[switch])
                .any(|leaf| {
                    let count = shared.entry(leaf).or_default();
                    *count += 1;
                    2 * *count > neighbours.len()
                })
        };
        is_leaf[switch] = match leaves_by(switch).count() {
            2.. => false,
            _ if count > 0 && Some(2 * count) >= typical => true,
            1 => count > 0 && neighbours.len() == 1,
            // A dead end that is far from all leaves is one whose hosts are off.
            _ if !is_backplane
                && matches!(neighbours[..], [only] if leaves_by(only).next().is_none()) =>
            {
                true
            }
            // A core is next to spines alone, and to those of several pods.
            _ => {
                has_twin_leaf()
                    || count > 0
                        && (neighbours.is_empty()
                            || neighbours
                                .iter()
                                .any(|&other| leaves_by(other).next().is_none()))
            }
        };
    }

    let distances = graph.distances(switches.iter().copied().filter(|&switch| is_leaf[switch]));
    let above_leaves = switches.iter().filter(|&&switch| !is_leaf[switch]);
    let strays: usize = above_leaves.clone().map(|&switch| hosts(switch)).sum();
    let is_tree = switches.len() < 3
        || all_hosts > 0 && above_leaves.count() > 0 && 10 * strays < 3 * all_hosts;
    let tier = |index: usize| match distances[index] {
        _ if !graph.nodes[index].is_switch() => 0,
        Some(distance) if is_tree => 1 + distance.min(62) as u8,
        _ => 1,
    };
    ((0..graph.nodes.len()).map(tier).collect(), is_tree)
}
