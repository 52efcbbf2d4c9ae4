//! The daemon's audit, which it repeats in the background.
//!
//! While a subnet manager rewrites the tables, they disagree with each other. So a round that shows
//! a change or a failure is not believed, and another follows soon, which is.

use std::{sync::Arc, time::Duration};

use super::{TableReader, TableScope};
use crate::{
    collect::{
        collector::{Collected, Collector, Health, Spec},
        measurement::{Scheduled, SweepView},
        round::{InProgress, Round},
    },
    mad::engine::Engine,
    model::{
        Measurements, Time,
        audit::{ByPort, PortTables},
    },
};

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
    })
}

struct Repeated {
    options: AuditOptions,
    running: Option<Running>,
    /// Since boot.
    due_at: Duration,
    is_second_look: bool,
    believed: Option<Arc<ByPort<PortTables>>>,
}

struct Running {
    round: Round<Reader>,
    began: Time,
}

impl Repeated {
    fn is_in_doubt(&self, tables: &ByPort<PortTables>) -> bool {
        let mut all = tables.iter();
        all.any(
            |(id, new)| match self.believed.as_ref().and_then(|it| it.get(id)) {
                Some(old) => old != new,
                None => new.error.is_some(),
            },
        )
    }
}

impl Scheduled for Repeated {
    fn spec(&self) -> Spec {
        Reader::SPEC
    }

    fn start_if_due(&mut self, sweep: &SweepView, sender: u16, engine: &mut Engine) {
        if self.running.is_none() && engine.now() >= self.due_at {
            let reader = Reader::new(sweep.end_ports.clone(), sweep.topology, self.options.scope);
            self.running = Some(Running {
                began: Time::new(engine.time()),
                round: Round::start(reader, sender, engine),
            });
        }
    }

    fn round(&self) -> Option<&dyn InProgress> {
        Some(&self.running.as_ref()?.round)
    }

    fn round_mut(&mut self) -> Option<&mut dyn InProgress> {
        Some(&mut self.running.as_mut()?.round)
    }

    fn finish_if_done(&mut self, engine: &Engine) -> Option<Health> {
        let Running { round, began } = self.running.take_if(|it| it.round.is_done())?;
        let Collected { value, health } = round.finish(engine.now());
        let tables = ByPort::new(Some(began), value);
        self.is_second_look = !self.is_second_look && self.is_in_doubt(&tables);
        if self.is_second_look {
            self.due_at = engine.now() + PAUSE_BEFORE_SECOND_LOOK.min(self.options.interval);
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
