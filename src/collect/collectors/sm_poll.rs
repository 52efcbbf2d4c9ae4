//! The few SMPs that begin every sweep: each subnet manager's SMInfo, and the local PortInfo.

use std::time::Duration;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::{EndPort, LOCAL_END_PORT},
    },
    mad::{
        PortInfo, Request, SmInfo, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Failure, Gap, GapKind, SubnetManager},
};

pub(in crate::collect) struct SmPoll<'a> {
    end_ports: &'a [EndPort],
    status: SubnetStatus,
}

pub(in crate::collect) struct SubnetStatus {
    /// This host's port. It tells which manager is master, and whether anything can be read at all.
    pub local_port: Result<PortInfo, Failure>,
    /// Those that answered, by GUID.
    pub managers: Vec<SubnetManager>,
    /// Those that did not.
    pub gaps: Vec<Gap>,
}

impl<'a> SmPoll<'a> {
    pub fn new(end_ports: &'a [EndPort]) -> Self {
        Self {
            end_ports,
            status: SubnetStatus {
                local_port: Err(Failure::TimedOut),
                managers: Vec::new(),
                gaps: Vec::new(),
            },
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
        for (index, end_port) in self.end_ports.iter().enumerate() {
            if end_port.runs_subnet_manager() {
                orders.push(end_port.ask(index, SmpQuery::SmInfo));
            }
        }
        let local = &self.end_ports[LOCAL_END_PORT];
        orders.push(local.ask(LOCAL_END_PORT, SmpQuery::port_info(local.id.port)));
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, _: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let Request::Smp { query, .. } = order.request else {
            return;
        };
        if query == SmpQuery::SmInfo {
            let answer = result.map(|reply| SmInfo::decode(&reply));
            self.on_sm_info(&self.end_ports[order.tag.index], answer);
        } else {
            self.status.local_port = result.map(|reply| PortInfo::decode(&reply));
        }
    }

    fn finish(mut self) -> SubnetStatus {
        let managers = &mut self.status.managers;
        managers.sort_by_key(|manager| (manager.guid, manager.port_guid));
        self.status
    }
}
