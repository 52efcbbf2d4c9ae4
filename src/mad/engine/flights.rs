//! The requests that are in flight, by transaction ID and by deadline.

use std::{collections::BTreeSet, time::Duration};

use rustc_hash::FxHashMap;

use super::Order;

/// An order that holds a place in its lane's window, and how its tries have gone.
pub(super) struct Flight {
    pub order: Order,
    pub sent_at: Duration,
    /// When to stop waiting for the reply, or to end the pause.
    pub deadline: Duration,
    /// Waiting out a Busy reply, with nothing on the wire.
    pub is_paused: bool,
    pub timeouts: u32,
    pub busy_replies: u32,
    pub redirects: u32,
}

impl Flight {
    /// One that has not been sent yet.
    pub fn new(order: Order) -> Self {
        Self {
            order,
            sent_at: Duration::ZERO,
            deadline: Duration::ZERO,
            is_paused: false,
            timeouts: 0,
            busy_replies: 0,
            redirects: 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Deadline {
    at: Duration,
    transaction_id: u32,
}

#[derive(Default)]
pub(super) struct Flights {
    by_transaction_id: FxHashMap<u32, Flight>,
    deadlines: BTreeSet<Deadline>,
}

impl Flights {
    pub fn insert(&mut self, transaction_id: u32, flight: Flight) {
        self.deadlines.insert(Deadline {
            at: flight.deadline,
            transaction_id,
        });
        self.by_transaction_id.insert(transaction_id, flight);
    }

    /// The flight that is waiting for a reply to that transaction.
    pub fn awaiting(&self, transaction_id: u32) -> Option<&Flight> {
        let flight = self.by_transaction_id.get(&transaction_id);
        flight.filter(|flight| !flight.is_paused)
    }

    /// Whether any reply may still come.
    pub fn awaits_any(&self) -> bool {
        let mut flights = self.by_transaction_id.values();
        flights.any(|flight| !flight.is_paused)
    }

    pub fn remove(&mut self, transaction_id: u32) -> Option<Flight> {
        let flight = self.by_transaction_id.remove(&transaction_id)?;
        self.deadlines.remove(&Deadline {
            at: flight.deadline,
            transaction_id,
        });
        Some(flight)
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        self.deadlines.first().map(|deadline| deadline.at)
    }

    /// Removes a flight whose deadline has passed, if there is one.
    pub fn pop_overdue(&mut self, now: Duration) -> Option<Flight> {
        let first = *self.deadlines.first()?;
        if first.at > now {
            return None;
        }
        self.remove(first.transaction_id)
    }
}
