//! Choosing the links by which a recheck is to reach the switches in doubt.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Guid, LinkRef, PortId, Topology};

/// A breadth-first search among the switches of the known topology, from those already reached.
pub(super) struct Ways<'a> {
    known: &'a Topology,
    /// The port that leads to each switch that was found. A starting point has none.
    exit_towards: FxHashMap<Guid, Option<PortId>>,
    /// In the order in which they were found.
    found: Vec<Guid>,
}

impl<'a> Ways<'a> {
    pub fn new(known: &'a Topology, starts: Vec<Guid>) -> Self {
        Self {
            known,
            exit_towards: starts.iter().map(|&guid| (guid, None)).collect(),
            found: starts,
        }
    }

    /// Searches on from all that has been found, until every target is. So a second call can try
    /// links that the first was to avoid.
    pub fn search(&mut self, targets: &FxHashSet<Guid>, is_usable: impl Fn(LinkRef) -> bool) {
        let unfound = targets
            .iter()
            .filter(|guid| !self.exit_towards.contains_key(guid));
        let mut targets_left = unfound.count();
        let mut queue: VecDeque<Guid> = self.found.iter().copied().collect();
        while targets_left > 0
            && let Some(guid) = queue.pop_front()
        {
            for link in self.known.links_of(guid) {
                let next = link.far.node.guid;
                if link.far.node.is_switch()
                    && !self.exit_towards.contains_key(&next)
                    && is_usable(link)
                {
                    self.exit_towards.insert(next, Some(link.near.id()));
                    self.found.push(next);
                    queue.push_back(next);
                    targets_left -= usize::from(targets.contains(&next));
                }
            }
        }
    }

    /// The ports to leave by, on the ways to those of the targets that were found.
    pub fn exits_to(&self, targets: &FxHashSet<Guid>) -> FxHashSet<PortId> {
        let mut exits = FxHashSet::default();
        for &target in targets {
            let mut guid = target;
            while let Some(&Some(exit)) = self.exit_towards.get(&guid)
                && exits.insert(exit)
            {
                guid = exit.guid;
            }
        }
        exits
    }
}
