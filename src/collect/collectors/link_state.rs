//! A quick look at single ports, at one SMP each, to see whether they are still as they were.
//!
//! It goes by the stored routes, which may be out of date. So it changes nothing itself: whatever
//! differs is only put in doubt, for a recheck.

use std::{collections::VecDeque, time::Duration};

use rustc_hash::FxHashMap;

use crate::{
    collect::{
        MKeys,
        collector::{Cadence, Collector, Spec},
        doubts::Doubts,
        end_port::{EndPort, LOCAL_END_PORT},
    },
    mad::{
        PortInfo, Request, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Failure, PhysState, Port, PortId, Speed, Topology},
};

/// What to ask.
#[derive(Debug, Default)]
pub(in crate::collect) struct Questions {
    /// The ports whose state is to be read.
    pub states: Vec<PortId>,
    /// The switch ports whose peers were silent, and are to be probed.
    pub probes: Vec<PortId>,
    /// More such ports. Peers often recover together, so each that answers brings two of these on.
    pub waiting_probes: VecDeque<PortId>,
}

impl Questions {
    pub fn is_empty(&self) -> bool {
        self.states.is_empty() && self.probes.is_empty()
    }
}

#[derive(Debug, Default)]
pub(in crate::collect) struct Answers {
    pub doubts: Doubts,
    /// What was left unasked because routes had failed. It can be asked after the recheck.
    pub left: Questions,
}

pub(in crate::collect) struct LinkState<'a> {
    topology: &'a Topology,
    end_ports: &'a [EndPort],
    /// Indexes into `end_ports`.
    index_by_id: FxHashMap<PortId, usize>,
    keys: &'a MKeys,
    questions: Questions,
    /// When a link near us fails, most routes are dead, and waiting for each would take minutes.
    has_route_failed: bool,
    answers: Answers,
}

impl<'a> LinkState<'a> {
    pub fn new(
        topology: &'a Topology,
        end_ports: &'a [EndPort],
        keys: &'a MKeys,
        questions: Questions,
    ) -> Self {
        let ids = end_ports.iter().map(|end_port| end_port.id);
        Self {
            topology,
            end_ports,
            index_by_id: ids.zip(0..).collect(),
            keys,
            questions,
            has_route_failed: false,
            answers: Answers::default(),
        }
    }

    /// The index of the end port that answers for that port.
    fn serving(&self, id: PortId) -> Option<usize> {
        let end = self.topology.find_port(id)?;
        self.index_by_id.get(&EndPort::id_serving(end)).copied()
    }

    fn probe(&self, id: PortId) -> Option<Order> {
        let index = self.serving(id)?;
        self.end_ports[index].probe(index, id.port, self.keys)
    }

    fn on_state(&mut self, end_port: &EndPort, id: PortId, info: &PortInfo) {
        let (Some(before), Some(known)) = (self.topology.find_port(id), &end_port.info) else {
            return;
        };
        let mut now = Port::default();
        info.describe(known.capabilities, &mut now);
        if has_changed(before.port, &now) {
            self.answers.doubts.add(id);
        }
    }
}

/// A port without a link goes back and forth between polling and training, which is no change.
fn has_changed(before: &Port, now: &Port) -> bool {
    let is_disabled = |port: &Port| port.phys_state == Some(PhysState::Disabled);
    // PortInfo alone cannot tell FDR10 from QDR.
    let speed_before = before.speed.map(|speed| {
        if speed == Speed::Fdr10 {
            Speed::Qdr
        } else {
            speed
        }
    });
    before.state != now.state
        || before.is_up() != now.is_up()
        || is_disabled(before) != is_disabled(now)
        || before.width != now.width
        || speed_before != now.speed
}

impl Collector for LinkState<'_> {
    const SPEC: Spec = Spec {
        name: "link state",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Answers;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for id in &self.questions.states {
            if let Some(index) = self.serving(*id)
                && let Some(info) = &self.end_ports[index].info
            {
                let extended_speeds = info.capabilities.has_extended_speeds();
                let query = SmpQuery::PortInfo {
                    port: id.port,
                    extended_speeds,
                };
                orders.push(self.end_ports[index].ask(index, query));
            }
        }
        orders.extend(
            self.questions
                .probes
                .iter()
                .filter_map(|&id| self.probe(id)),
        );
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let Request::Smp { query, .. } = order.request else {
            return;
        };
        let index = order.tag.index;
        let end_port = &self.end_ports[index];
        let SmpQuery::PortInfo {
            port,
            extended_speeds,
        } = query
        else {
            let id = PortId {
                port: order.tag.port,
                ..end_port.id
            };
            match result {
                Ok(_) => {
                    self.answers.doubts.add(id);
                    for _ in 0..2 {
                        let next = self.questions.waiting_probes.pop_front();
                        orders.extend(next.and_then(|id| self.probe(id)));
                    }
                }
                Err(Failure::Withdrawn) => self.answers.left.probes.push(id),
                Err(_) => {}
            }
            return;
        };

        let id = PortId {
            port,
            ..end_port.id
        };
        match result {
            Ok(reply) => self.on_state(end_port, id, &PortInfo::decode(&reply)),
            Err(Failure::Withdrawn) => self.answers.left.states.push(id),
            Err(Failure::TimedOut) => {
                self.has_route_failed = true;
                self.answers.doubts.add(id);
                let local = &self.end_ports[LOCAL_END_PORT];
                self.answers
                    .doubts
                    .add_route(self.topology, local, end_port);
            }
            // A switch may refuse the flag that asks for the extended speeds.
            Err(Failure::Refused(_)) if extended_speeds => {
                orders.push(end_port.ask(index, SmpQuery::port_info(port)));
            }
            Err(_) => {}
        }
    }

    fn still_wants(&self, _: &Order) -> bool {
        !self.has_route_failed
    }

    fn finish(self) -> Answers {
        self.answers
    }
}
