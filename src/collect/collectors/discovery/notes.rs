//! What a discovery has found so far, and the questions that each new node or port leads to.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::probe_limit::ProbeLimit;
use crate::{
    collect::{
        MKeys,
        end_port::{EndPort, LOCAL_END_PORT},
    },
    mad::{NodeInfo, Route, SmpQuery, engine::Order},
    model::{
        Failure, GapCause, Guid, Node, Port, PortId, Topology,
        audit::{Partition, PortSettings},
    },
};

// A subnet has 49,151 LIDs. These bound the search when a device makes up nodes without end.
const MAX_NODES: usize = 1 << 16;
const MAX_PORTS: usize = 1 << 20;

pub(super) struct Notes {
    pub keys: Arc<MKeys>,
    /// In the order in which they were found.
    pub nodes: Vec<FoundNode>,
    /// One for each end port. A visit's index is the index of its end port from then on.
    pub visits: Vec<Visit>,
    /// Why a probe gave no link. It becomes a gap, unless the other end supplies the link.
    pub unlinked: FxHashMap<PortId, GapCause>,
    pub probe_limit: ProbeLimit,
    /// `None` in a whole discovery.
    pub selection: Option<Selection>,
    /// The partition of counter queries, if the local port is only a limited member of it.
    pub limited_in: Option<Partition>,
    /// Of the active ports, and of each switch's port 0.
    pub settings: FxHashMap<PortId, PortSettings>,
    node_by_guid: FxHashMap<Guid, usize>,
    port_count: usize,
}

/// Which ports a recheck reads on the switches that it knows. It reads a new switch whole.
pub(super) struct Selection {
    pub known: Arc<Topology>,
    pub wanted: FxHashSet<PortId>,
    pub asked: FxHashSet<PortId>,
}

impl Selection {
    /// Whether to ask for that port now. It says so only once.
    fn take(&mut self, switch: &Node, port: &Port) -> bool {
        let id = switch.port_id(port);
        // Splitting a switch's ports renumbers them.
        let is_unknown = self.known.find_port(id).is_none_or(|known| {
            known.port.state.is_none() || known.node.port_count != switch.port_count
        });
        (is_unknown || self.wanted.contains(&id)) && self.asked.insert(id)
    }
}

pub(super) struct FoundNode {
    pub node: Node,
    /// The first answer, which tells the port that the first route arrives by.
    pub info: NodeInfo,
    /// An index into the visits.
    pub first_visit: usize,
    pub has_duplicate_guid: bool,
}

/// An end port, and how asking it has gone.
pub(super) struct Visit {
    pub end_port: EndPort,
    /// An index into the nodes.
    pub node: usize,
    pub failed: Vec<FailedQuery>,
    /// Whether a switch is able to enforce partitions.
    pub can_enforce: Option<bool>,
    /// The routes over which it fell silent, before the one that `end_port` has now.
    pub abandoned_routes: Vec<Route>,
}

pub(super) struct FailedQuery {
    pub query: SmpQuery,
    pub failure: Failure,
}

impl Visit {
    pub fn note_failure(&mut self, query: SmpQuery, failure: Failure) {
        self.failed.push(FailedQuery { query, failure });
    }
}

