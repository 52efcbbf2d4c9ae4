//! Following the packets that were dropped for a wrong key or partition, less those that ibmon may
//! have sent itself.
//!
//! A request with the wrong key gets no answer. So what a node counts is put down to ibmon if one
//! of ibmon's requests to that node has timed out.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use rustc_hash::FxHashMap;

use crate::model::{
    Counter, ErrorCounts, Fabric, Guid, PortId, Tally, Time, ViolationPast, ViolationRise,
    audit::{ByPort, PortSettings, Violations},
};

/// The most ports whose counts are stored. A daemon holds those of the others in memory.
const MAX_STORED: usize = 256;

/// What one process keeps for that.
#[derive(Default)]
pub(super) struct WrongKeys {
    last_settings: Option<Arc<ByPort<PortSettings>>>,
    /// When each node last left a request unanswered.
    unanswered: FxHashMap<Guid, Time>,
}

impl WrongKeys {
    /// Brings `stored` up to date. A rise counts for the `window`, and until the next discovery.
    pub fn follow(
        &mut self,
        stored: &mut Vec<ViolationPast>,
        fabric: &Fabric,
        now: Time,
        window: Duration,
    ) {
        for gap in fabric.gaps.iter().filter(|gap| gap.cause.is_timeout()) {
            self.unanswered.insert(gap.guid, now);
        }
        let Some(settings) = &fabric.measurements.settings else {
            return;
        };
        if self
            .last_settings
            .as_ref()
            .is_some_and(|last| Arc::ptr_eq(last, settings))
        {
            return;
        }
        let known: FxHashMap<PortId, ViolationPast> =
            stored.drain(..).map(|it| (it.port, it)).collect();
        for (port, read) in settings.iter().filter(|(_, it)| !it.violations.is_none()) {
            let known = known.get(&port);
            let counts = self.rise_at(fabric, port, read.violations, known);
            let new = (!counts.is_none()).then_some(ViolationRise {
                counts,
                seen_at: now,
            });
            let recent = known
                .and_then(|it| it.rise)
                .filter(|it| now.since(it.seen_at) < window);
            stored.push(ViolationPast {
                port,
                counts: read.violations,
                rise: new.or(recent),
            });
        }
        stored.sort_by_key(|it| Reverse(it.rise.map(|rise| rise.counts)));
        stored.truncate(MAX_STORED);
        self.last_settings = Some(settings.clone());
        self.unanswered.retain(|_, time| now.since(*time) < window);
    }

    fn rise_at(
        &self,
        fabric: &Fabric,
        port: PortId,
        counts: Violations,
        stored: Option<&ViolationPast>,
    ) -> Violations {
        let in_memory = self.last_settings.as_ref().and_then(|it| it.get(port));
        let earlier = in_memory
            .map(|it| it.violations)
            .or(stored.map(|it| it.counts));
        let mut rise = earlier.map(|it| counts.rise_from(it)).unwrap_or_default();
        if self.may_be_own_doing(fabric, port) {
            return Violations::default();
        }
        // An ibmon that is run without the key gets no further than this host's own adapter.
        if fabric.own_node == Some(port.guid) {
            rise.m_key = 0;
        }
        rise
    }

    /// Whether what that port has dropped may be ibmon's requests.
    fn may_be_own_doing(&self, fabric: &Fabric, port: PortId) -> bool {
        let peer = fabric.topology.link_at(port).map(|link| link.far.node.guid);
        let is_unanswered = |guid| self.unanswered.contains_key(&guid);
        match peer {
            _ if self.unanswered.is_empty() => false,
            Some(_) if peer == fabric.own_node => true,
            Some(peer) if fabric.plant().is_switch(port.guid) => is_unanswered(peer),
            _ => is_unanswered(port.guid),
        }
    }

    /// `None` if nothing is left.
    pub fn without_own_drops(&self, fabric: &Fabric, port: PortId, tally: Tally) -> Option<Tally> {
        if !self.may_be_own_doing(fabric, port) {
            return Some(tally);
        }
        let counts = ErrorCounts::from_fn(|counter| match counter {
            Counter::RcvConstraintErrors | Counter::XmitConstraintErrors => 0,
            _ => tally.counts.get(counter),
        });
        (counts != ErrorCounts::default()).then_some(Tally { counts, ..tally })
    }
}
