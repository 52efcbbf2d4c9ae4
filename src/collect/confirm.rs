//! Checking by directed route that a device still holds the LID that it was discovered with.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{session::Job, survey::Site};
use crate::{
    mad::{
        NodeInfo, PortInfo, Request, SmpQuery,
        engine::{Completion, Failure, Order},
    },
    model::PortState,
};

/// When a link near us fails, most routes are dead, and waiting for each would take minutes.
const MAX_UNANSWERED: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Confirmed,
    /// The route leads to another device, or the device has another LID.
    Moved,
    Unanswered,
}

pub(super) struct Confirm<'a> {
    sites: &'a [Site],
    /// By site index.
    pub verdicts: FxHashMap<usize, Verdict>,
    unanswered: usize,
}

impl<'a> Confirm<'a> {
    pub fn new(sites: &'a [Site]) -> Self {
        Self {
            sites,
            verdicts: FxHashMap::default(),
            unanswered: 0,
        }
    }

    pub fn first_order(&self, site: usize) -> Order {
        self.sites[site].ask(site, SmpQuery::NodeInfo)
    }

    pub fn found(&self, verdict: Verdict) -> bool {
        self.verdicts.values().any(|&other| other == verdict)
    }
}

impl Job for Confirm<'_> {
    fn advance(
        &mut self,
        Completion { order, result }: Completion,
        _: Duration,
        next: &mut Vec<Order>,
    ) {
        let (index, site) = (order.tag.index, &self.sites[order.tag.index]);
        let verdict = match (order.request, result) {
            (
                Request::Smp {
                    query: SmpQuery::NodeInfo,
                    ..
                },
                Ok(reply),
            ) => match NodeInfo::decode(&reply) {
                Some(info) if (info.guid, info.end_port()) == (site.id.guid, site.id.port) => {
                    return next.push(site.ask(index, SmpQuery::port_info(site.id.port)));
                }
                _ => Verdict::Moved,
            },
            (_, Ok(reply)) => {
                let info = PortInfo::decode(&reply);
                // A port that is not active may hold a LID that has since been given to another.
                let is_routed = site.id.port == 0 || info.state == Some(PortState::Active);
                match info.lid == site.lid() {
                    true if is_routed => Verdict::Confirmed,
                    false if is_routed => Verdict::Moved,
                    _ => Verdict::Unanswered,
                }
            }
            (_, Err(failure)) => {
                self.unanswered += usize::from(failure == Failure::TimedOut);
                Verdict::Unanswered
            }
        };
        self.verdicts.insert(index, verdict);
    }

    fn still_wants(&self, order: &Order) -> bool {
        !order.request.is_smp() || self.unanswered < MAX_UNANSWERED
    }
}
