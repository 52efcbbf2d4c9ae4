//! What a collector is: a conversation with the fabric about one subject.
//!
//! A collector does no I/O and has no clock. It puts orders into a list, and is handed each one's
//! completion. One run of it, from its first order to its result, is a *round*.

use std::{fmt, time::Duration};

use crate::mad::engine::{Completion, MadClass, Order, Priority};

/// What the session needs to know about a collector.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spec {
    /// For the log.
    pub name: &'static str,
    /// The classes of MAD that it sends. It competes only with others of the same class.
    pub classes: &'static [MadClass],
    pub cadence: Cadence,
    pub priority: Priority,
}

/// How often a collector runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cadence {
    EverySweep,
    /// In the first sweep after this long has passed since its last round began.
    Every(Duration),
    /// Only when a command, the daemon's schedule or another collector's result calls for it. This
    /// is not for a `Measurement`, which nothing calls by name.
    OnDemand,
}

impl Cadence {
    /// Whether a sweep at `now` should start a round.
    pub fn is_due(self, last_started_at: Option<Duration>, now: Duration) -> bool {
        match self {
            Self::EverySweep => true,
            Self::Every(period) => last_started_at.is_none_or(|last| now >= last + period),
            Self::OnDemand => false,
        }
    }
}

/// A conversation with the fabric, in which each answer may lead to more questions.
pub(super) trait Collector {
    const SPEC: Spec;

    /// What a round gives.
    type Output;

    /// Gives the first orders.
    fn start(&mut self, orders: &mut Vec<Order>);

    /// Takes the answer to one order, or its failure. `now` is the time since boot.
    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>);

    /// Called when every order has completed and no more have been given.
    fn finish(self) -> Self::Output;

    /// Gives a few more orders whenever there is room, until it has none. It saves a collector that
    /// asks every port from holding all its orders in memory at once. Giving none means that none
    /// are left.
    fn supply(&mut self, _orders: &mut Vec<Order>) {}

    /// A last chance to give orders, when every order so far has completed.
    fn on_idle(&mut self, _orders: &mut Vec<Order>) {}

    /// Asked just before an order is sent. One that is not wanted completes as `Withdrawn`.
    fn still_wants(&self, _order: &Order) -> bool {
        true
    }
}

/// The result of a round.
#[derive(Debug)]
pub(super) struct Collected<T> {
    pub value: T,
    pub health: Health,
}

/// When a round ran, and how it went. It prints as a line for the debug log.
#[derive(Debug, Clone, Copy)]
pub(super) struct Health {
    pub collector: &'static str,
    /// Since boot.
    pub started_at: Duration,
    pub took: Duration,
    pub answered: usize,
    /// The orders that timed out or were refused. A withdrawn one is neither answered nor failed.
    pub failed: usize,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} answered and {} failed in {} ms",
            self.collector,
            self.answered,
            self.failed,
            self.took.as_millis()
        )
    }
}
