//! One open local port: runs jobs on its engine, with a discovery going on in the background.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use super::{MKeys, Survey, head_start::HeadStart, survey::ActivePort, walk::Walk};
use crate::mad::{
    Packet,
    engine::{Completion, Engine, EngineOptions, Failure, Order, PortLost, Traffic},
    host::{Host, LocalPort, PmaAddressing},
};

/// The longest that a request to stop goes unnoticed.
const STOP_LATENCY: Duration = Duration::from_millis(200);
/// Orders enough for a hundred large switches, so that the window stays full and spread.
const BACKLOG: usize = 16_384;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Interrupt {
    #[error(transparent)]
    Lost(#[from] PortLost),
    #[error("told to stop")]
    Stopped,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Progress {
    Discovering { nodes: usize },
    Reading { answers: usize },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SessionOptions {
    pub engine: EngineOptions,
    pub addressing: PmaAddressing,
    pub keys: Arc<MKeys>,
}

/// A conversation with the fabric, in which each answer may lead to more questions.
pub(super) trait Job {
    fn advance(&mut self, done: Completion, now: Duration, next: &mut Vec<Order>);

    /// Gives a few more orders, until it has none. A large job would cost much memory if it gave all at once.
    fn supply(&mut self, _next: &mut Vec<Order>) {}

    /// Told of each active port that a discovery finds meanwhile.
    fn meet(&mut self, _port: ActivePort, _next: &mut Vec<Order>) {}

    /// Asked just before an order is sent.
    fn still_wants(&self, _order: &Order) -> bool {
        true
    }
}

struct OneAnswer(Result<Packet, Failure>);

impl Job for OneAnswer {
    fn advance(&mut self, done: Completion, _: Duration, _: &mut Vec<Order>) {
        self.0 = done.result;
    }
}

struct NoJob;

impl Job for NoJob {
    fn advance(&mut self, _: Completion, _: Duration, _: &mut Vec<Order>) {}
}

struct Discovery {
    walk: Walk,
    started_at: Duration,
    pending: usize,
}

pub(crate) struct Session {
    engine: Engine,
    local: LocalPort,
    keys: Arc<MKeys>,
    stop: Arc<AtomicBool>,
    on_progress: Box<dyn FnMut(Progress) + Send>,
    discovery: Option<Discovery>,
    survey: Option<Survey>,
    /// The foreground job's orders that have not completed.
    pending: usize,
    answers: usize,
    outbox: Vec<Order>,
}

impl Session {
    pub fn open(
        host: &dyn Host,
        local: LocalPort,
        options: &SessionOptions,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, PortLost> {
        let transport = host.open(&local, options.addressing).map_err(PortLost)?;
        Ok(Self {
            engine: Engine::new(transport, options.engine),
            local,
            keys: options.keys.clone(),
            stop,
            on_progress: Box::new(|_| {}),
            discovery: None,
            survey: None,
            pending: 0,
            answers: 0,
            outbox: Vec::new(),
        })
    }

    pub fn report_progress(&mut self, on_progress: impl FnMut(Progress) + Send + 'static) {
        self.on_progress = Box::new(on_progress);
    }

    pub fn stop_on(&mut self, stop: Arc<AtomicBool>) {
        self.stop = stop;
    }

    /// For the next discovery.
    pub fn set_keys(&mut self, keys: Arc<MKeys>) {
        self.keys = keys;
    }

    pub(super) fn keys(&self) -> &MKeys {
        &self.keys
    }

    pub fn local(&self) -> &LocalPort {
        &self.local
    }

    pub fn now(&self) -> Duration {
        self.engine.now()
    }

    pub(super) fn take_traffic(&mut self) -> Traffic {
        self.engine.take_traffic()
    }

    pub fn is_discovering(&self) -> bool {
        self.discovery.is_some() || self.survey.is_some()
    }

    /// The discovery goes on during `wait` and during sweeps.
    pub fn start_discovery(&mut self) {
        if !self.is_discovering() {
            let walk = Walk::start(self.keys.clone(), self.local.guid, &mut self.outbox);
            self.discovery = Some(Discovery {
                walk,
                started_at: self.now(),
                pending: self.submit(true),
            });
        }
    }

    pub fn discover(&mut self) -> Result<Survey, Interrupt> {
        self.start_discovery();
        loop {
            if let Some(survey) = self.wait(Duration::MAX)? {
                return Ok(survey);
            }
        }
    }

    /// The first sweep after it gets the counters that were read on the way.
    pub fn discover_and_read(&mut self) -> Result<Survey, Interrupt> {
        let mut head_start = HeadStart::new(self.now());
        self.start_discovery();
        self.engine.favour_smps(true);
        while self.survey.is_none() {
            self.turn(&mut head_start, Duration::MAX)?;
        }
        self.engine.favour_smps(false);
        self.run(&mut head_start, [])?;
        Ok(Survey {
            head_start: Some(head_start),
            ..self.discover()?
        })
    }

    /// Returns at `until`, or sooner with the result of a discovery.
    pub fn wait(&mut self, until: Duration) -> Result<Option<Survey>, Interrupt> {
        while self.survey.is_none() && self.now() < until {
            self.turn(&mut NoJob, until)?;
        }
        Ok(self.survey.take())
    }

    pub(super) fn run(
        &mut self,
        job: &mut impl Job,
        orders: impl IntoIterator<Item = Order>,
    ) -> Result<(), Interrupt> {
        for order in orders {
            self.engine.submit(order);
            self.pending += 1;
        }
        loop {
            if self.pending < BACKLOG {
                job.supply(&mut self.outbox);
            }
            match self.submit(false) {
                0 if self.pending == 0 => return Ok(()),
                0 => self.turn(job, Duration::MAX)?,
                count => self.pending += count,
            }
        }
    }

    pub(super) fn ask(&mut self, order: Order) -> Result<Result<Packet, Failure>, Interrupt> {
        let mut job = OneAnswer(Err(Failure::Withdrawn));
        self.run(&mut job, [order]).map(|()| job.0)
    }

    fn submit(&mut self, is_background: bool) -> usize {
        let count = self.outbox.len();
        for mut order in self.outbox.drain(..) {
            order.tag.is_background = is_background;
            self.engine.submit(order);
        }
        count
    }

    /// Handles at most one completion.
    fn turn(&mut self, job: &mut impl Job, until: Duration) -> Result<(), Interrupt> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Interrupt::Stopped);
        }
        let is_wanted = |order: &Order| match &self.discovery {
            Some(discovery) if order.tag.is_background => discovery.walk.still_wants(order),
            _ => job.still_wants(order),
        };
        let Some(done) = self
            .engine
            .next(until.min(self.engine.now() + STOP_LATENCY), is_wanted)?
        else {
            return Ok(());
        };
        if done.order.tag.is_background {
            return Ok(self.advance_discovery(done, job)?);
        }
        job.advance(done, self.now(), &mut self.outbox);
        self.pending = self.pending + self.submit(false) - 1;
        self.answers += 1;
        (self.on_progress)(match &self.discovery {
            Some(discovery) => Progress::Discovering {
                nodes: discovery.walk.node_count(),
            },
            None => Progress::Reading {
                answers: self.answers,
            },
        });
        Ok(())
    }

    fn advance_discovery(&mut self, done: Completion, job: &mut impl Job) -> Result<(), PortLost> {
        let Some(mut discovery) = self.discovery.take() else {
            return Ok(());
        };
        discovery.walk.advance(done, &mut self.outbox);
        discovery.pending -= 1;
        if discovery.pending == 0 && self.outbox.is_empty() {
            discovery.walk.try_other_routes(&mut self.outbox);
        }
        discovery.pending += self.submit(true);
        if let Some(port) = discovery.walk.active_port.take() {
            job.meet(port, &mut self.outbox);
            self.pending += self.submit(false);
        }
        (self.on_progress)(Progress::Discovering {
            nodes: discovery.walk.node_count(),
        });
        match discovery.pending {
            0 => self.survey = Some(discovery.walk.finish(self.now() - discovery.started_at)?),
            _ => self.discovery = Some(discovery),
        }
        Ok(())
    }
}
