//! Resetting counters before they saturate.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    confirm::{Confirm, Verdict},
    poll::ask_pma,
    session::Job,
    survey::Site,
};
use crate::{
    input::values::Threshold,
    mad::{
        PmaCapabilities, PmaQuery, Request, ResetMask,
        engine::{Completion, Failure, Order},
        read_narrow,
    },
    model::{Counter, CounterSet, Counts, Fabric, PortId, Reading},
};

impl Threshold {
    /// A counter that has a 64-bit form is left alone: some devices would clear both forms.
    fn mask(self, port: u8, reading: &Reading) -> Option<ResetMask> {
        let Self::Percent(percent) = self else {
            return None;
        };
        let is_full = |&(counter, value): &(Counter, u64)| {
            let narrow = counter
                .spec()
                .narrow
                .filter(|_| !reading.wide.contains(counter));
            narrow.is_some_and(|narrow| value * 100 >= narrow.max() * u64::from(percent))
        };
        ResetMask::new(
            port,
            reading
                .counters
                .iter()
                .filter(is_full)
                .map(|(counter, _)| counter),
        )
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ResetOutcome {
    pub port: PortId,
    /// The counters that were to be reset, with the values that the sweep read.
    pub before: Counts,
    /// Those that were then seen lower. Only that proves a reset: its reply can be lost, or lie.
    pub cleared: CounterSet,
    /// Why some were not.
    pub error: Option<String>,
}

/// For each device: confirm its LID, then for each port send the Set once and read back.
pub(super) struct Resetting<'a> {
    sites: &'a [Site],
    capabilities: &'a FxHashMap<usize, PmaCapabilities>,
    confirm: Confirm<'a>,
    /// Indexes into `outcomes`, by site index.
    waiting: FxHashMap<usize, Vec<(usize, ResetMask)>>,
    pub outcomes: Vec<ResetOutcome>,
    site_of_outcome: Vec<usize>,
}

impl<'a> Resetting<'a> {
    pub fn new(
        sites: &'a [Site],
        capabilities: &'a FxHashMap<usize, PmaCapabilities>,
        fabric: &Fabric,
        threshold: Threshold,
    ) -> (Self, Vec<Order>) {
        let mut job = Self {
            sites,
            capabilities,
            confirm: Confirm::new(sites),
            waiting: FxHashMap::default(),
            outcomes: Vec::new(),
            site_of_outcome: Vec::new(),
        };
        let site_indexes: FxHashMap<_, _> = sites
            .iter()
            .enumerate()
            .map(|(index, site)| (site.id, index))
            .collect();
        for (node, port, reading) in fabric.read_ports() {
            let id = node.port_id(port);
            if let Some(mask) = threshold.mask(port.number, reading)
                && let Some(&site) = site_indexes.get(&if node.is_switch() {
                    PortId { port: 0, ..id }
                } else {
                    id
                })
            {
                let before = reading
                    .counters
                    .iter()
                    .filter(|&(counter, _)| mask.counters().contains(counter))
                    .collect();
                job.waiting
                    .entry(site)
                    .or_default()
                    .push((job.outcomes.len(), mask));
                job.outcomes.push(ResetOutcome {
                    port: id,
                    before,
                    cleared: CounterSet::default(),
                    error: None,
                });
                job.site_of_outcome.push(site);
            }
        }
        let orders = job
            .waiting
            .keys()
            .map(|&site| job.confirm.first_order(site))
            .collect();
        (job, orders)
    }

    pub fn saw_a_move(&self) -> bool {
        self.confirm.found(Verdict::Moved)
    }

    fn on_verdict(&mut self, site: usize, verdict: Verdict, next: &mut Vec<Order>) {
        for (index, mask) in self.waiting.remove(&site).unwrap_or_default() {
            match self.sites[site].lid() {
                Some(lid) if verdict == Verdict::Confirmed => {
                    next.push(ask_pma(lid, index, PmaQuery::Reset(mask)))
                }
                _ => {
                    self.outcomes[index].error =
                        Some("could not confirm that its LID is still its own".to_owned())
                }
            }
        }
    }
}

impl Job for Resetting<'_> {
    fn advance(&mut self, done: Completion, now: Duration, next: &mut Vec<Order>) {
        let index = done.order.tag.index;
        let Request::Pma { lid, query } = done.order.request else {
            self.confirm.advance(done, now, next);
            if let Some(&verdict) = self.confirm.verdicts.get(&index) {
                self.on_verdict(index, verdict, next);
            }
            return;
        };
        let outcome = &mut self.outcomes[index];
        match (query, done.result) {
            (PmaQuery::Reset(mask), Ok(_) | Err(Failure::TimedOut)) => {
                next.push(ask_pma(lid, index, PmaQuery::Narrow { port: mask.port() }));
            }
            (_, Ok(reply)) => {
                let capabilities = self
                    .capabilities
                    .get(&self.site_of_outcome[index])
                    .copied()
                    .unwrap_or_default();
                let lower = read_narrow(&reply, capabilities)
                    .filter(|&(counter, value)| Some(value) < outcome.before.get(counter));
                outcome.cleared = lower.map(|(counter, _)| counter).collect();
                if outcome.cleared != outcome.before.present() {
                    outcome.error = Some("it was no lower afterwards".to_owned());
                }
            }
            (_, Err(failure)) => outcome.error = Some(failure.to_string()),
        }
    }

    fn still_wants(&self, order: &Order) -> bool {
        self.confirm.still_wants(order)
    }
}
