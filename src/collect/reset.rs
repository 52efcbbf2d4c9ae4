//! Resetting counters before they saturate. This is the only write that ibmon makes to a fabric.
//!
//! Each device's LID is validated first. Then each port gets the Set once, and is read back.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    FullCounters,
    collector::{Cadence, Collector, Spec},
    collectors::{
        counters::KnownCapabilities,
        lid_validation::{LidStatus, LidStatuses, LidValidation},
    },
    end_port::{EndPort, ask_pma},
};
use crate::{
    input::values::Threshold,
    mad::{
        Packet, PmaQuery, Request, ResetMask,
        engine::{Completion, MadClass, Order, Priority},
        read_narrow,
    },
    model::{Counter, CounterSet, Counts, Failure, PortId, Sample, Topology},
};

/// Proof that a sweep's values are safely kept, so that clearing them loses nothing.
///
/// `state::ResetPermit` is the only one. This is a trait because `collect` cannot import `state`.
pub(crate) trait Permit {
    /// The counters that may be reset. It uses the permit up.
    fn into_full_counters(self) -> Vec<FullCounters>;
}

/// The counters that have reached the threshold. `samples` are by `Topology::port_index`.
pub(super) fn find_full_counters(
    topology: &Topology,
    samples: &[Option<Sample>],
    threshold: Threshold,
) -> Vec<FullCounters> {
    let Threshold::Percent(percent) = threshold else {
        return Vec::new();
    };
    let mut full = Vec::new();
    for (end, sample) in topology.all_ports().zip(samples) {
        let Some(sample) = sample else { continue };
        // A counter that has a 64-bit form is left alone: some devices would clear both forms.
        let narrow = sample.counters.present() - sample.wide;
        let mut values = narrow
            .iter()
            .filter_map(|counter| Some((counter, sample.counters.get(counter)?)))
            .filter(|&(counter, value)| is_full(counter, value, percent))
            .peekable();
        if values.peek().is_some() {
            full.push(FullCounters {
                port: end.id(),
                end_port: EndPort::id_serving(end),
                values: values.collect(),
            });
        }
    }
    full
}

fn is_full(counter: Counter, value: u64, percent: u8) -> bool {
    let narrow = counter.spec().narrow;
    narrow.is_some_and(|narrow| value * 100 >= narrow.max() * u64::from(percent))
}

/// How the reset of one port went.
#[derive(Debug, Clone)]
pub(crate) struct ResetOutcome {
    pub port: PortId,
    /// The counters that were to be reset, with the values that the sweep read.
    pub before: Counts,
    /// Those that were then seen lower. Only that proves a reset: its reply can be lost, or lie.
    pub cleared: CounterSet,
    /// Why some were not.
    pub failure: Option<ResetFailure>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum ResetFailure {
    #[error("could not confirm that its LID is still its own")]
    LidUnconfirmed,
    #[error("it was no lower afterwards")]
    NoLower,
    #[error(transparent)]
    Request(Failure),
}

pub(super) struct Resets {
    pub outcomes: Vec<ResetOutcome>,
    pub has_lid_moved: bool,
}

pub(super) struct Reset<'a> {
    end_ports: &'a [EndPort],
    capabilities: &'a KnownCapabilities,
    validation: LidValidation<'a>,
    ports: Vec<PortReset>,
    /// The ports whose LID is being validated, as indexes into `ports` by the index of the end
    /// port.
    awaiting_validation: FxHashMap<usize, Vec<usize>>,
}

struct PortReset {
    end_port: usize,
    mask: ResetMask,
    outcome: ResetOutcome,
}

impl<'a> Reset<'a> {
    pub fn new(
        end_ports: &'a [EndPort],
        capabilities: &'a KnownCapabilities,
        permit: impl Permit,
    ) -> Self {
        let indexed = end_ports.iter().enumerate();
        let index_by_id: FxHashMap<PortId, usize> = indexed
            .map(|(index, end_port)| (end_port.id, index))
            .collect();

        let mut ports = Vec::new();
        let mut awaiting_validation = FxHashMap::<usize, Vec<usize>>::default();
        for full in permit.into_full_counters() {
            if let Some(mask) = ResetMask::new(full.port.port, full.values.present())
                && let Some(&end_port) = index_by_id.get(&full.end_port)
            {
                let awaiting = awaiting_validation.entry(end_port).or_default();
                awaiting.push(ports.len());
                ports.push(PortReset {
                    end_port,
                    mask,
                    outcome: ResetOutcome {
                        port: full.port,
                        before: full.values,
                        cleared: CounterSet::empty(),
                        failure: None,
                    },
                });
            }
        }

        let to_validate = awaiting_validation.keys().copied().collect();
        Self {
            end_ports,
            capabilities,
            validation: LidValidation::new(end_ports, to_validate, LidStatuses::default()),
            ports,
            awaiting_validation,
        }
    }

    fn on_validated(&mut self, end_port: usize, status: LidStatus, orders: &mut Vec<Order>) {
        let awaiting = self.awaiting_validation.remove(&end_port);
        for index in awaiting.unwrap_or_default() {
            let port = &mut self.ports[index];
            if status == LidStatus::Confirmed
                && let Some(lid) = self.end_ports[end_port].lid()
            {
                orders.push(ask_pma(lid, index, PmaQuery::Reset(port.mask)));
            } else {
                port.outcome.failure = Some(ResetFailure::LidUnconfirmed);
            }
        }
    }

    fn on_read_back(&mut self, index: usize, reply: &Packet) {
        let port = &mut self.ports[index];
        let outcome = &mut port.outcome;
        let known = self.capabilities.get(&port.end_port);
        for (counter, value) in read_narrow(reply, known.copied().unwrap_or_default()) {
            let before = outcome.before.get(counter);
            if before.is_some_and(|before| value < before) {
                outcome.cleared.insert(counter);
            }
        }
        if outcome.cleared != outcome.before.present() {
            outcome.failure = Some(ResetFailure::NoLower);
        }
    }
}

impl Collector for Reset<'_> {
    const SPEC: Spec = Spec {
        name: "reset",
        classes: &[MadClass::Pma, MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Resets;

    fn start(&mut self, orders: &mut Vec<Order>) {
        self.validation.start(orders);
    }

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        // An SMP's tag has the index of an end port, and a PMA request's that of a port.
        let index = completion.order.tag.index;
        let Request::Pma { lid, query } = completion.order.request else {
            self.validation.on_completion(completion, now, orders);
            if let Some(status) = self.validation.statuses.of(index) {
                self.on_validated(index, status, orders);
            }
            return;
        };
        match (query, completion.result) {
            // A Set whose reply was lost may have been carried out, so it is read back too.
            (PmaQuery::Reset(mask), Ok(_) | Err(Failure::TimedOut)) => {
                orders.push(ask_pma(lid, index, PmaQuery::Narrow { port: mask.port() }));
            }
            (_, Ok(reply)) => self.on_read_back(index, &reply),
            (_, Err(failure)) => {
                self.ports[index].outcome.failure = Some(ResetFailure::Request(failure));
            }
        }
    }

    fn still_wants(&self, order: &Order) -> bool {
        order.class() == MadClass::Pma || self.validation.still_wants(order)
    }

    fn finish(self) -> Resets {
        Resets {
            has_lid_moved: self.validation.statuses.has_any_moved(),
            outcomes: self.ports.into_iter().map(|port| port.outcome).collect(),
        }
    }
}
