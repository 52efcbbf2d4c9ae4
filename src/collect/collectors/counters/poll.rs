//! The conversation with the performance agents that gives a sample for each port.

use std::{
    ops::Range,
    time::{Duration, SystemTime},
};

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
        read_extended, read_narrow,
    },
    model::{CounterGroup, Failure, Gap, GapKind, Sample},
};

/// What each performance agent can do, by the index of its end port.
pub(in crate::collect) type KnownCapabilities = FxHashMap<usize, PmaCapabilities>;

/// One moment, on the wall clock and on the clock that counts from boot.
#[derive(Debug, Clone, Copy)]
pub(in crate::collect) struct Moment {
    pub time: SystemTime,
    pub uptime: Duration,
}

impl Moment {
    /// The present, which is `uptime` after boot.
    pub fn now(uptime: Duration) -> Self {
        Self {
            time: SystemTime::now(),
            uptime,
        }
    }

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
}

/// Which of the two attributes a reply is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Narrow,
    Extended,
}

impl CounterPoll {
    pub fn new(
        targets: Vec<Target>,
        slots: usize,
        capabilities: KnownCapabilities,
        started: Moment,
    ) -> Self {
        Self {
            unasked: 0..targets.len(),
            polled: Polled {
                targets,
                samples: vec![None; slots],
                gaps: Vec::new(),
                capabilities,
            },
            started,
        }
    }

    /// What the agent advertises, or else what every agent must have.
    fn claimed_capabilities(&self, target: &Target) -> PmaCapabilities {
        let known = self.polled.capabilities.get(&target.end_port);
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
        if !capabilities.has_wide_errors() {
            orders.push(ask_pma(lid, target, PmaQuery::Narrow { port }));
        }
        if capabilities.has_extended() {
            orders.push(ask_pma(lid, target, PmaQuery::Extended { port }));
        }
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
        let end_port = target.end_port;
        self.polled.capabilities.insert(end_port, capabilities);
        self.ask_all_ports(index, capabilities, orders);
    }

    fn on_counters(
        &mut self,
        index: usize,
        port: u8,
        form: Form,
        result: &Result<Packet, Failure>,
        now: Duration,
        orders: &mut Vec<Order>,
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
                if form == Form::Extended {
                    // Rates need the moment at which the traffic counters were read.
                    sample.time = time;
                    sample.uptime = now;
                }
                add_values(sample, form, reply, capabilities);
            }
            Err(failure) if form == Form::Extended && failure.is_unsupported() => {
                target.refused_extended = true;
                // Any other agent has been asked for the narrow counters already.
                if capabilities.has_wide_errors() {
                    orders.push(ask_pma(target.lid, index, PmaQuery::Narrow { port }));
                }
            }
            Err(failure) => {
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
        match self.polled.capabilities.get(&targets[index].end_port) {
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
        if !matches!(result, Err(Failure::TimedOut)) {
            self.polled.targets[index].has_answered = true;
        }
        match query {
            PmaQuery::Narrow { port } => {
                self.on_counters(index, port, Form::Narrow, &result, now, orders);
            }
            PmaQuery::Extended { port } => {
                self.on_counters(index, port, Form::Extended, &result, now, orders);
            }
            _ => self.on_capabilities(index, result, orders),
        }
    }

    fn finish(mut self) -> Polled {
        for target in &self.polled.targets {
            let mut capabilities = self.claimed_capabilities(target);
            if target.refused_extended {
                capabilities = capabilities.without_extended();
            }
            if capabilities.has_extended() {
                discard_narrow_traffic(target, &mut self.polled.samples);
            }
            if !target.has_answered {
                // It may come back with other firmware.
                self.polled.capabilities.remove(&target.end_port);
            } else if let Some(known) = self.polled.capabilities.get_mut(&target.end_port) {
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
                sample.set_narrow(counter, value);
            }
        }
        Form::Extended => {
            for (counter, value) in read_extended(reply, capabilities) {
                sample.set_wide(counter, value);
            }
        }
    }
}

/// If an agent's 64-bit traffic counters did not come, its 32-bit ones are no stand-in.
fn discard_narrow_traffic(target: &Target, samples: &mut [Option<Sample>]) {
    let traffic = CounterGroup::Traffic.counters();
    for port in &target.ports {
        if let Some(sample) = &mut samples[port.slot] {
            for counter in traffic - sample.wide {
                sample.discard(counter);
            }
        }
    }
}
