//! Resetting counters before they saturate. This is the only write that ibmon makes to a fabric.
//!
//! It takes two rounds, so that the intent can be stored between them. The first validates each
//! device's LID, and that no counts would be lost. In the second each port gets the Set once, and
//! is read back.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    FullCounters,
    collector::{Cadence, Collector, Spec},
    collectors::{
        counters::KnownCapabilities,
        lid_validation::{LidStatus, LidValidation},
    },
    end_port::{EndPort, ask_pma},
};
use crate::{
    input::values::Threshold,
    mad::{
        Packet, PmaQuery, ResetMask,
        engine::{Completion, MadClass, Order, Priority},
        read_narrow,
    },
    model::{Counter, CounterSet, Counts, Failure, Lid, PortId, Sample, Topology},
};

/// Whatever is counted between a reading and its reset is lost. So a counter that was read longer
/// ago is reset only if it has not moved since.
const LONGEST_DELAY: Duration = Duration::from_secs(3);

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
        // A counter whose 64-bit form works is left alone: some devices would clear both forms.
        let mut values = sample
            .believed_narrow()
            .filter(|&(counter, value)| is_full(counter, value, percent))
            .peekable();
        if values.peek().is_some() {
            full.push(FullCounters {
                port: end.id(),
                end_port: EndPort::id_serving(end),
                values: values.collect(),
                read_at: sample.uptime,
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
    #[error("it has counted on since it was read, too long ago")]
    Stale,
    #[error("it was no lower afterwards")]
    NoLower,
    #[error(transparent)]
    Request(Failure),
}

/// The result of the first round.
pub(crate) struct ValidatedResets {
    ports: Vec<PortReset>,
    pub(super) has_lid_moved: bool,
}

struct PortReset {
    lid: Lid,
    mask: ResetMask,
    is_stale: bool,
    outcome: ResetOutcome,
}

impl ValidatedResets {
    /// The ports that the second round will send a Set, each with the counters that it will name.
    pub fn intended(&self) -> impl Iterator<Item = &ResetOutcome> {
        let outcomes = self.ports.iter().map(|port| &port.outcome);
        outcomes.filter(|outcome| outcome.failure.is_none())
    }
}

impl PortReset {
    fn read(&self, index: usize) -> Order {
        ask_pma(
            self.lid,
            index,
            PmaQuery::Narrow {
                port: self.mask.port(),
            },
        )
    }

    /// Those of its full counters whose values in the reply are `is_so` against the sweep's.
    fn counters_where(
        &self,
        reply: &Packet,
        capabilities: &KnownCapabilities,
        is_so: fn(&u64, &u64) -> bool,
    ) -> CounterSet {
        let capabilities = capabilities.get(&self.lid).copied().unwrap_or_default();
        let mut counters = CounterSet::empty();
        for (counter, value) in read_narrow(reply, capabilities) {
            if self
                .outcome
                .before
                .get(counter)
                .is_some_and(|before| is_so(&value, &before))
            {
                counters.insert(counter);
            }
        }
        counters
    }
}

pub(super) struct ResetValidation<'a> {
    capabilities: &'a KnownCapabilities,
    validation: LidValidation<'a>,
    ports: Vec<PortReset>,
    /// The ports whose LID is being validated, as indexes into `ports` by the index of the end
    /// port.
    awaiting_validation: FxHashMap<usize, Vec<usize>>,
}

impl<'a> ResetValidation<'a> {
    pub fn new(
        end_ports: &'a [EndPort],
        capabilities: &'a KnownCapabilities,
        permit: impl Permit,
        now: Duration,
    ) -> Self {
        let full_counters = permit.into_full_counters();
        let mut index_by_id = FxHashMap::default();
        if !full_counters.is_empty() {
            index_by_id.extend(end_ports.iter().map(|end_port| end_port.id).zip(0..));
        }

        let mut ports = Vec::new();
        let mut awaiting_validation = FxHashMap::<usize, Vec<usize>>::default();
        for full in full_counters {
            if let Some(mask) = ResetMask::new(full.port.port, full.values.present())
                && let Some(&end_port) = index_by_id.get(&full.end_port)
                && let Some(lid) = EndPort::lid(&end_ports[end_port])
            {
                awaiting_validation
                    .entry(end_port)
                    .or_default()
                    .push(ports.len());
                ports.push(PortReset {
                    lid,
                    mask,
                    is_stale: now > full.read_at + LONGEST_DELAY,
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
            capabilities,
            validation: LidValidation::new(end_ports, to_validate),
            ports,
            awaiting_validation,
        }
    }

    fn on_validated(&mut self, end_port: usize, status: LidStatus, orders: &mut Vec<Order>) {
        for index in self
            .awaiting_validation
            .remove(&end_port)
            .unwrap_or_default()
        {
            let port = &mut self.ports[index];
            if status != LidStatus::Confirmed {
                port.outcome.failure = Some(ResetFailure::LidUnconfirmed);
            } else if port.is_stale {
                orders.push(port.read(index));
            }
        }
    }
}

impl Collector for ResetValidation<'_> {
    const SPEC: Spec = Spec {
        name: "reset validation",
        classes: &[MadClass::Pma, MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = ValidatedResets;

    fn start(&mut self, orders: &mut Vec<Order>) {
        self.validation.start(orders);
    }

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        // An SMP's tag has the index of an end port, and a PMA request's that of a port.
        let index = completion.order.tag.index;
        if completion.order.class() == MadClass::Smp {
            self.validation.on_completion(completion, now, orders);
            if let Some(status) = self.validation.statuses.of(index) {
                self.on_validated(index, status, orders);
            }
            return;
        }
        let port = &mut self.ports[index];
        port.outcome.failure = match completion.result {
            Ok(reply) => {
                let unchanged = port.counters_where(&reply, self.capabilities, u64::eq);
                (unchanged != port.outcome.before.present()).then_some(ResetFailure::Stale)
            }
            Err(failure) => Some(ResetFailure::Request(failure)),
        };
    }

    fn still_wants(&self, order: &Order) -> bool {
        order.class() == MadClass::Pma || self.validation.still_wants(order)
    }

    fn finish(self) -> ValidatedResets {
        ValidatedResets {
            ports: self.ports,
            has_lid_moved: self.validation.statuses.has_any_moved(),
        }
    }
}

pub(super) struct Reset<'a> {
    ports: Vec<PortReset>,
    capabilities: &'a KnownCapabilities,
}

impl<'a> Reset<'a> {
    pub fn new(validated: ValidatedResets, capabilities: &'a KnownCapabilities) -> Self {
        Self {
            ports: validated.ports,
            capabilities,
        }
    }
}

impl Collector for Reset<'_> {
    const SPEC: Spec = Spec {
        name: "reset",
        classes: &[MadClass::Pma],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Vec<ResetOutcome>;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for (index, port) in self.ports.iter().enumerate() {
            if port.outcome.failure.is_none() {
                orders.push(ask_pma(port.lid, index, PmaQuery::Reset(port.mask)));
            }
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let index = completion.order.tag.index;
        let port = &mut self.ports[index];
        let is_set = completion.order.request.is_set();
        match completion.result {
            // A Set whose reply was lost may have been carried out, so it is read back too.
            Ok(_) | Err(Failure::TimedOut) if is_set => orders.push(port.read(index)),
            Ok(reply) => {
                port.outcome.cleared = port.counters_where(&reply, self.capabilities, u64::lt);
                if port.outcome.cleared != port.outcome.before.present() {
                    port.outcome.failure = Some(ResetFailure::NoLower);
                }
            }
            Err(failure) => port.outcome.failure = Some(ResetFailure::Request(failure)),
        }
    }

    fn finish(self) -> Vec<ResetOutcome> {
        self.ports.into_iter().map(|port| port.outcome).collect()
    }
}
