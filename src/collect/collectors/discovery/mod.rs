//! Discovery by directed route, which needs no subnet manager.
//!
//! It is a breadth-first search from the local port, with many requests in flight. A NodeInfo sent
//! through a port whose link is up is a *probe*, and its answer names the far end. Each new node is
//! asked for its description and its PortInfos, and each port of a new switch is probed in turn.

mod finish;
mod links;
mod merge;
mod notes;
mod probe_limit;
mod recheck;
mod reroute;
mod ways;

use std::{sync::Arc, time::Duration};

pub(in crate::collect) use finish::{Addresses, Found};
use links::{Arrival, Probe};
use notes::Notes;
pub(in crate::collect) use recheck::Recheck;

use crate::{
    collect::{
        MKeys,
        collector::{Cadence, Collector, Spec},
        end_port::LOCAL_END_PORT,
    },
    mad::{
        Fdr10, NodeInfo, Packet, PortInfo, Request, Route, SmpQuery, SwitchInfo,
        engine::{Agent, Completion, MadClass, Order, PortLost, Priority, Tag},
        node_description, pkeys_in, settings_in,
    },
    model::{
        Failure, Guid, Lid, PortId, PortState, Speed, Topology,
        audit::{Membership, Partition, PartitionTable, PortSettings},
    },
};

/// A port that discovery has just found active, and so can be asked for its counters.
#[derive(Debug, Clone, Copy)]
pub(in crate::collect) struct ActivePort {
    /// The index of the end port that answers for it.
    pub end_port: usize,
    pub lid: Lid,
    pub id: PortId,
}

pub(in crate::collect) struct Discovery {
    notes: Notes,
    local_port_guid: Guid,
    /// Why the local port did not answer, if it did not.
    local_failure: Option<Failure>,
    /// Counters can be read only through an active port.
    is_local_port_active: bool,
    active_port: Option<ActivePort>,
}

impl Discovery {
    /// `earlier` is the topology that was known before, if any. It only saves timeouts.
    pub fn new(
        keys: Arc<MKeys>,
        local_port_guid: Guid,
        limited_in: Option<Partition>,
        earlier: Arc<Topology>,
    ) -> Self {
        Self {
            notes: Notes::new(keys, limited_in, earlier),
            local_port_guid,
            local_failure: None,
            is_local_port_active: false,
            active_port: None,
        }
    }

    pub fn node_count(&self) -> usize {
        self.notes.nodes.len()
    }

    /// The port that the last answer showed to be active, if it did.
    pub fn take_active_port(&mut self) -> Option<ActivePort> {
        self.active_port.take()
    }

    fn on_node_info(
        &mut self,
        probed: Option<PortId>,
        route: Route,
        result: Result<Packet, Failure>,
        orders: &mut Vec<Order>,
    ) {
        let answer = result.and_then(|reply| NodeInfo::decode(&reply).ok_or(Failure::Malformed));
        let arrival = answer.map(|info| Arrival { info, route });
        match (probed, arrival) {
            (Some(near), arrival) => {
                links::on_probe(&mut self.notes, Probe { near, arrival }, orders);
            }
            (None, Ok(Arrival { info, route })) => self.notes.add_node(info, route, orders),
            (None, Err(failure)) => self.local_failure = Some(failure),
        }
    }

    fn on_reply(&mut self, visit: usize, query: SmpQuery, reply: &Packet, orders: &mut Vec<Order>) {
        match query {
            SmpQuery::NodeDescription => {
                self.notes.node_of_visit(visit).description = Some(node_description(reply));
            }
            SmpQuery::SwitchInfo => {
                let info = SwitchInfo::decode(reply);
                self.notes.node_of_visit(visit).enhanced_port0 = Some(info.enhanced_port0);
                self.notes.visits[visit].end_port.partition_entries = info.partition_entries;
                self.notes.visits[visit].can_enforce = Some(info.can_enforce);
            }
            SmpQuery::PortInfo { port, .. } => {
                let info = PortInfo::decode(reply);
                self.note_settings(visit, port, info, settings_in(reply));
                self.on_port_info(visit, port, info, orders);
            }
            SmpQuery::PKeys { .. } => {
                let table: PartitionTable = pkeys_in(reply).collect();
                let membership = self.notes.limited_in.and_then(|it| table.membership_of(it));
                let end_port = &mut self.notes.visits[visit].end_port;
                end_port.is_partitioned_off = membership == Some(Membership::Limited);
            }
            SmpQuery::Fdr10 { port } => {
                let guid = self.notes.visits[visit].end_port.id.guid;
                if let Some(port) = self.notes.port_mut(PortId { guid, port }) {
                    Fdr10::describe(reply, port);
                }
            }
            _ => {}
        }
    }

    fn on_failure(
        &mut self,
        visit: usize,
        query: SmpQuery,
        failure: Failure,
        orders: &mut Vec<Order>,
    ) {
        match query {
            // A switch may refuse the flag that asks for the extended speeds.
            SmpQuery::PortInfo {
                port,
                extended_speeds: true,
            } if matches!(failure, Failure::Refused(_)) => {
                orders.push(self.notes.ask(visit, SmpQuery::port_info(port)));
            }
            // A discovery is whole without these, and a device may well refuse them.
            SmpQuery::Fdr10 { .. } | SmpQuery::SwitchInfo | SmpQuery::PKeys { .. } => {}
            _ => self.notes.visits[visit].note_failure(query, failure),
        }
    }

