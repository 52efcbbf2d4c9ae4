//! The daemon's audit, which it repeats in the background: all of it at its interval and for a new
//! master, and in between for each host's port that comes up.
//!
//! While a subnet manager rewrites the tables, they disagree with each other. So a round that shows
//! a change or a failure is not believed, and another follows soon, which is.

use std::{sync::Arc, time::Duration};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{TableReader, TableScope};
use crate::{
    collect::{
        collector::{Collected, Collector, Health, Spec},
        measurement::{Scheduled, SweepView},
        round::{InProgress, Round},
    },
    mad::engine::Engine,
    model::{
        Lid, Measurements, PortId, PortRef, Time,
        audit::{ByPort, PortTables},
    },
};

/// It also gives a new master the time to write its tables.
const PAUSE_BEFORE_SECOND_LOOK: Duration = Duration::from_secs(30);

type Reader = TableReader<true>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct AuditOptions {
    pub interval: Duration,
    pub scope: TableScope,
}

pub(in crate::collect) fn schedule(options: AuditOptions) -> Box<dyn Scheduled> {
    Box::new(Repeated {
        options,
        running: None,
        due_at: Duration::ZERO,
        is_second_look: false,
        believed: None,
        master: None,
        settled: FxHashSet::default(),
        retries: FxHashMap::default(),
    })
}

struct Repeated {
    options: AuditOptions,
    running: Option<Running>,
    /// Of the next whole round, since boot.
    due_at: Duration,
    is_second_look: bool,
    believed: Option<Arc<ByPort<PortTables>>>,
    master: Option<Lid>,
    /// The hosts' ports that have been asked, and have stayed active since.
    settled: FxHashSet<PortId>,
    /// The hosts' ports whose link had no answer from an end as it came up, and when each is asked again.
    retries: FxHashMap<PortId, Duration>,
}

struct Running {
    round: Round<Reader>,
    began: Time,
    is_whole: bool,
    /// Those that have come up, or are tried again.
    links: Vec<HostLink>,
}

struct HostLink {
    adapter: PortId,
    switch_port: Option<PortId>,
    is_second_try: bool,
}

impl HostLink {
    fn ends(&self) -> impl Iterator<Item = PortId> {
        [self.adapter].into_iter().chain(self.switch_port)
    }
}

impl Repeated {
    fn pause(&self) -> Duration {
        PAUSE_BEFORE_SECOND_LOOK.min(self.options.interval)
    }

    fn is_in_doubt(&self, tables: &ByPort<PortTables>) -> bool {
        let mut all = tables.iter();
        all.any(
            |(id, new)| match self.believed.as_ref().and_then(|it| it.get(id)) {
                Some(old) => old != new,
                None => new.error.is_some(),
            },
        )
    }

    fn links_to_read(&mut self, sweep: &SweepView, now: Duration) -> Vec<HostLink> {
        let due = self.retries.extract_if(|_, due_at| *due_at <= now);
        let due: FxHashSet<PortId> = due.map(|(id, _)| id).collect();
        let ports = sweep.topology.all_ports();
        let mut links = Vec::new();
        for end in ports.filter(|it| it.node.is_host() && it.port.is_active()) {
            let is_new = self.settled.insert(end.id());
            if is_new || due.contains(&end.id()) {
                self.retries.remove(&end.id());
                links.push(HostLink {
                    adapter: end.id(),
                    switch_port: end.port.remote,
                    is_second_try: !is_new,
                });
            }
        }
        links
    }

    /// A link that has just come up may have fallen again, so only a second failure is believed.
    /// Its other end waits too, since a new table there would disagree with the old one here.
    fn hold_back_failures(
        &mut self,
        links: &[HostLink],
        tables: &mut FxHashMap<PortId, PortTables>,
        now: Duration,
    ) {
        for link in links.iter().filter(|it| !it.is_second_try) {
            let has_failed = |id| tables.get(&id).is_some_and(|it| it.error.is_some());
            if link.ends().any(has_failed) {
                for id in link.ends() {
                    tables.remove(&id);
                }
                self.retries.insert(link.adapter, now + self.pause());
            }
        }
    }

    fn note_changes(&mut self, sweep: &SweepView, now: Duration) {
        if std::mem::replace(&mut self.master, sweep.master) != sweep.master {
            self.due_at = self.due_at.min(now + self.pause());
        }
        let is_active = |id: &PortId| {
            sweep
                .topology
                .find_port(*id)
                .is_some_and(|it| it.port.is_active())
        };
        self.settled.retain(is_active);
        for fallen in sweep.notable_ports.iter().filter(|it| it.has_link_failed) {
            for end in sweep
                .topology
                .link_at(fallen.id)
                .iter()
                .flat_map(|it| it.ends())
            {
                self.settled.remove(&end.id());
            }
        }
    }
}

impl Scheduled for Repeated {
    fn spec(&self) -> Spec {
        Reader::SPEC
    }

    fn start_if_due(&mut self, sweep: &SweepView, sender: u16, engine: &mut Engine) {
        self.note_changes(sweep, engine.now());
        if self.running.is_some() {
            return;
        }
        let links = self.links_to_read(sweep, engine.now());
        let is_whole = engine.now() >= self.due_at;
        if !is_whole && (links.is_empty() || self.believed.is_none()) {
            return;
        }
        let ends: FxHashSet<PortId> = links.iter().flat_map(HostLink::ends).collect();
        let is_wanted = |end: PortRef| is_whole || ends.contains(&end.id());
        let scope = TableScope {
            routing: self.options.scope.routing && is_whole,
            ..self.options.scope
        };
        let reader = Reader::new(sweep.end_ports.clone(), sweep.topology, scope, &is_wanted);
        self.running = Some(Running {
            began: Time::new(engine.time()),
            is_whole,
            links,
            round: Round::start(reader, sender, engine),
        });
    }

    fn round(&self) -> Option<&dyn InProgress> {
        Some(&self.running.as_ref()?.round)
    }

    fn round_mut(&mut self) -> Option<&mut dyn InProgress> {
        Some(&mut self.running.as_mut()?.round)
    }

    fn finish_if_done(&mut self, engine: &Engine) -> Option<Health> {
        let Running {
            round,
            began,
            is_whole,
            links,
        } = self.running.take_if(|it| it.round.is_done())?;
        let Collected { mut value, health } = round.finish(engine.now());
        if !is_whole {
            self.hold_back_failures(&links, &mut value, engine.now());
            self.believed = self
                .believed
                .as_ref()
                .map(|it| Arc::new(it.with(began, value)));
            return Some(health);
        }
        let tables = ByPort::new(Some(began), value);
        self.is_second_look = !self.is_second_look && self.is_in_doubt(&tables);
        if self.is_second_look {
            self.due_at = engine.now() + self.pause();
        } else {
            self.due_at = engine.now() + self.options.interval;
            self.believed = Some(Arc::new(tables));
        }
        Some(health)
    }

    fn report(&self, measurements: &mut Measurements) {
        measurements.is_audited = true;
        measurements.tables.clone_from(&self.believed);
    }
}
