//! What a discovery found, and how to reach it again.

use std::time::Duration;

use super::{MKeys, head_start::HeadStart};
use crate::{
    mad::{
        MKey, PortInfo, Request, Route, SmpQuery,
        engine::{Agent, Order, Tag},
    },
    model::{Gap, Guid, Lid, PortId, Topology},
};

/// A place that answers MADs: a whole switch (as its port 0), or one port of an end node.
#[derive(Debug, Clone)]
pub(super) struct Site {
    pub id: PortId,
    pub port_guid: Option<Guid>,
    pub route: Route,
    pub m_key: MKey,
    pub info: Option<PortInfo>,
    /// Another device claims the same GUID.
    pub has_twin: bool,
}

impl Site {
    pub fn lid(&self) -> Option<Lid> {
        self.info?.lid
    }

    pub fn runs_subnet_manager(&self) -> bool {
        self.info
            .is_some_and(|info| info.capabilities.runs_subnet_manager())
    }

    /// Asks whoever is beyond `port` who it is, unless that is further than a route can go.
    pub fn probe(&self, index: usize, port: u8, keys: &MKeys) -> Option<Order> {
        let request = Request::Smp {
            route: self.route.then(port)?,
            m_key: keys.beyond(self.port_guid, port),
            query: SmpQuery::NodeInfo,
        };
        Some(Order {
            agent: Agent::Beyond(self.id.guid),
            request,
            tag: Tag {
                index,
                port,
                ..Tag::default()
            },
        })
    }

    /// `index` comes back in the completion's tag.
    pub fn ask(&self, index: usize, query: SmpQuery) -> Order {
        Order {
            agent: if query == SmpQuery::SmInfo {
                Agent::Sm(self.id.guid)
            } else {
                Agent::Sma(self.id.guid)
            },
            request: Request::Smp {
                route: self.route.clone(),
                m_key: self.m_key,
                query,
            },
            tag: Tag {
                index,
                ..Tag::default()
            },
        }
    }
}

/// The index of the site that the walk started from.
pub(super) const LOCAL_SITE: usize = 0;

/// A port that the walk has just found active, and so can be asked for its counters.
#[derive(Debug, Clone, Copy)]
pub(super) struct ActivePort {
    pub site: usize,
    pub lid: Lid,
    pub id: PortId,
}

pub(crate) struct Survey {
    pub topology: Topology,
    pub(super) sites: Vec<Site>,
    pub(super) gaps: Vec<Gap>,
    pub duration: Duration,
    pub(super) head_start: Option<HeadStart>,
}
