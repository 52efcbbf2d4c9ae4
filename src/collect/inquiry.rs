//! Asking the few ports whose errors have just risen for the details.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::{
    poll::{KnownCapabilities, ask_pma},
    session::Job,
    survey::Site,
};
use crate::{
    mad::{
        DetailQuery, PmaQuery, Request, SmpQuery,
        engine::{Completion, Order},
        is_reed_solomon,
    },
    model::{ErrorDetail, PortId, Speed},
};

pub(super) const MAX_SUSPECTS: usize = 32;

/// By site index: what it has refused or left unanswered, and is not asked again.
pub(super) type Refusals = FxHashSet<(usize, DetailQuery)>;

pub(super) struct Inquiry<'a> {
    pub sites: &'a [Site],
    pub refusals: &'a mut Refusals,
    pub details: Vec<(PortId, ErrorDetail)>,
}

impl Inquiry<'_> {
    fn ask(&self, site: usize, port: u8, query: DetailQuery) -> Option<Order> {
        let lid = self.sites[site]
            .lid()
            .filter(|_| !self.refusals.contains(&(site, query)))?;
        Some(ask_pma(lid, site, PmaQuery::Details { port, query }))
    }

    pub fn about_discards(&self, site: usize, port: u8) -> Option<Order> {
        self.ask(site, port, DetailQuery::Discards)
    }

    pub fn about_errors(
        &self,
        site: usize,
        port: u8,
        speed: Option<Speed>,
        capabilities: &KnownCapabilities,
    ) -> impl Iterator<Item = Order> + use<> {
        let has_mode = self.sites[site]
            .info
            .is_some_and(|info| info.capabilities.has_port_info_extended());
        let fec = match capabilities.get(&site) {
            _ if speed < Some(Speed::Fdr) => None,
            Some(pma) if pma.has_reed_solomon() && has_mode => {
                Some(self.sites[site].ask(site, SmpQuery::PortInfoExtended { port }))
            }
            _ => self.ask(
                site,
                port,
                DetailQuery::Fec {
                    is_reed_solomon: false,
                },
            ),
        };
        self.ask(site, port, DetailQuery::ReceiveErrors)
            .into_iter()
            .chain(fec)
    }
}

impl Job for Inquiry<'_> {
    fn advance(
        &mut self,
        Completion { order, result }: Completion,
        _: Duration,
        next: &mut Vec<Order>,
    ) {
        let site = order.tag.index;
        match (order.request, result) {
            (
                Request::Smp {
                    query: SmpQuery::PortInfoExtended { port },
                    ..
                },
                Ok(reply),
            ) => {
                next.extend(is_reed_solomon(&reply).and_then(|is_reed_solomon| {
                    self.ask(site, port, DetailQuery::Fec { is_reed_solomon })
                }));
            }
            (
                Request::Pma {
                    query: PmaQuery::Details { port, query },
                    ..
                },
                Ok(reply),
            ) => {
                self.details.extend(query.decode(&reply).map(|detail| {
                    (
                        PortId {
                            port,
                            ..self.sites[site].id
                        },
                        detail,
                    )
                }));
            }
            (
                Request::Pma {
                    query: PmaQuery::Details { query, .. },
                    ..
                },
                Err(_),
            ) => _ = self.refusals.insert((site, query)),
            _ => {}
        }
    }
}
