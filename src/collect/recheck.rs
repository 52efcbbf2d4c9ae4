//! A fresh look at the few switch ports whose links may have changed since the discovery.

use std::time::Duration;

use super::{session::Job, survey::Site};
use crate::{
    mad::{
        PortInfo, Request, SmpQuery,
        engine::{Completion, Order},
    },
    model::{LastRemote, Port, PortId, PortState, Speed, Topology},
};

/// More than this is a job for a discovery.
const MAX_PORTS: usize = 64;

pub(super) struct Recheck<'a> {
    sites: &'a [Site],
    pub topology: Topology,
}

impl<'a> Recheck<'a> {
    pub fn new(sites: &'a [Site], topology: &Topology, ports: &[PortId]) -> (Self, Vec<Order>) {
        let order = |id: &PortId| {
            let index = sites
                .iter()
                .position(|site| site.id == PortId { port: 0, ..*id } && !site.has_twin)?;
            let extended_speeds = sites[index].info?.capabilities.has_extended_speeds();
            Some(sites[index].ask(
                index,
                SmpQuery::PortInfo {
                    port: id.port,
                    extended_speeds,
                },
            ))
        };
        let on_switches = ports
            .iter()
            .filter(|id| topology.node(id.guid).is_some_and(|node| node.is_switch()));
        (
            Self {
                sites,
                topology: topology.clone(),
            },
            on_switches.take(MAX_PORTS).filter_map(order).collect(),
        )
    }

    fn unlink(&mut self, id: PortId, peer: PortId) {
        let (name, is_switch) = (
            self.topology.name_of(peer.guid),
            self.topology
                .node(peer.guid)
                .is_some_and(|node| node.is_switch()),
        );
        if let Some(port) = self.topology.port_mut(id) {
            let Port {
                number,
                guid,
                lid,
                lmc,
                ..
            } = *port;
            let last_remote = Some(Box::new(LastRemote {
                id: peer,
                name,
                is_switch,
                since: None,
            }));
            *port = Port {
                number,
                guid,
                lid,
                lmc,
                state: Some(PortState::Down),
                last_remote,
                ..Port::default()
            };
        }
    }
}

impl Job for Recheck<'_> {
    fn advance(
        &mut self,
        Completion { order, result }: Completion,
        _: Duration,
        _: &mut Vec<Order>,
    ) {
        let site = &self.sites[order.tag.index];
        let (
            Request::Smp {
                query: SmpQuery::PortInfo { port, .. },
                ..
            },
            Ok(reply),
            Some(switch),
        ) = (order.request, result, site.info)
        else {
            return;
        };
        let (id, info) = (PortId { port, ..site.id }, PortInfo::decode(&reply));
        let Some(Port {
            remote: Some(peer),
            speed: earlier,
            ..
        }) = self.topology.port(id).map(|(_, port)| port.clone())
        else {
            return;
        };
        if !info.is_link_up() {
            self.unlink(id, peer);
            self.unlink(peer, id);
        }
        let Some(port) = self.topology.port_mut(id) else {
            return;
        };
        info.describe(switch.capabilities, port);
        // PortInfo alone cannot tell the two apart.
        port.speed = if (earlier, port.speed) == (Some(Speed::Fdr10), Some(Speed::Qdr)) {
            earlier
        } else {
            port.speed
        };
        let rate = (port.width, port.speed);
        self.topology
            .port_mut(peer)
            .into_iter()
            .for_each(|far| (far.width, far.speed) = rate);
    }
}
