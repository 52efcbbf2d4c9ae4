//! Asking each subnet manager for its SMInfo.
//!
//! A manager is a process, and its port's IsSM bit tells whether that process exists. The bit is
//! read first, so a manager that is gone is told from one that is busy, and one that has started
//! again is found at once.

use std::time::Duration;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::EndPort,
    },
    mad::{
        PortInfo, Request, SmInfo, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Failure, Gap, GapKind, SubnetManager},
};

pub(in crate::collect) struct SmPoll<'a> {
    end_ports: &'a [EndPort],
    /// The end ports that run a manager or once did, as indexes.
    to_ask: Vec<usize>,
    status: SubnetStatus,
}

#[derive(Default)]
pub(in crate::collect) struct SubnetStatus {
    /// Those that answered, by GUID.
    pub managers: Vec<SubnetManager>,
    /// Those that did not.
    pub gaps: Vec<Gap>,
    /// The end ports that did not answer themselves or had another LID, as indexes.
    pub unconfirmed: Vec<usize>,
}

impl<'a> SmPoll<'a> {
    pub fn new(end_ports: &'a [EndPort], to_ask: Vec<usize>) -> Self {
        Self {
            end_ports,
            to_ask,
            status: SubnetStatus::default(),
        }
    }

    fn on_port_info(
        &mut self,
        index: usize,
        answer: Result<PortInfo, Failure>,
        orders: &mut Vec<Order>,
    ) {
        let end_port = &self.end_ports[index];
        match answer {
            Ok(info) => {
                if info.lid != end_port.lid() {
                    self.status.unconfirmed.push(index);
                }
                if info.capabilities.runs_subnet_manager() {
                    orders.push(end_port.ask(index, SmpQuery::SmInfo));
                }
            }
            Err(failure) => {
                self.status.unconfirmed.push(index);
                if end_port.runs_subnet_manager() {
                    self.on_sm_info(end_port, Err(failure));
                }
            }
        }
    }

    fn on_sm_info(&mut self, end_port: &EndPort, answer: Result<SmInfo, Failure>) {
        match answer {
            Ok(info) => self.status.managers.push(SubnetManager {
                guid: end_port.id.guid,
                port_guid: end_port.port_guid,
                lid: end_port.lid(),
                state: info.state,
                priority: info.priority,
                activity: info.activity,
            }),
            Err(failure) => {
                let gap = Gap::at(end_port.id, GapKind::SubnetManager, failure);
                self.status.gaps.push(gap);
            }
        }
    }
}

impl Collector for SmPoll<'_> {
    const SPEC: Spec = Spec {
        name: "subnet managers",
        classes: &[MadClass::Smp],
        cadence: Cadence::EverySweep,
        priority: Priority::Foreground,
    };

    type Output = SubnetStatus;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for &index in &self.to_ask {
            let end_port = &self.end_ports[index];
            orders.push(end_port.ask(index, SmpQuery::port_info(end_port.id.port)));
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let Request::Smp { query, .. } = order.request else {
            return;
        };
        let index = order.tag.index;
        if query == SmpQuery::SmInfo {
            self.on_sm_info(
                &self.end_ports[index],
                result.map(|reply| SmInfo::decode(&reply)),
            );
        } else {
            self.on_port_info(index, result.map(|reply| PortInfo::decode(&reply)), orders);
        }
    }

    fn finish(mut self) -> SubnetStatus {
        let managers = &mut self.status.managers;
        managers.sort_by_key(|manager| (manager.guid, manager.port_guid));
        // One on an XDR port answers on each of its planes.
        managers.dedup_by_key(|manager| (manager.guid, manager.port_guid, manager.lid));
        self.status
    }
}
