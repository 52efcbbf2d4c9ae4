//! Reading counters while the first discovery is still going on.
//!
//! Only the finished walk shows whether a LID has one owner, so nothing read here counts until then.

use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    poll::{Poll, Target, ask_pma},
    session::Job,
    survey::ActivePort,
};
use crate::{
    mad::{
        PmaQuery,
        engine::{Completion, Order},
    },
    model::{Gap, PortId},
};

pub(super) struct HeadStart {
    poll: Poll,
    target_of_site: FxHashMap<usize, usize>,
}

impl HeadStart {
    pub fn new(now: Duration) -> Self {
        let poll = Poll::new(
            Vec::new(),
            0,
            FxHashMap::default(),
            (SystemTime::now(), now),
        );
        Self {
            poll,
            target_of_site: FxHashMap::default(),
        }
    }

    pub fn started(&self) -> SystemTime {
        self.poll.start.0
    }

    /// Gives `poll` what was read of each agent that it would ask the same of.
    pub fn hand_over(mut self, poll: &mut Poll) {
        let failed: FxHashSet<_> = self.poll.gaps.iter().filter_map(Gap::port_id).collect();
        let mut taken = FxHashSet::default();
        for target in &mut poll.targets {
            let Some(early) = self
                .target_of_site
                .get(&target.site)
                .map(|&index| &self.poll.targets[index])
            else {
                continue;
            };
            // A port that was met after its agent had been given up on has neither a reading nor a gap.
            let is_settled = |&(id, slot): &(PortId, usize)| {
                self.poll.readings[slot].is_some() || failed.contains(&id)
            };
            if early.lid != target.lid
                || !early.port_ids().eq(target.port_ids())
                || !early.ports.iter().all(is_settled)
            {
                continue;
            }
            for (&(_, from), &(_, to)) in early.ports.iter().zip(&target.ports) {
                poll.readings[to] = self.poll.readings[from].take();
            }
            poll.capabilities
                .extend(self.poll.capabilities.remove_entry(&target.site));
            (target.has_answered, target.refused_extended) =
                (early.has_answered, early.refused_extended);
            target.was_read_early = true;
            taken.extend(target.port_ids().filter(|id| failed.contains(id)));
        }
        let gaps = self.poll.gaps.into_iter();
        poll.gaps
            .extend(gaps.filter(|gap| gap.port_id().is_some_and(|id| taken.contains(&id))));
    }
}

impl Job for HeadStart {
    fn advance(&mut self, done: Completion, now: Duration, next: &mut Vec<Order>) {
        self.poll.advance(done, now, next);
    }

    fn meet(&mut self, ActivePort { site, lid, id }: ActivePort, next: &mut Vec<Order>) {
        let poll = &mut self.poll;
        let index = *self.target_of_site.entry(site).or_insert_with(|| {
            next.push(ask_pma(lid, poll.targets.len(), PmaQuery::ClassPortInfo));
            poll.targets.push(Target::new(site, lid, Vec::new()));
            poll.targets.len() - 1
        });
        let ports = &mut poll.targets[index].ports;
        let Err(position) = ports.binary_search_by_key(&id, |entry| entry.0) else {
            return;
        };
        ports.insert(position, (id, poll.readings.len()));
        poll.readings.push(None);
        if let Some(&capabilities) = poll.capabilities.get(&site) {
            poll.ask_port(index, id.port, capabilities, next);
        }
    }
}
