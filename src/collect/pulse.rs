//! The few SMPs of every sweep: the local port's state, and each subnet manager's.

use std::time::Duration;

use super::{
    session::Job,
    survey::{LOCAL_SITE, Site},
};
use crate::{
    mad::{
        PortInfo, Request, SmInfo, SmpQuery,
        engine::{Completion, Failure, Order},
    },
    model::{Gap, GapKind, SubnetManager},
};

pub(super) struct Pulse<'a> {
    sites: &'a [Site],
    pub local: Result<PortInfo, Failure>,
    pub managers: Vec<SubnetManager>,
    pub gaps: Vec<Gap>,
}

impl<'a> Pulse<'a> {
    pub fn new(sites: &'a [Site]) -> (Self, Vec<Order>) {
        let local = &sites[LOCAL_SITE];
        let managers = sites
            .iter()
            .enumerate()
            .filter(|(_, site)| site.runs_subnet_manager());
        let orders = managers.map(|(index, site)| site.ask(index, SmpQuery::SmInfo));
        let orders = orders
            .chain([local.ask(LOCAL_SITE, SmpQuery::port_info(local.id.port))])
            .collect();
        (
            Self {
                sites,
                local: Err(Failure::TimedOut),
                managers: Vec::new(),
                gaps: Vec::new(),
            },
            orders,
        )
    }
}

impl Job for Pulse<'_> {
    fn advance(
        &mut self,
        Completion { order, result }: Completion,
        _: Duration,
        _: &mut Vec<Order>,
    ) {
        let site = &self.sites[order.tag.index];
        if !matches!(
            order.request,
            Request::Smp {
                query: SmpQuery::SmInfo,
                ..
            }
        ) {
            self.local = result.map(|reply| PortInfo::decode(&reply));
            return;
        }
        match result.map(|reply| SmInfo::decode(&reply)) {
            Ok(SmInfo {
                state,
                priority,
                activity,
            }) => {
                let (guid, port_guid, lid) = (site.id.guid, site.port_guid, site.lid());
                let position = self
                    .managers
                    .partition_point(|other| (other.guid, other.port_guid) < (guid, port_guid));
                self.managers.insert(
                    position,
                    SubnetManager {
                        guid,
                        port_guid,
                        lid,
                        state,
                        priority,
                        activity,
                    },
                );
            }
            Err(failure) => self
                .gaps
                .push(Gap::at(site.id, GapKind::SubnetManager, failure)),
        }
    }
}
