//! One run of a collector: it carries the collector's orders to the engine, and keeps count.

use std::time::Duration;

use super::collector::{Collected, Collector, Health};
use crate::{
    mad::engine::{Completion, Engine, Order},
    model::Failure,
};

/// Orders enough for a hundred large switches, so that the window stays full and spread.
const BACKLOG: usize = 16_384;

/// What the session needs of a round, whichever its collector.
pub(super) trait InProgress {
    fn still_wants(&self, order: &Order) -> bool;

    fn on_completion(&mut self, completion: Completion, engine: &mut Engine);
}

pub(super) struct Round<C> {
    pub collector: C,
    /// Put on each order, so that the session can bring its completion back here.
    sender: u16,
    /// What the collector has given and the engine has not taken yet.
    outbox: Vec<Order>,
    /// The orders that the engine has taken and not completed.
    pending: usize,
    health: Health,
}

impl<C: Collector> Round<C> {
    pub fn start(collector: C, sender: u16, engine: &mut Engine) -> Self {
        let mut round = Self {
            collector,
            sender,
            outbox: Vec::new(),
            pending: 0,
            health: Health {
                collector: C::SPEC.name,
                started_at: engine.now(),
                took: Duration::ZERO,
                answered: 0,
                failed: 0,
            },
        };
        round.act(engine, C::start);
        round
    }

    /// Lets the collector give orders, and submits them with whatever else it has to supply.
    pub fn act(&mut self, engine: &mut Engine, action: impl FnOnce(&mut C, &mut Vec<Order>)) {
        action(&mut self.collector, &mut self.outbox);
        self.submit(engine);
        while self.pending < BACKLOG {
            self.collector.supply(&mut self.outbox);
            if self.outbox.is_empty() {
                break;
            }
            self.submit(engine);
        }
        if self.pending == 0 {
            self.collector.on_idle(&mut self.outbox);
            self.submit(engine);
        }
    }

    fn submit(&mut self, engine: &mut Engine) {
        self.pending += self.outbox.len();
        for mut order in self.outbox.drain(..) {
            debug_assert!(
                C::SPEC.classes.contains(&order.class()),
                "{} sent a class of MAD that its spec does not name",
                C::SPEC.name
            );
            order.tag.sender = self.sender;
            order.tag.priority = C::SPEC.priority;
            engine.submit(order);
        }
    }

    pub fn is_done(&self) -> bool {
        self.pending == 0
    }

    pub fn finish(self, now: Duration) -> Collected<C::Output> {
        Collected {
            value: self.collector.finish(),
            health: Health {
                took: now - self.health.started_at,
                ..self.health
            },
        }
    }
}

impl<C: Collector> InProgress for Round<C> {
    fn still_wants(&self, order: &Order) -> bool {
        self.collector.still_wants(order)
    }

    fn on_completion(&mut self, completion: Completion, engine: &mut Engine) {
        self.pending -= 1;
        match completion.result {
            Ok(_) => self.health.answered += 1,
            Err(Failure::Withdrawn) => {}
            Err(_) => self.health.failed += 1,
        }
        let now = engine.now();
        self.act(engine, |collector, orders| {
            collector.on_completion(completion, now, orders);
        });
    }
}
