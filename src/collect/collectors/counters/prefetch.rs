//! Reading counters while the first discovery is still going on, which shortens a one-shot command.
//!
//! Only the finished discovery shows whether a LID has one owner, so nothing read here counts until
//! `Prefetched::hand_over` has compared it with what the sweep would have asked.

use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CounterPoll, KnownCapabilities, Moment, Target, targets::TargetPort};
use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        collectors::discovery::ActivePort,
        end_port::ask_pma,
    },
    mad::{
        PmaQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Gap, PortId},
};

/// A counter poll whose targets are added one port at a time.
pub(in crate::collect) struct Prefetch {
    poll: CounterPoll,
    /// Indexes into the poll's targets, by the index of their end port.
    target_of_end_port: FxHashMap<usize, usize>,
}

/// A prefetch whose orders have all completed.
pub(in crate::collect) struct Prefetched {
    prefetch: Prefetch,
}

impl Prefetch {
    pub fn new(now: Moment) -> Self {
        let capabilities = KnownCapabilities::default();
        Self {
            poll: CounterPoll::new(Vec::new(), Vec::new(), capabilities, now),
            target_of_end_port: FxHashMap::default(),
        }
    }

    /// Asks about a port at once, or when its agent's capabilities have come.
    pub fn add_port(&mut self, active: ActivePort, orders: &mut Vec<Order>) {
        let ActivePort { end_port, lid, id } = active;
        let polled = &mut self.poll.polled;
        let index = *self.target_of_end_port.entry(end_port).or_insert_with(|| {
            let index = polled.targets.len();
            polled.targets.push(Target::new(end_port, lid, Vec::new()));
            orders.push(ask_pma(lid, index, PmaQuery::ClassPortInfo));
            index
        });

        let ports = &mut polled.targets[index].ports;
        let Err(position) = ports.binary_search_by_key(&id, |port| port.id) else {
            return;
        };
        let slot = polled.samples.len();
        ports.insert(position, TargetPort { id, slot });
        polled.samples.push(None);
        if let Some(&capabilities) = polled.capabilities.get(&lid) {
            self.poll.ask_port(index, id.port, capabilities, orders);
        }
    }
}

impl Collector for Prefetch {
    const SPEC: Spec = Spec {
        name: "prefetch",
        classes: &[MadClass::Pma],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Prefetched;

    /// The orders all come from `add_port`.
    fn start(&mut self, _: &mut Vec<Order>) {}

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        self.poll.on_completion(completion, now, orders);
    }

    fn finish(self) -> Prefetched {
        Prefetched { prefetch: self }
    }
}

impl Prefetched {
    pub fn started(&self) -> SystemTime {
        self.prefetch.poll.started.time
    }

    /// Gives a poll that has not begun the results for each agent that it would ask the same of.
    pub fn hand_over(self, poll: &mut CounterPoll) {
        let target_of_end_port = self.prefetch.target_of_end_port;
        let mut early = self.prefetch.poll.polled;
        let sweep = &mut poll.polled;
        let failed: FxHashSet<PortId> = early.gaps.iter().filter_map(Gap::port_id).collect();
        let mut failed_and_taken = FxHashSet::default();

        for target in &mut sweep.targets {
            let Some(&index) = target_of_end_port.get(&target.end_port) else {
                continue;
            };
            let prefetched = &early.targets[index];
            let asks_the_same =
                prefetched.lid == target.lid && prefetched.port_ids().eq(target.port_ids());
            // A port that was found after its agent had been given up on has no sample and no gap.
            let has_result =
                |port: &TargetPort| early.samples[port.slot].is_some() || failed.contains(&port.id);
            if !asks_the_same || !prefetched.ports.iter().all(has_result) {
                continue;
            }

            for (from, to) in prefetched.ports.iter().zip(&target.ports) {
                sweep.samples[to.slot] = early.samples[from.slot].take();
            }
            if let Some(capabilities) = early.capabilities.remove(&target.lid) {
                sweep.capabilities.insert(target.lid, capabilities);
            }
            target.has_answered = prefetched.has_answered;
            target.has_timed_out = prefetched.has_timed_out;
            target.refused = prefetched.refused;
            target.was_prefetched = true;
            failed_and_taken.extend(target.port_ids().filter(|id| failed.contains(id)));
        }

        let is_taken = |gap: &Gap| failed_and_taken.contains(&gap.place());
        sweep.gaps.extend(early.gaps.into_iter().filter(is_taken));
    }
}
