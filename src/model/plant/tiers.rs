//! Which switches are leaves, and how far above them the others are.
//!
//! Distance from the nearest host would make a leaf of a spine with one host on it, and a core of a
//! leaf whose hosts are off. So the leaves are found by a greedy classification: the switches are
//! taken from the most hosts to the fewest, and each is judged by the leaves found before it. A
//! breadth-first search from all leaves then gives the other switches their tiers.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Graph;

pub(super) const END_NODE_TIER: u8 = 0;
pub(crate) const LEAF_TIER: u8 = 1;
pub(super) const SPINE_TIER: u8 = 2;

/// A directed route, and so a fabric that can be discovered, has at most 63 hops.
const MAX_HOPS_ABOVE_LEAVES: u32 = 62;

/// With this share of its hosts on switches other than leaves, a fabric is no tree.
const STRAY_HOSTS_PERCENT_LIMIT: usize = 30;

pub(super) struct Tiers {
    /// For each node: 0 for an end node, 1 for a leaf, and so on up.
    pub of_node: Vec<u8>,
    /// If the fabric is no tree, every switch is in tier 1.
    pub is_tree: bool,
}

/// `chassis_of` has each node's chassis, if it is in one.
pub(super) fn find_tiers(graph: &Graph, chassis_of: &[Option<usize>]) -> Tiers {
    let is_leaf = find_leaves(graph, chassis_of);
    let is_tree = is_tree(graph, &is_leaf);
    let distances = graph.distances(graph.switches().filter(|&switch| is_leaf[switch]));

    let mut of_node = vec![END_NODE_TIER; graph.nodes().len()];
    for switch in graph.switches() {
        of_node[switch] = match distances[switch] {
            Some(hops) if is_tree => LEAF_TIER + hops.min(MAX_HOPS_ABOVE_LEAVES) as u8,
            _ => LEAF_TIER,
        };
    }
    for switch in graph.switches() {
        if let Some(twin) = twin_below(graph, chassis_of, &of_node, switch) {
            of_node[switch] = of_node[twin];
        }
    }
    Tiers { of_node, is_tree }
}

/// A line card or a spine with nothing cabled below it seems to stand above the cores. It belongs
/// with any switch in the same enclosure that is cabled to most of the same cores.
fn twin_below(
    graph: &Graph,
    chassis_of: &[Option<usize>],
    tiers: &[u8],
    switch: usize,
) -> Option<usize> {
    if tiers[switch] <= SPINE_TIER + 1 {
        return None;
    }
    let neighbours = &graph.adjacent_switches[switch];
    let beyond = neighbours
        .iter()
        .flat_map(|&it| &graph.adjacent_switches[it]);
    let is_candidate =
        |&&it: &&usize| tiers[it] + 2 == tiers[switch] && chassis_of[it] == chassis_of[switch];
    let shared = beyond.filter(is_candidate).counts();
    let twins = shared
        .into_iter()
        .filter(|&(_, shared)| 2 * shared > neighbours.len());
    twins.map(|(&twin, _)| twin).min()
}

fn host_count(graph: &Graph, switch: usize) -> usize {
    graph.host_edges(switch).count()
}

/// For each node, whether it is a leaf switch.
fn find_leaves(graph: &Graph, chassis_of: &[Option<usize>]) -> Vec<bool> {
    let mut fullest_first: Vec<_> = graph.switches().collect();
    fullest_first.sort_by_cached_key(|&switch| {
        let neighbour_count = graph.adjacent_switches[switch].len();
        (Reverse(host_count(graph, switch)), neighbour_count)
    });
    let mut search = LeafSearch {
        graph,
        chassis_of,
        typical_hosts: typical_host_count(graph, &fullest_first),
        is_leaf: vec![false; graph.nodes().len()],
    };
    for switch in fullest_first {
        search.is_leaf[switch] = search.looks_like_leaf(switch);
    }
    search.is_leaf
}

/// The weighted median: half of all hosts are on switches with at least this many.
fn typical_host_count(graph: &Graph, fullest_first: &[usize]) -> usize {
    let counts = fullest_first
        .iter()
        .map(|&switch| host_count(graph, switch));
    let all_hosts: usize = counts.clone().sum();
    let mut hosts_so_far = 0;
    for count in counts {
        hosts_so_far += count;
        if 2 * hosts_so_far >= all_hosts {
            return count;
        }
    }
    0
}

struct LeafSearch<'a> {
    graph: &'a Graph,
    chassis_of: &'a [Option<usize>],
    typical_hosts: usize,
    /// The leaves that have been found so far.
    is_leaf: Vec<bool>,
}

