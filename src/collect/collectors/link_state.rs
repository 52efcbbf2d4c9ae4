//! A fresh look at the few switch ports whose links may have changed since the discovery.
//!
//! The next discovery may be held back, and until then a dead link would pass for a live one.

use std::time::Duration;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::EndPort,
    },
    mad::{
        PortInfo, Request, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{LastRemote, Node, Port, PortId, PortState, Speed, Topology},
};

/// More than this is a job for a discovery.
const MAX_PORTS: usize = 64;

pub(in crate::collect) struct LinkState<'a> {
    end_ports: &'a [EndPort],
    ports: &'a [PortId],
    /// A copy, which each answer brings up to date.
    topology: Topology,
}

impl<'a> LinkState<'a> {
    /// Of `ports`, only those on switches are asked.
    pub fn new(end_ports: &'a [EndPort], topology: &Topology, ports: &'a [PortId]) -> Self {
        Self {
            end_ports,
            ports,
            topology: topology.clone(),
        }
    }

    fn is_on_switch(&self, id: PortId) -> bool {
        self.topology.node(id.guid).is_some_and(Node::is_switch)
    }

    fn ask(&self, id: PortId) -> Option<Order> {
        let index = self.end_ports.iter().position(|end_port| {
            end_port.id == PortId::whole_node(id.guid) && !end_port.has_duplicate_guid
        })?;
        let switch = &self.end_ports[index];
        let query = SmpQuery::PortInfo {
            port: id.port,
            extended_speeds: switch.info?.capabilities.has_extended_speeds(),
        };
        Some(switch.ask(index, query))
    }

    /// `switch` is the PortInfo of port 0, which holds the capabilities of all the ports.
    fn update_link(&mut self, id: PortId, info: &PortInfo, switch: &PortInfo) -> Option<()> {
        let before = self.topology.find_port(id)?.port;
        let peer = before.remote?;
        let was_fdr10 = before.speed == Some(Speed::Fdr10);
        if !info.is_link_up() {
            self.unlink(id, peer);
            self.unlink(peer, id);
        }

        let near = self.topology.port_mut(id)?;
        info.describe(switch.capabilities, near);
        // PortInfo alone cannot tell the two apart.
        if was_fdr10 && near.speed == Some(Speed::Qdr) {
            near.speed = Some(Speed::Fdr10);
        }
        let width = near.width;
        let speed = near.speed;

        let far = self.topology.port_mut(peer)?;
        far.width = width;
        far.speed = speed;
        Some(())
    }

    /// Marks one end of a link as down.
    fn unlink(&mut self, id: PortId, peer: PortId) {
        let last_remote = LastRemote {
            id: peer,
            name: self.topology.name_of(peer.guid),
            is_switch: self.is_on_switch(peer),
            since: None,
        };
        if let Some(port) = self.topology.port_mut(id) {
            *port = Port {
                number: port.number,
                guid: port.guid,
                lid: port.lid,
                lmc: port.lmc,
                state: Some(PortState::Down),
                last_remote: Some(Box::new(last_remote)),
                ..Port::default()
            };
        }
    }
}

impl Collector for LinkState<'_> {
    const SPEC: Spec = Spec {
        name: "link state",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Topology;

    fn start(&mut self, orders: &mut Vec<Order>) {
        let on_switches = self.ports.iter().filter(|&&id| self.is_on_switch(id));
        orders.extend(on_switches.take(MAX_PORTS).filter_map(|&id| self.ask(id)));
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, _: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let switch = &self.end_ports[order.tag.index];
        if let Request::Smp { query, .. } = order.request
            && let SmpQuery::PortInfo { port, .. } = query
            && let Ok(reply) = result
            && let Some(switch_info) = &switch.info
        {
            let id = PortId { port, ..switch.id };
            self.update_link(id, &PortInfo::decode(&reply), switch_info);
        }
    }

    fn finish(self) -> Topology {
        self.topology
    }
}
