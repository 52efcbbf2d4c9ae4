//! Which devices to ask, and when: the collector behind `--phy`.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    device::{Device, Question},
    port::Occasion,
};
use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        collectors::counters::{Moment, Target},
        measurement::SweepView,
    },
    mad::{
        Packet, Request,
        engine::{Agent, Completion, MadClass, Order, Priority, Tag},
        vendor::{VsKey, data_in_hex},
    },
    model::{
        Failure, GapCause, Lid, Measurements, Node, PortId, RawReply, Time, Topology, sorted_gaps,
    },
};

/// A storm of errors must not turn into a storm of requests.
const MAX_SUSPECTS: usize = 64;
/// So many ports are always read again as soon as they are due.
const FEWEST_PORTS_IN_A_SWEEP: usize = 8192;

pub(super) struct Reader {
    interval: Duration,
    reads_signal_every_sweep: bool,
    /// By a number that is never used again, which its orders carry.
    contacts: FxHashMap<usize, Box<Contact>>,
    number_of_end_port: FxHashMap<PortId, usize>,
    next_number: usize,
    clock: Option<Moment>,
    raw_replies: Option<Vec<RawReply>>,
}

/// A device, and how to reach it.
struct Contact {
    device: Device,
    lid: Lid,
    key: VsKey,
    asked: Option<Question>,
    /// One that the last sweep did not reach is neither asked nor reported.
    is_in_reach: bool,
}

impl Reader {
    pub fn new(interval: Duration, reads_signal_every_sweep: bool, keeps_replies: bool) -> Self {
        Self {
            interval,
            reads_signal_every_sweep,
            contacts: FxHashMap::default(),
            number_of_end_port: FxHashMap::default(),
            next_number: 0,
            clock: None,
            raw_replies: keeps_replies.then(Vec::new),
        }
    }

    /// Adds what this sweep makes due, and starts asking the devices that were idle.
    pub fn follow(&mut self, sweep: &SweepView, now: Moment, orders: &mut Vec<Order>) {
        let mut ports_left = self.ports_to_read_again(sweep, now);
        self.clock = Some(now);
        let occasions = occasions_in(sweep);
        for contact in self.contacts.values_mut() {
            contact.is_in_reach = false;
        }
        for target in sweep.targets {
            let end_port = &sweep.end_ports[target.end_port];
            let Some(node) = sweep
                .topology
                .node(end_port.id.guid)
                .filter(|node| !node.is_sharp())
            else {
                continue;
            };
            let number = self.number_for(
                end_port.id,
                node,
                target.lid,
                sweep.keys.vs_key_of(end_port.port_guid),
            );
            let Some(contact) = self.contacts.get_mut(&number) else {
                continue;
            };
            contact.is_in_reach = true;
            if !node.is_nvidias() {
                contact
                    .device
                    .leave_alone(GapCause::Unsupported, now.uptime);
            }
            if occasions.get(&end_port.id) == Some(&Occasion::Bounce) {
                contact.device.end_short_rest();
            }
            if contact.device.is_resting(now.uptime) {
                continue;
            }

            let last = contact.device.last_regular_reading;
            let is_due = Cadence::Every(self.interval).is_due(last, now.uptime);
            let usual = if is_due && (last.is_none() || ports_left > 0) {
                ports_left = ports_left.saturating_sub(target.ports.len());
                contact.device.last_regular_reading = Some(now.uptime);
                contact.device.plan_regular_reading();
                Some(Occasion::Regular)
            } else {
                self.reads_signal_every_sweep
                    .then_some(Occasion::SecondReading)
            };
            plan_ports(&mut contact.device, sweep.topology, node, target, |id| {
                occasions.get(&id).copied().max(usual)
            });
            orders.extend(contact.next_order(number));
        }

        // A device keeps its rest through an absence, and everything else is read anew.
        self.contacts
            .retain(|_, contact| contact.is_in_reach || contact.device.is_resting(now.uptime));
        self.number_of_end_port
            .retain(|_, number| self.contacts.contains_key(number));
    }

    /// All devices are first read together, and would ever after fall due together: a burst of
    /// requests, with the old values and the new both in memory. A sweep that takes at most twice
    /// its share of the interval spreads them out.
    fn ports_to_read_again(&self, sweep: &SweepView, now: Moment) -> usize {
        let ports: usize = sweep.targets.iter().map(|target| target.ports.len()).sum();
        let pause = self
            .clock
            .map(|last| now.uptime.saturating_sub(last.uptime));
        let share = pause.map_or(1.0, |pause| pause.div_duration_f64(self.interval));
        let of_this_sweep = ports as f64 * (2.0 * share).min(1.0);
        (of_this_sweep as usize).max(FEWEST_PORTS_IN_A_SWEEP)
    }

