//! The conversation with the performance agents that gives a sample for each port.

use std::{
    ops::Range,
    time::{Duration, SystemTime},
};

use enumset::EnumSet;
use rustc_hash::FxHashMap;

use super::Target;
use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::ask_pma,
    },
    mad::{
        Packet, PmaCapabilities, PmaQuery, Request,
        engine::{Completion, MadClass, Order, Priority},
        read_extended, read_narrow, wide_counters,
    },
    model::{CounterGroup, CounterSet, Failure, Form, Gap, GapKind, Lid, Sample},
};

/// What each performance agent can do, by its LID.
pub(in crate::collect) type KnownCapabilities = FxHashMap<Lid, PmaCapabilities>;

/// One moment, on the wall clock and on the clock that counts from boot.
#[derive(Debug, Clone, Copy)]
pub(in crate::collect) struct Moment {
    pub time: SystemTime,
    pub uptime: Duration,
}

impl Moment {
    /// The wall time at a later uptime, even if the wall clock has been set meanwhile.
    fn time_at(self, uptime: Duration) -> SystemTime {
        self.time + (uptime - self.uptime)
    }
}

/// What a poll has gathered.
pub(in crate::collect) struct Polled {
    pub targets: Vec<Target>,
    /// By `TargetPort::slot`.
    pub samples: Vec<Option<Sample>>,
    pub gaps: Vec<Gap>,
    /// For the next poll, which then need not ask for them.
    pub capabilities: KnownCapabilities,
}

pub(in crate::collect) struct CounterPoll {
    pub(super) polled: Polled,
    /// Samples are timed from here, so that none is older than its sweep.
    pub(super) started: Moment,
    /// The targets whose turn has not come.
    unasked: Range<usize>,
    /// How many more agents may turn out silent before the rest are left unasked.
    silent_agents_left: usize,
}

impl CounterPoll {
    /// The targets' slots in `samples` must be empty.
    pub fn new(
        targets: Vec<Target>,
        samples: Vec<Option<Sample>>,
        capabilities: KnownCapabilities,
        started: Moment,
    ) -> Self {
        Self {
            unasked: 0..targets.len(),
            polled: Polled {
                targets,
                samples,
                gaps: Vec::new(),
                capabilities,
            },
            started,
            silent_agents_left: usize::MAX,
        }
    }

    /// Ends the poll early if so many agents are silent, as they are when a link near us fails.
    /// The ports that it then leaves out have a gap of `Failure::Withdrawn`.
    pub fn give_up_after(&mut self, silent_agents: usize) {
        self.silent_agents_left = silent_agents;
    }

    /// What the agent advertises, or else what every agent must have.
    fn claimed_capabilities(&self, target: &Target) -> PmaCapabilities {
        let known = self.polled.capabilities.get(&target.lid);
        known.copied().unwrap_or_default()
    }

    fn ask_all_ports(&self, target: usize, capabilities: PmaCapabilities, orders: &mut Vec<Order>) {
        for id in self.polled.targets[target].port_ids() {
            self.ask_port(target, id.port, capabilities, orders);
        }
    }

    pub(super) fn ask_port(
        &self,
        target: usize,
        port: u8,
        capabilities: PmaCapabilities,
        orders: &mut Vec<Order>,
    ) {
        let lid = self.polled.targets[target].lid;
        if capabilities.has_extended() {
            orders.push(ask_pma(lid, target, PmaQuery::Extended { port }));
        }
        // Last, since on a ConnectX-7 only this one shows the fall that explains some discards.
        orders.push(ask_pma(lid, target, PmaQuery::Narrow { port }));
    }

    fn on_capabilities(
        &mut self,
        index: usize,
        result: Result<Packet, Failure>,
        orders: &mut Vec<Order>,
    ) {
        let target = &self.polled.targets[index];
        let capabilities = match result {
            Ok(reply) => PmaCapabilities::decode(&reply),
            Err(failure) if failure.is_unsupported() => PmaCapabilities::default(),
            Err(failure) => {
                let gap = |id| Gap::at(id, GapKind::Counters, failure.clone());
                self.polled.gaps.extend(target.port_ids().map(gap));
                return;
            }
        };
        self.polled.capabilities.insert(target.lid, capabilities);
        self.ask_all_ports(index, capabilities, orders);
    }

