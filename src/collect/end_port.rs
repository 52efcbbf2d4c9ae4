//! The places that answer MADs, and how to address each.
//!
//! The specification calls them end ports: a port of an adapter or a router, or port 0 of a switch,
//! which answers for all the switch's ports. Collectors refer to one by its index in the list that
//! the last discovery made.

use super::MKeys;
use crate::{
    mad::{
        MKey, PmaQuery, PortInfo, Request, Route, SmpQuery,
        engine::{Agent, Order, Tag},
    },
    model::{Guid, Lid, PortId, PortRef, Topology},
};

/// The index of the end port that discovery starts from, which is this host's.
pub(super) const LOCAL_END_PORT: usize = 0;

#[derive(Debug, Clone)]
pub(super) struct EndPort {
    pub id: PortId,
    pub port_guid: Option<Guid>,
    /// The directed route that reaches it.
    pub route: Route,
    pub m_key: MKey,
    /// `None` if it could not be read.
    pub info: Option<PortInfo>,
    /// Another device claims the same GUID.
    pub has_duplicate_guid: bool,
    /// The size of the P_Key table of each port that it answers for, or 0 if that is unknown.
    pub partition_entries: u16,
    /// It and the local port are both limited members of the partition of counter queries.
    pub is_partitioned_off: bool,
}

impl EndPort {
    /// The ID of the end port that answers for a port.
    pub fn id_serving(end: PortRef) -> PortId {
        if end.node.is_switch() {
            PortId::whole_node(end.node.guid)
        } else {
            end.id()
        }
    }

    /// The ports that it answers for: all of a switch's, or else just itself.
    pub fn ports_in<'a>(
        &self,
        topology: &'a Topology,
    ) -> impl Iterator<Item = PortRef<'a>> + use<'a> {
        let id = self.id;
        let ports = topology
            .node(id.guid)
            .into_iter()
            .flat_map(|node| node.port_refs());
        ports.filter(move |end| end.node.is_switch() || end.port.number == id.port)
    }

    pub fn is_switch(&self) -> bool {
        self.id.port == 0
    }

    pub fn lid(&self) -> Option<Lid> {
        self.info?.lid
    }

    pub fn runs_subnet_manager(&self) -> bool {
        self.info
            .is_some_and(|info| info.capabilities.runs_subnet_manager())
    }

    /// An SMP to this end port. `index` comes back in the completion's tag.
    pub fn ask(&self, index: usize, query: SmpQuery) -> Order {
        let agent = match query {
            SmpQuery::SmInfo => Agent::Sm(self.id.guid),
            _ => Agent::Sma(self.id.guid),
        };
        Order {
            agent,
            request: Request::Smp {
                route: self.route.clone(),
                m_key: self.m_key,
                query,
            },
            tag: Tag::at(index),
        }
    }

    /// Asks whoever is beyond `port` who it is, unless that is further than a route can go.
    pub fn probe(&self, index: usize, port: u8, keys: &MKeys) -> Option<Order> {
        Some(Order {
            agent: Agent::Beyond(self.id.guid),
            request: Request::Smp {
                route: self.route.then(port)?,
                m_key: keys.beyond(self.port_guid, port),
                query: SmpQuery::NodeInfo,
            },
            tag: Tag {
                port,
                ..Tag::at(index)
            },
        })
    }
}

/// A request to the performance agent at a LID. `index` comes back in the completion's tag.
pub(super) fn ask_pma(lid: Lid, index: usize, query: PmaQuery) -> Order {
    Order {
        agent: Agent::Pma(lid),
        request: Request::Pma { lid, query },
        tag: Tag::at(index),
    }
}
