//! Discovery by directed route, which needs no subnet manager.
//!
//! A NodeInfo sent through a port whose link is up is a *probe*. Its answer names the far end.

mod finish;
mod links;
mod reroute;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    MKeys,
    survey::{ActivePort, LOCAL_SITE, Site},
};
use crate::{
    mad::{
        Fdr10, NodeInfo, Packet, PortInfo, Request, Route, SmpQuery, SwitchInfo,
        engine::{Agent, Completion, Failure, Order, Tag},
        node_description,
    },
    model::{Guid, Node, Port, PortId, Speed},
};

/// A subnet has 49,151 LIDs. These bound the walk when a device makes up nodes without end.
const MAX_NODES: usize = 1 << 16;
const MAX_PORTS: usize = 1 << 20;

/// A site, and how asking it has gone.
struct Visit {
    site: Site,
    node: usize,
    failed: Vec<(SmpQuery, Failure)>,
    abandoned_routes: Vec<Route>,
}

struct Found {
    node: Node,
    /// The first answer, which tells the port that the first route arrives by.
    info: NodeInfo,
    first_visit: usize,
    has_twin: bool,
}

pub(super) struct Walk {
    keys: Arc<MKeys>,
    found: Vec<Found>,
    by_guid: FxHashMap<Guid, usize>,
    visits: Vec<Visit>,
    port_count: usize,
    /// Why a probe gave no link. It is a gap unless the other end supplies the link.
    unlinked: FxHashMap<PortId, String>,
    start_failure: Option<Failure>,
    /// Counters can be read only through an active port.
    is_start_active: bool,
    /// What the last answer showed, if it was that.
    pub active_port: Option<ActivePort>,
}

impl Walk {
    pub fn start(keys: Arc<MKeys>, local_guid: Guid, next: &mut Vec<Order>) -> Self {
        let m_key = keys.of(Some(local_guid));
        let request = Request::Smp {
            route: Route::default(),
            m_key,
            query: SmpQuery::NodeInfo,
        };
        next.push(Order {
            agent: Agent::Sma(local_guid),
            request,
            tag: Tag::default(),
        });
        Self {
            keys,
            found: Vec::new(),
            by_guid: FxHashMap::default(),
            visits: Vec::new(),
            port_count: 0,
            unlinked: FxHashMap::default(),
            start_failure: None,
            is_start_active: false,
            active_port: None,
        }
    }

    pub fn node_count(&self) -> usize {
        self.found.len()
    }

    /// A probe is needless once the far end has found the link.
    pub fn still_wants(&self, order: &Order) -> bool {
        let Agent::Beyond(guid) = order.agent else {
            return true;
        };
        self.port(PortId {
            guid,
            port: order.tag.port,
        })
        .is_some_and(|port| port.remote.is_none())
    }

    pub fn advance(&mut self, Completion { order, result }: Completion, next: &mut Vec<Order>) {
        let Request::Smp { route, query, .. } = order.request else {
            return;
        };
        let visit = order.tag.index;
        match (query, result) {
            (SmpQuery::NodeInfo, result) => {
                let info =
                    result.and_then(|reply| NodeInfo::decode(&reply).ok_or(Failure::Malformed));
                match (order.agent, info) {
                    (Agent::Beyond(guid), info) => self.on_probe(
                        PortId {
                            guid,
                            port: order.tag.port,
                        },
                        route,
                        info,
                        next,
                    ),
                    (_, Ok(info)) => self.add_node(info, route, next),
                    (_, Err(failure)) => self.start_failure = Some(failure),
                }
            }
            (SmpQuery::NodeDescription, Ok(reply)) => {
                self.node_mut(visit).description = Some(node_description(&reply))
            }
            (SmpQuery::SwitchInfo, Ok(reply)) => {
                self.node_mut(visit).enhanced_port0 =
                    Some(SwitchInfo::decode(&reply).enhanced_port0);
            }
            (SmpQuery::PortInfo { port, .. }, Ok(reply)) => {
                self.on_port_info(visit, port, &reply, next)
            }
            (
                SmpQuery::PortInfo {
                    port,
                    extended_speeds: true,
                },
                Err(Failure::Refused(_)),
            ) => {
                next.push(self.ask(visit, SmpQuery::port_info(port)));
            }
            (SmpQuery::Fdr10 { port }, Ok(reply)) => {
                let guid = self.visits[visit].site.id.guid;
                self.port_mut(PortId { guid, port })
                    .into_iter()
                    .for_each(|port| Fdr10::describe(&reply, port));
            }
            // Both are optional: a device may well refuse them.
            (SmpQuery::Fdr10 { .. } | SmpQuery::SwitchInfo, Err(_)) => {}
            (_, Err(failure)) => self.visits[visit].failed.push((query, failure)),
            (_, Ok(_)) => {}
        }
    }

    fn ask(&self, visit: usize, query: SmpQuery) -> Order {
        self.visits[visit].site.ask(visit, query)
    }

    fn node_mut(&mut self, visit: usize) -> &mut Node {
        &mut self.found[self.visits[visit].node].node
    }

    fn port(&self, id: PortId) -> Option<&Port> {
        self.found[*self.by_guid.get(&id.guid)?].node.port(id.port)
    }

