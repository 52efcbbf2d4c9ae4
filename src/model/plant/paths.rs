//! Which trunks and switches can carry traffic between some switches: those on a shortest path.
//!
//! Adaptive routing may use any of them, and static routes change with each sweep of the subnet
//! manager, so no forwarding table is read. Trunks that are down count, since they would be used,
//! and so do the detours around them.

use std::{collections::VecDeque, sync::OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cable::{Cable, Presence};
use crate::model::{Guid, Topology};

/// A part of the fabric that traffic passes.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Passage {
    /// The cables between two switches, the lower GUID first.
    Trunk([Guid; 2]),
    /// Any of that switch's trunks.
    Switch(Guid),
}

impl Passage {
    pub fn trunk(near: Guid, far: Guid) -> Self {
        Self::Trunk([near.min(far), near.max(far)])
    }

    pub fn switches(&self) -> &[Guid] {
        match self {
            Self::Trunk(switches) => switches,
            Self::Switch(switch) => std::slice::from_ref(switch),
        }
    }
}

/// The switches that some traffic starts and ends at.
#[derive(Debug, Default)]
pub(crate) struct Terminals(Vec<usize>);

impl Terminals {
    pub fn is_empty(&self) -> bool {
        self.0.len() < 2
    }
}

pub(crate) struct Paths {
    index_of: FxHashMap<Guid, usize>,
    /// With every trunk that is remembered.
    as_cabled: SwitchGraph,
    /// With those that are up, if any two switches have lost all between them.
    detours: Option<SwitchGraph>,
}

/// A switch is an index into `neighbours`.
struct SwitchGraph {
    /// Sorted, and each once.
    neighbours: Vec<Vec<usize>>,
    distances: Vec<OnceLock<Box<[Option<u8>]>>>,
}

impl Paths {
    pub(super) fn new(whole: &Topology, cables: &[Cable]) -> Self {
        let switches = whole.nodes().iter().filter(|node| node.is_switch());
        let index_of: FxHashMap<Guid, usize> = switches.map(|node| node.guid).zip(0..).collect();
        let all = cables.iter();
        let linked = all.clone().filter(|it| it.presence == Presence::Linked);
        let as_cabled = SwitchGraph::new(&index_of, all);
        let detours = SwitchGraph::new(&index_of, linked);
        Self {
            index_of,
            detours: (detours.neighbours != as_cabled.neighbours).then_some(detours),
            as_cabled,
        }
    }

    /// Whatever is no switch is left out.
    pub fn terminals(&self, nodes: impl Iterator<Item = Guid>) -> Terminals {
        let indexes = nodes.filter_map(|guid| self.index_of.get(&guid).copied());
        Terminals(indexes.sorted_unstable().dedup().collect())
    }

    /// Whether a shortest path between two of the terminals has that passage.
    pub fn may_pass(&self, Terminals(terminals): &Terminals, passage: Passage) -> bool {
        let switches = passage.switches();
        let index_of = |guid: Option<&Guid>| self.index_of.get(guid?).copied();
        let (Some(entry), Some(exit)) = (index_of(switches.first()), index_of(switches.last()))
        else {
            return false;
        };
        // What is down is judged by the paths that it had, and what is up by the present ones.
        let is_up_in = |graph: &&SwitchGraph| match passage {
            Passage::Trunk(_) => graph.neighbours[entry].binary_search(&exit).is_ok(),
            Passage::Switch(_) => !graph.neighbours[entry].is_empty(),
        };
        let detours = self.detours.as_ref().filter(is_up_in);
        let graph = detours.unwrap_or(&self.as_cabled);
        let to_entry = graph.distances_from(entry);
        let from_exit = graph.distances_from(exit);
        let length = u32::from(matches!(passage, Passage::Trunk(_)));

        // A path over a trunk starts nearer to its one end, and ends nearer to the other.
        let is_before = |&&switch: &&usize| length == 0 || to_entry[switch] < from_exit[switch];
        let is_after = |&&switch: &&usize| length == 0 || from_exit[switch] < to_entry[switch];
        let is_shortest = |first: usize, last: usize| {
            let by_passage = u32::from(to_entry[first]?) + length + u32::from(from_exit[last]?);
            let shortest = graph.distances_from(first)[last]?;
            Some(first != last && by_passage == u32::from(shortest))
        };
        let mut firsts = terminals.iter().filter(is_before);
        let lasts = terminals.iter().filter(is_after);
        // Among many terminals the very first pair mostly has it, which spares listing the others.
        let (Some(&first), Some(&last)) = (firsts.clone().next(), lasts.clone().next()) else {
            return false;
        };
        if is_shortest(first, last) == Some(true) {
            return true;
        }
        let lasts: Vec<usize> = lasts.copied().collect();
        firsts.any(|&first| {
            let mut lasts = lasts.iter();
            lasts.any(|&last| is_shortest(first, last) == Some(true))
        })
    }
}

impl SwitchGraph {
    fn new<'a>(index_of: &FxHashMap<Guid, usize>, cables: impl Iterator<Item = &'a Cable>) -> Self {
        let mut neighbours = vec![Vec::new(); index_of.len()];
        for cable in cables {
            if let [Some(&near), Some(&far)] = cable.ends.map(|end| index_of.get(&end.guid)) {
                neighbours[near].push(far);
                neighbours[far].push(near);
            }
        }
        for of_switch in &mut neighbours {
            of_switch.sort_unstable();
            of_switch.dedup();
        }
        Self {
            neighbours,
            distances: vec![OnceLock::new(); index_of.len()],
        }
    }

    /// The hops from one switch to each. They are found when first asked for.
    fn distances_from(&self, start: usize) -> &[Option<u8>] {
        self.distances[start].get_or_init(|| hops_from(&self.neighbours, start).into())
    }
}

/// A breadth-first search. `None` for a switch that cannot be reached.
pub(crate) fn hops_from(neighbours: &[Vec<usize>], start: usize) -> Vec<Option<u8>> {
    let mut hops: Vec<Option<u8>> = vec![None; neighbours.len()];
    hops[start] = Some(0);
    let mut queue = VecDeque::from([start]);
    while let Some(switch) = queue.pop_front() {
        for &next in &neighbours[switch] {
            if hops[next].is_none() {
                hops[next] = hops[switch].map(|hops| hops.saturating_add(1));
                queue.push_back(next);
            }
        }
    }
    hops
}