impl Notes {
    pub fn new(keys: Arc<MKeys>, limited_in: Option<Partition>, earlier: Arc<Topology>) -> Self {
        Self {
            keys,
            limited_in,
            settings: FxHashMap::default(),
            probe_limit: ProbeLimit::new(earlier),
            selection: None,
            nodes: Vec::new(),
            visits: Vec::new(),
            unlinked: FxHashMap::default(),
            node_by_guid: FxHashMap::default(),
            port_count: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES || self.port_count >= MAX_PORTS
    }

    pub fn node_index(&self, guid: Guid) -> Option<usize> {
        self.node_by_guid.get(&guid).copied()
    }

    pub fn node_of_visit(&mut self, visit: usize) -> &mut Node {
        &mut self.nodes[self.visits[visit].node].node
    }

    pub fn port(&self, id: PortId) -> Option<&Port> {
        self.nodes[self.node_index(id.guid)?].node.port(id.port)
    }

    pub fn port_mut(&mut self, id: PortId) -> Option<&mut Port> {
        let index = self.node_index(id.guid)?;
        let node = &mut self.nodes[index].node;
        let position = node.port_position(id.port)?;
        Some(&mut node.ports[position])
    }

    pub fn remote(&self, id: PortId) -> Option<PortId> {
        self.port(id)?.remote
    }

    pub fn set_remote(&mut self, id: PortId, remote: Option<PortId>) {
        if let Some(port) = self.port_mut(id) {
            port.remote = remote;
        }
    }

    pub fn ask(&self, visit: usize, query: SmpQuery) -> Order {
        self.visits[visit].end_port.ask(visit, query)
    }

    /// Notes a node that has answered for the first time, and asks it the rest.
    pub fn add_node(&mut self, info: NodeInfo, route: Route, orders: &mut Vec<Order>) {
        let mut node = Node {
            system_guid: info.system_guid,
            vendor_id: Some(info.vendor_id),
            device_id: Some(info.device_id),
            port_count: Some(info.port_count),
            ..Node::new(info.guid, info.kind)
        };
        let is_switch = node.is_switch();
        if is_switch {
            let numbers = 1..=info.port_count;
            node.ports = numbers.map(|number| unread_port(number, &info)).collect();
            self.port_count += node.ports.len();
        }

        let index = self.nodes.len();
        let first_visit = self.visits.len();
        self.node_by_guid.insert(info.guid, index);
        self.nodes.push(FoundNode {
            node,
            info,
            first_visit,
            has_duplicate_guid: false,
        });
        self.add_visit(index, info, route, orders);
        orders.push(self.ask(first_visit, SmpQuery::NodeDescription));
        if is_switch {
            orders.push(self.ask(first_visit, SmpQuery::SwitchInfo));
        }
    }

    /// Notes an end port of a known node, and asks for its PortInfo. Each port of an adapter is
    /// asked over its own cable, since the others may be on another fabric.
    pub fn add_visit(
        &mut self,
        node: usize,
        info: NodeInfo,
        route: Route,
        orders: &mut Vec<Order>,
    ) {
        let number = info.end_port();
        let owner = &mut self.nodes[node].node;
        let is_switch = owner.is_switch();
        if !is_switch {
            let position = owner.ports.partition_point(|port| port.number < number);
            owner.ports.insert(position, unread_port(number, &info));
            self.port_count += 1;
        }
        let end_port = EndPort {
            id: PortId {
                guid: info.guid,
                port: number,
            },
            port_guid: info.port_guid,
            route,
            m_key: self.keys.of(info.port_guid),
            info: None,
            has_duplicate_guid: false,
            partition_entries: if is_switch { 0 } else { info.partition_entries },
            is_partitioned_off: false,
        };
        let index = self.visits.len();
        orders.push(end_port.ask(index, SmpQuery::port_info(number)));
        if self.limited_in.is_some() && !is_switch && index != LOCAL_END_PORT {
            orders.push(end_port.ask(index, SmpQuery::PKeys { port: 0, block: 0 }));
        }
        self.visits.push(Visit {
            end_port,
            node,
            failed: Vec::new(),
            can_enforce: None,
            abandoned_routes: Vec::new(),
        });
    }

    /// Asks a switch about its ports, or in a recheck about those that are wanted. Port 0 must have
    /// been read, since it tells which speeds to ask for.
    pub fn ask_switch_ports(&mut self, index: usize, orders: &mut Vec<Order>) {
        let visit = &self.visits[index];
        let Some(info) = &visit.end_port.info else {
            return;
        };
        let extended_speeds = info.capabilities.has_extended_speeds();
        let switch = &self.nodes[visit.node].node;
        for port in &switch.ports {
            let selection = self.selection.as_mut();
            if selection.is_none_or(|selection| selection.take(switch, port)) {
                let query = SmpQuery::PortInfo {
                    port: port.number,
                    extended_speeds,
                };
                orders.push(visit.end_port.ask(index, query));
            }
        }
    }

    /// Asks who is beyond one port of a visited node.
    pub fn probe(&mut self, visit: usize, port: u8, orders: &mut Vec<Order>) {
        let end_port = &self.visits[visit].end_port;
        let near = PortId {
            guid: end_port.id.guid,
            port,
        };
        let Some(order) = end_port.probe(visit, port, &self.keys) else {
            self.unlinked.insert(near, GapCause::TooManyHops);
            return;
        };
        if let Some(switch) = self.probe_limit.switch_beyond(near)
            && self.node_index(switch).is_none()
            && !self.probe_limit.admit(switch, visit, near)
        {
            // It shares the fate of those that went, unless one of them is answered.
            self.unlinked.insert(near, Failure::TimedOut.into());
            return;
        }
        orders.push(order);
    }

    /// If the visit is to a switch, probes each of its ports that is up and has no known peer.
    pub fn probe_unlinked_ports(&mut self, visit: usize, orders: &mut Vec<Order>) {
        let node = self.node_of_visit(visit);
        if !node.is_switch() {
            return;
        }
        let ports = node.ports.iter();
        let unlinked = ports.filter(|port| port.is_up() && port.remote.is_none());
        let numbers: Vec<u8> = unlinked.map(|port| port.number).collect();
        for number in numbers {
            self.probe(visit, number, orders);
        }
    }
}

fn unread_port(number: u8, info: &NodeInfo) -> Port {
    Port {
        number,
        guid: info.port_guid,
        ..Port::default()
    }
}
