//! Checking by directed route that a device still holds the LID that it was discovered with.
//!
//! Counters are asked for by LID, and their replies carry no GUID. After the subnet manager has
//! given a LID to another device, that device's counters would pass for the first one's, and a
//! reset would hit the wrong port. NodeInfo shows who is at the end of the route, and then PortInfo
//! shows its LID.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::EndPort,
    },
    mad::{
        NodeInfo, Packet, PortInfo, Request, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Failure, PortState},
};

/// When a link near us fails, most routes are dead, and waiting for each would take minutes.
const MAX_TIMEOUTS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::collect) enum LidStatus {
    Confirmed,
    /// The route leads to another device, or the device has another LID.
    Moved,
    Unconfirmed,
}

/// What has been found so far.
#[derive(Debug, Default)]
pub(in crate::collect) struct LidStatuses {
    by_end_port: FxHashMap<usize, LidStatus>,
    timeouts: usize,
}

impl LidStatuses {
    /// `None` if that end port was not asked, or has not finished answering.
    pub fn of(&self, end_port: usize) -> Option<LidStatus> {
        self.by_end_port.get(&end_port).copied()
    }

    pub fn has_any_moved(&self) -> bool {
        let mut statuses = self.by_end_port.values();
        statuses.any(|&status| status == LidStatus::Moved)
    }
}

pub(in crate::collect) struct LidValidation<'a> {
    end_ports: &'a [EndPort],
    /// Indexes into `end_ports`.
    to_ask: Vec<usize>,
    pub statuses: LidStatuses,
}

impl<'a> LidValidation<'a> {
    pub fn new(end_ports: &'a [EndPort], to_ask: Vec<usize>) -> Self {
        Self {
            end_ports,
            to_ask,
            statuses: LidStatuses::default(),
        }
    }
}

impl Collector for LidValidation<'_> {
    const SPEC: Spec = Spec {
        name: "LID validation",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = LidStatuses;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for &index in &self.to_ask {
            orders.push(self.end_ports[index].ask(index, SmpQuery::NodeInfo));
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let Request::Smp { query, .. } = order.request else {
            return;
        };
        let index = order.tag.index;
        let end_port = &self.end_ports[index];
        let status = match result {
            Ok(reply) if query == SmpQuery::NodeInfo => {
                if is_same_device(end_port, &reply) {
                    orders.push(end_port.ask(index, SmpQuery::port_info(end_port.id.port)));
                    return;
                }
                LidStatus::Moved
            }
            Ok(reply) => lid_status(end_port, &PortInfo::decode(&reply)),
            Err(failure) => {
                if failure == Failure::TimedOut {
                    self.statuses.timeouts += 1;
                }
                LidStatus::Unconfirmed
            }
        };
        self.statuses.by_end_port.insert(index, status);
    }

    fn finish(self) -> LidStatuses {
        self.statuses
    }

    fn still_wants(&self, _: &Order) -> bool {
        self.statuses.timeouts < MAX_TIMEOUTS
    }
}

fn is_same_device(end_port: &EndPort, node_info: &Packet) -> bool {
    NodeInfo::decode(node_info)
        .is_some_and(|info| info.guid == end_port.id.guid && info.end_port() == end_port.id.port)
}

fn lid_status(end_port: &EndPort, info: &PortInfo) -> LidStatus {
    // A port that is not active may hold a LID that has since been given to another.
    let is_routed = end_port.is_switch() || info.state == Some(PortState::Active);
    if !is_routed {
        LidStatus::Unconfirmed
    } else if info.lid == end_port.lid() {
        LidStatus::Confirmed
    } else {
        LidStatus::Moved
    }
}