    fn on_counters(
        &mut self,
        index: usize,
        port: u8,
        form: Form,
        result: &Result<Packet, Failure>,
        now: Duration,
    ) {
        let capabilities = self.claimed_capabilities(&self.polled.targets[index]);
        let target = &mut self.polled.targets[index];
        let ports = &target.ports;
        let Ok(position) = ports.binary_search_by_key(&port, |port| port.id.port) else {
            return;
        };
        let asked = ports[position];
        match result {
            Ok(reply) => {
                let time = self.started.time_at(now);
                let slot = &mut self.polled.samples[asked.slot];
                let sample = slot.get_or_insert_with(|| Sample::new(time, now));
                if form == Form::Wide {
                    // Rates need the moment at which the traffic counters were read.
                    sample.time = time;
                    sample.uptime = now;
                }
                add_values(sample, form, reply, capabilities);
            }
            Err(failure) => {
                if failure.is_unsupported() {
                    target.refused.insert(form);
                    if can_do_without(target.refused, capabilities) {
                        return;
                    }
                }
                let gap = Gap::at(asked.id, GapKind::Counters, failure.clone());
                self.polled.gaps.push(gap);
            }
        }
    }
}

impl Collector for CounterPoll {
    const SPEC: Spec = Spec {
        name: "counters",
        classes: &[MadClass::Pma],
        cadence: Cadence::EverySweep,
        priority: Priority::Foreground,
    };

    type Output = Polled;

    /// The orders all come from `supply`, an agent at a time.
    fn start(&mut self, _: &mut Vec<Order>) {}

    fn supply(&mut self, orders: &mut Vec<Order>) {
        let targets = &self.polled.targets;
        let Some(index) = self.unasked.find(|&index| !targets[index].was_prefetched) else {
            return;
        };
        match self.polled.capabilities.get(&targets[index].lid) {
            Some(&capabilities) => self.ask_all_ports(index, capabilities, orders),
            None => orders.push(ask_pma(targets[index].lid, index, PmaQuery::ClassPortInfo)),
        }
    }

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let Request::Pma { query, .. } = order.request else {
            return;
        };
        let index = order.tag.index;
        let target = &mut self.polled.targets[index];
        match result {
            Err(Failure::Withdrawn) => {}
            Err(Failure::TimedOut) => {
                if !target.has_timed_out && !target.has_answered {
                    self.silent_agents_left = self.silent_agents_left.saturating_sub(1);
                }
                target.has_timed_out = true;
            }
            _ => target.has_answered = true,
        }
        match query {
            PmaQuery::Narrow { port } => {
                self.on_counters(index, port, Form::Narrow, &result, now);
            }
            PmaQuery::Extended { port } => {
                self.on_counters(index, port, Form::Wide, &result, now);
            }
            _ => self.on_capabilities(index, result, orders),
        }
    }

    fn still_wants(&self, _: &Order) -> bool {
        self.silent_agents_left > 0
    }

    fn finish(mut self) -> Polled {
        for target in &self.polled.targets {
            let mut capabilities = self.claimed_capabilities(target);
            if target.refused.contains(Form::Wide) {
                capabilities = capabilities.without_extended();
            }
            for port in &target.ports {
                let slot = &mut self.polled.samples[port.slot];
                if let Some(sample) = slot {
                    sample.discard(half_read(sample, capabilities, target.refused));
                }
                slot.take_if(|sample| sample.present().is_empty());
            }
            if !target.has_answered {
                // It may come back with other firmware.
                self.polled.capabilities.remove(&target.lid);
            } else if let Some(known) = self.polled.capabilities.get_mut(&target.lid) {
                *known = capabilities;
            }
        }
        self.polled
    }
}

fn add_values(sample: &mut Sample, form: Form, reply: &Packet, capabilities: PmaCapabilities) {
    match form {
        Form::Narrow => {
            for (counter, value) in read_narrow(reply, capabilities) {
                sample.set(form, counter, value);
            }
        }
        Form::Wide => {
            for (counter, value) in read_extended(reply, capabilities) {
                sample.set(form, counter, value);
            }
        }
    }
}

/// Whether the form that the agent has not refused holds the error counters.
fn can_do_without(refused: EnumSet<Form>, capabilities: PmaCapabilities) -> bool {
    !refused.contains(Form::Narrow)
        || (!refused.contains(Form::Wide) && capabilities.has_wide_errors())
}

/// The counters of which one form was lost on the way. The other is no stand-in: a narrow counter
/// may be full, and a wide one dead.
fn half_read(sample: &Sample, capabilities: PmaCapabilities, refused: EnumSet<Form>) -> CounterSet {
    let is_lost = |form| sample.in_form(form).present().is_empty() && !refused.contains(form);
    if is_lost(Form::Wide) {
        wide_counters(capabilities).collect()
    } else if is_lost(Form::Narrow) {
        CounterGroup::Errors.counters() | CounterGroup::Wait.counters()
    } else {
        CounterSet::empty()
    }
}