impl LeafSearch<'_> {
    fn looks_like_leaf(&self, switch: usize) -> bool {
        let hosts = host_count(self.graph, switch);
        let has_hosts = hosts > 0;
        let neighbours = &self.graph.adjacent_switches[switch];
        let adjacent_leaves = self.leaves_next_to(switch).count();

        // What joins leaves is a spine, whatever else is cabled to it.
        if adjacent_leaves >= 2 {
            return false;
        }
        if has_hosts && 2 * hosts >= self.typical_hosts {
            return true;
        }
        // Next to a leaf, only a small switch that hangs on it alone is another.
        if adjacent_leaves == 1 {
            return has_hosts && neighbours.len() == 1;
        }
        // A dead end that is far from all leaves is one whose hosts are off.
        if let [only_neighbour] = neighbours[..]
            && !self.is_next_to_a_leaf(only_neighbour)
            && !self.is_inside_chassis(switch)
        {
            return true;
        }
        if self.has_twin_leaf(switch) || self.hangs_on_line_cards(switch) {
            return true;
        }
        // A core is next to spines alone, and to those of several pods, so it has no twin leaf.
        let could_be_core = !neighbours.is_empty()
            && neighbours
                .iter()
                .all(|&other| self.is_next_to_a_leaf(other));
        has_hosts && !could_be_core
    }

    fn leaves_next_to(&self, switch: usize) -> impl Iterator<Item = usize> {
        let neighbours = self.graph.adjacent_switches[switch].iter().copied();
        neighbours.filter(|&other| self.is_leaf[other])
    }

    fn is_next_to_a_leaf(&self, switch: usize) -> bool {
        self.leaves_next_to(switch).next().is_some()
    }

    /// Whether it is in a chassis, and is cabled to no switch outside it.
    fn is_inside_chassis(&self, switch: usize) -> bool {
        let chassis = self.chassis_of[switch];
        let mut neighbours = self.graph.adjacent_switches[switch].iter();
        chassis.is_some() && neighbours.all(|&other| self.chassis_of[other] == chassis)
    }

    /// Whether it stands outside a director and is cabled only to line cards that serve leaves. A
    /// director has its own top tier, so what hangs on its line cards is below them.
    fn hangs_on_line_cards(&self, switch: usize) -> bool {
        let neighbours = &self.graph.adjacent_switches[switch];
        let serves_leaves = |card: usize| {
            let mut leaves = self.leaves_next_to(card);
            self.chassis_of[card].is_some() && leaves.any(|leaf| self.chassis_of[leaf].is_none())
        };
        self.chassis_of[switch].is_none()
            && !neighbours.is_empty()
            && neighbours.iter().all(|&card| serves_leaves(card))
    }

    /// Whether a known leaf is cabled to more than half of this switch's neighbours. For a switch
    /// inside a chassis, only the leaves of that chassis count.
    fn has_twin_leaf(&self, switch: usize) -> bool {
        let neighbours = &self.graph.adjacent_switches[switch];
        let is_inside_chassis = self.is_inside_chassis(switch);
        let mut shared_with_leaf = FxHashMap::<usize, usize>::default();
        for &neighbour in neighbours {
            for leaf in self.leaves_next_to(neighbour) {
                if is_inside_chassis && self.chassis_of[leaf] != self.chassis_of[switch] {
                    continue;
                }
                let shared = shared_with_leaf.entry(leaf).or_default();
                *shared += 1;
                if 2 * *shared > neighbours.len() {
                    return true;
                }
            }
        }
        false
    }
}

/// A tree has switches above its leaves, and few hosts on them. One or two switches always count.
fn is_tree(graph: &Graph, is_leaf: &[bool]) -> bool {
    if graph.switches().count() < 3 {
        return true;
    }
    let mut all_hosts = 0;
    let mut stray_hosts = 0;
    let mut has_upper_tier = false;
    for switch in graph.switches() {
        let hosts = host_count(graph, switch);
        all_hosts += hosts;
        if !is_leaf[switch] {
            stray_hosts += hosts;
            has_upper_tier = true;
        }
    }
    // However few hosts are up, one on a spine is the subnet manager's or a mistake.
    let is_lone_stray = stray_hosts == 1 && all_hosts > 2;
    let are_strays_few = 100 * stray_hosts < STRAY_HOSTS_PERCENT_LIMIT * all_hosts;
    has_upper_tier && (is_lone_stray || are_strays_few)
}