    /// A port has not been given its settings until it is active.
    fn note_settings(&mut self, visit: usize, port: u8, info: PortInfo, read: PortSettings) {
        let end_port = &self.notes.visits[visit].end_port;
        let settings = match port {
            0 => read.of_switch(),
            _ if info.state != Some(PortState::Active) => return,
            _ if end_port.is_switch() => read.of_switch_port(),
            _ => read.of_adapter(),
        };
        let guid = end_port.id.guid;
        self.notes.settings.insert(PortId { guid, port }, settings);
    }

    fn on_port_info(&mut self, index: usize, number: u8, info: PortInfo, orders: &mut Vec<Order>) {
        let visit = &mut self.notes.visits[index];
        if number == visit.end_port.id.port {
            visit.end_port.info = Some(info);
        }
        let Some(end_port_info) = visit.end_port.info else {
            return;
        };
        let found = &mut self.notes.nodes[visit.node];
        let Some(position) = found.node.port_position(number) else {
            self.on_switch_port_0(index, info, orders);
            return;
        };
        // Only switches forward, and the local node is left only by the port that was opened.
        let can_forward = found.node.is_switch() || index == LOCAL_END_PORT;
        let port = &mut found.node.ports[position];
        port.lid = end_port_info.lid;
        port.lmc = end_port_info.lmc;
        info.describe(end_port_info.capabilities, port);

        if index == LOCAL_END_PORT && port.is_active() {
            self.is_local_port_active = true;
        }
        if self.is_local_port_active
            && port.is_active()
            && let Some(lid) = port.lid
        {
            self.active_port = Some(ActivePort {
                end_port: index,
                lid,
                id: PortId {
                    guid: visit.end_port.id.guid,
                    port: number,
                },
            });
        }
        // FDR10 shows as QDR in PortInfo. Only a vendor attribute tells them apart.
        if port.speed == Some(Speed::Qdr) && found.info.knows_fdr10() {
            orders.push(visit.end_port.ask(index, SmpQuery::Fdr10 { port: number }));
        }
        if info.phys_state.is_none() {
            visit.note_failure(SmpQuery::port_info(number), Failure::Malformed);
        } else if can_forward && info.is_link_up() && port.remote.is_none() {
            self.notes.probe(index, number, orders);
        }
    }

    /// Port 0 holds the LID and the capabilities of all a switch's ports, so it is read first.
    fn on_switch_port_0(&mut self, index: usize, info: PortInfo, orders: &mut Vec<Order>) {
        for port in &mut self.notes.node_of_visit(index).ports {
            port.lid = info.lid;
            port.lmc = info.lmc;
        }
        self.notes.ask_switch_ports(index, orders);
    }
}

/// The port that an order leaves by, if it is a probe.
fn probed_port(order: &Order) -> Option<PortId> {
    match order.agent {
        Agent::Beyond(guid) => Some(PortId {
            guid,
            port: order.tag.port,
        }),
        _ => None,
    }
}

impl Collector for Discovery {
    const SPEC: Spec = Spec {
        name: "discovery",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Discovery,
    };

    type Output = Result<Found, PortLost>;

    /// A route of no hops reaches the local node.
    fn start(&mut self, orders: &mut Vec<Order>) {
        orders.push(Order {
            agent: Agent::Sma(self.local_port_guid),
            request: Request::Smp {
                route: Route::default(),
                m_key: self.notes.keys.of(Some(self.local_port_guid)),
                query: SmpQuery::NodeInfo,
            },
            tag: Tag::default(),
        });
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let probed = probed_port(&order);
        let Request::Smp { route, query, .. } = order.request else {
            return;
        };
        let visit = order.tag.index;
        match result {
            _ if query == SmpQuery::NodeInfo => self.on_node_info(probed, route, result, orders),
            Ok(reply) => self.on_reply(visit, query, &reply, orders),
            Err(failure) => self.on_failure(visit, query, failure, orders),
        }
    }

    /// By now every other way to a node that fell silent is known.
    fn on_idle(&mut self, orders: &mut Vec<Order>) {
        reroute::try_other_routes(&mut self.notes, orders);
    }

    /// A probe is needless once the far end has found the link.
    fn still_wants(&self, order: &Order) -> bool {
        let Some(near) = probed_port(order) else {
            return true;
        };
        let port = self.notes.port(near);
        port.is_some_and(|port| port.remote.is_none())
    }

    fn finish(self) -> Self::Output {
        let Some(failure) = self.local_failure else {
            return Ok(finish::conclude(self.notes));
        };
        let hint = match failure {
            Failure::TimedOut => "; if the fabric has an M_Key, give --m-key-file",
            _ => "",
        };
        Err(PortLost(format!(
            "the local port does not answer SMPs ({failure}){hint}"
        )))
    }
}
