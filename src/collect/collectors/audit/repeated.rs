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
    /// The ports that gave no answer when their link came up, and when each is asked once more.
    retries: FxHashMap<PortId, Duration>,
}

struct Running {
    round: Round<Reader>,
    began: Time,
    is_whole: bool,
    /// The ports for which it is the second try.
    retried: FxHashSet<PortId>,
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
        let of_hosts = sweep
            .topology
            .all_ports()
            .filter(|it| it.node.is_host() && it.port.is_active());
        let new: FxHashSet<PortId> = of_hosts
            .map(PortRef::id)
            .filter(|&id| self.settled.insert(id))
            .collect();
        let is_whole = engine.now() >= self.due_at;
        let due = self.retries.extract_if(|_, at| *at <= engine.now());
        let retried: FxHashSet<PortId> = due.map(|(id, _)| id).collect();
        let has_work = !(new.is_empty() && retried.is_empty()) && self.believed.is_some();
        if !is_whole && !has_work {
            return;
        }
        let is_wanted = |end: PortRef| {
            is_whole
                || retried.contains(&end.id())
                || new.contains(&end.id())
                || end.port.remote.is_some_and(|it| new.contains(&it))
        };
        let scope = TableScope {
            routing: self.options.scope.routing && is_whole,
            ..self.options.scope
        };
        let reader = Reader::new(sweep.end_ports.clone(), sweep.topology, scope, &is_wanted);
        self.running = Some(Running {
            began: Time::new(engine.time()),
            is_whole,
            retried,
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
            retried,
        } = self.running.take_if(|it| it.round.is_done())?;
        let Collected { mut value, health } = round.finish(engine.now());
        if !is_whole {
            // A link that has just come up may have fallen again, so only a second failure is believed.
            let failed = value.extract_if(|id, it| it.error.is_some() && !retried.contains(id));
            let due_at = engine.now() + self.pause();
            self.retries.extend(failed.map(|(id, _)| (id, due_at)));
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