    fn port_mut(&mut self, id: PortId) -> Option<&mut Port> {
        let node = &mut self.found[*self.by_guid.get(&id.guid)?].node;
        node.port_position(id.port)
            .map(|position| &mut node.ports[position])
    }

    fn is_full(&self) -> bool {
        self.found.len() >= MAX_NODES || self.port_count >= MAX_PORTS
    }

    fn add_node(&mut self, info: NodeInfo, route: Route, next: &mut Vec<Order>) {
        let mut node = Node::new(info.guid, info.kind);
        node.system_guid = info.system_guid;
        node.vendor_id = Some(info.vendor_id);
        node.device_id = Some(info.device_id);
        node.port_count = Some(info.port_count);
        let is_switch = node.is_switch();
        if is_switch {
            node.ports.extend((1..=info.port_count).map(|number| Port {
                number,
                guid: info.port_guid,
                ..Port::default()
            }));
            self.port_count += node.ports.len();
        }
        let (index, visit) = (self.found.len(), self.visits.len());
        self.by_guid.insert(info.guid, index);
        self.found.push(Found {
            node,
            info,
            first_visit: visit,
            has_twin: false,
        });
        self.add_visit(index, info, route, next);
        next.push(self.ask(visit, SmpQuery::NodeDescription));
        if is_switch {
            next.push(self.ask(visit, SmpQuery::SwitchInfo));
        }
    }

    /// Each port of an end node is asked over its own cable: the others may be on another fabric.
    fn add_visit(&mut self, index: usize, info: NodeInfo, route: Route, next: &mut Vec<Order>) {
        let (node, number) = (&mut self.found[index].node, info.end_port());
        if !node.is_switch() {
            let position = node.ports.partition_point(|port| port.number < number);
            node.ports.insert(
                position,
                Port {
                    number,
                    guid: info.port_guid,
                    ..Port::default()
                },
            );
            self.port_count += 1;
        }
        let site = Site {
            id: PortId {
                guid: info.guid,
                port: number,
            },
            port_guid: info.port_guid,
            route,
            m_key: self.keys.of(info.port_guid),
            info: None,
            has_twin: false,
        };
        next.push(site.ask(self.visits.len(), SmpQuery::port_info(number)));
        self.visits.push(Visit {
            site,
            node: index,
            failed: Vec::new(),
            abandoned_routes: Vec::new(),
        });
    }

    fn on_port_info(&mut self, visit: usize, number: u8, reply: &Packet, next: &mut Vec<Order>) {
        let info = PortInfo::decode(reply);
        let Visit { site, node, .. } = &mut self.visits[visit];
        let found = &mut self.found[*node];
        if number == site.id.port {
            site.info = Some(info);
        }
        let Some(end_port) = site.info else { return };
        let Some(position) = found.node.port_position(number) else {
            // Port 0 holds the LID and capabilities of all a switch's ports, so it was read first.
            let extended_speeds = info.capabilities.has_extended_speeds();
            for port in &mut found.node.ports {
                (port.lid, port.lmc) = (info.lid, info.lmc);
                next.push(site.ask(
                    visit,
                    SmpQuery::PortInfo {
                        port: port.number,
                        extended_speeds,
                    },
                ));
            }
            return;
        };
        // Only switches forward, and the start is left only by the port that was opened.
        let can_forward = found.node.is_switch() || visit == LOCAL_SITE;
        let port = &mut found.node.ports[position];
        (port.lid, port.lmc) = (end_port.lid, end_port.lmc);
        info.describe(end_port.capabilities, port);
        self.is_start_active |= visit == LOCAL_SITE && port.is_active();
        if let Some(lid) = port
            .lid
            .filter(|_| self.is_start_active && port.is_active())
        {
            self.active_port = Some(ActivePort {
                site: visit,
                lid,
                id: PortId {
                    port: number,
                    ..site.id
                },
            });
        }
        if port.speed == Some(Speed::Qdr) && found.info.knows_fdr10() {
            next.push(site.ask(visit, SmpQuery::Fdr10 { port: number }));
        }
        if info.phys_state.is_none() {
            self.visits[visit]
                .failed
                .push((SmpQuery::port_info(number), Failure::Malformed));
        } else if can_forward && info.is_link_up() && port.remote.is_none() {
            self.probe(visit, number, next);
        }
    }

    fn probe(&mut self, visit: usize, port: u8, next: &mut Vec<Order>) {
        let site = &self.visits[visit].site;
        match site.probe(visit, port, &self.keys) {
            Some(order) => next.push(order),
            None => {
                _ = self.unlinked.insert(
                    PortId { port, ..site.id },
                    "beyond the 63 hops of a directed route".to_owned(),
                )
            }
        }
    }

    /// Probes each port of a switch that is up and has no known peer.
    fn probe_again(&mut self, visit: usize, next: &mut Vec<Order>) {
        let node = &self.found[self.visits[visit].node].node;
        let open = node
            .ports
            .iter()
            .filter(|port| node.is_switch() && port.is_up() && port.remote.is_none());
        for number in open.map(|port| port.number).collect::<Vec<_>>() {
            self.probe(visit, number, next);
        }
    }
}