    /// With another LID or key, nothing that is under way can be trusted, and a rest may be needless.
    fn number_for(&mut self, end_port: PortId, node: &Node, lid: Lid, key: VsKey) -> usize {
        if let Some(&number) = self.number_of_end_port.get(&end_port) {
            let contact = self.contacts.get(&number);
            if contact.is_some_and(|contact| contact.lid == lid && contact.key == key) {
                return number;
            }
            self.contacts.remove(&number);
        }
        let number = self.next_number;
        self.next_number += 1;
        let contact = Contact {
            device: Device::new(node.guid, node.is_switch()),
            lid,
            key,
            asked: None,
            is_in_reach: true,
        };
        self.contacts.insert(number, Box::new(contact));
        self.number_of_end_port.insert(end_port, number);
        number
    }

    pub fn report(&self, measurements: &mut Measurements) {
        for contact in self.contacts.values().filter(|contact| contact.is_in_reach) {
            contact.device.report(measurements);
        }
        // A map that is built in one go is packed, and takes a third less memory.
        measurements.ports = std::mem::take(&mut measurements.ports)
            .into_iter()
            .collect();
        measurements.phy_gaps = sorted_gaps(std::mem::take(&mut measurements.phy_gaps));
        if let Some(replies) = &self.raw_replies {
            measurements.raw_replies = replies.as_slice().into();
        }
    }
}

/// Both ends of each link that has bounced, or has new errors.
fn occasions_in(sweep: &SweepView) -> FxHashMap<PortId, Occasion> {
    let notable = || sweep.notable_ports.iter();
    let suspects = notable()
        .filter(|port| port.has_new_errors)
        .take(MAX_SUSPECTS);
    let suspects = suspects.map(|port| (port.id, Occasion::Suspect));
    let bounced = notable().filter(|port| port.has_link_failed);
    let mut occasions = FxHashMap::default();
    for (id, occasion) in suspects.chain(bounced.map(|port| (port.id, Occasion::Bounce))) {
        let remote = sweep.topology.find_port(id).and_then(|end| end.port.remote);
        occasions.extend([id].into_iter().chain(remote).map(|end| (end, occasion)));
    }
    occasions
}

/// The ports that are up, and on a switch those that have lost their link, which can tell why.
fn plan_ports(
    device: &mut Device,
    topology: &Topology,
    node: &Node,
    target: &Target,
    occasion_of: impl Fn(PortId) -> Option<Occasion>,
) {
    for port in &node.ports {
        let id = node.port_id(port);
        let record = device.ports.get(&port.number);
        let was_up = record.is_some_and(|record| record.is_up);
        let has_lost_link =
            node.is_switch() && port.is_down() && (was_up || port.lost_peer().is_some());
        // The port of a SHARP node is inside the chip.
        let peer = port.remote.and_then(|remote| topology.node(remote.guid));
        let is_cabled = target.has_port(id) && !peer.is_some_and(Node::is_sharp);
        if !is_cabled && !has_lost_link {
            device.ports.remove(&port.number);
            continue;
        }

        let has_changed =
            record.is_none_or(|record| record.is_up != is_cabled || record.remote != port.remote);
        let record = device.ports.entry(port.number).or_default();
        record.is_up = is_cabled;
        record.remote = port.remote;
        if has_changed {
            device.plan_port(port.number, Occasion::Bounce);
        } else if is_cabled && let Some(occasion) = occasion_of(id) {
            device.plan_port(port.number, occasion);
        }
    }
}

impl Contact {
    /// None while a request is under way, so that there is never more than one.
    fn next_order(&mut self, number: usize) -> Option<Order> {
        if self.asked.is_some() {
            return None;
        }
        let question = *self.asked.insert(self.device.next_question()?);
        Some(Order {
            agent: Agent::Firmware(self.device.guid),
            request: Request::Vendor {
                lid: self.lid,
                key: self.key,
                query: question.query,
            },
            tag: Tag::at(number),
        })
    }

    fn raw_reply(&self, question: Question, result: &Result<Packet, Failure>) -> RawReply {
        RawReply {
            guid: self.device.guid,
            request: format!("{:#06x} {:?}", question.query.register_id(), question.query),
            data: result.as_ref().ok().map(data_in_hex),
            error: result.as_ref().err().map(ToString::to_string),
        }
    }
}

impl Collector for Reader {
    const SPEC: Spec = Spec {
        name: "physical layer",
        classes: &[MadClass::Vendor],
        cadence: Cadence::EverySweep,
        priority: Priority::Background,
    };

    type Output = ();

    fn start(&mut self, _orders: &mut Vec<Order>) {}

    fn still_wants(&self, order: &Order) -> bool {
        self.contacts.contains_key(&order.tag.index)
    }

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        let number = completion.order.tag.index;
        let (Some(contact), Some(clock)) = (self.contacts.get_mut(&number), self.clock) else {
            return;
        };
        let Some(question) = contact.asked.take() else {
            return;
        };
        if let Some(replies) = &mut self.raw_replies {
            replies.push(contact.raw_reply(question, &completion.result));
        }
        let time = Time::new(clock.time + now.saturating_sub(clock.uptime));
        contact
            .device
            .on_answer(question, completion.result, now, time);
        orders.extend(contact.next_order(number));
    }

    fn finish(self) {}
}
