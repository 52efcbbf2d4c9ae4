//! The requests that are in flight, by transaction ID and by deadline.

use std::{collections::BTreeSet, time::Duration};

use rustc_hash::FxHashMap;

use super::Order;

/// An order that holds a place in its lane's window, and how its tries have gone.
pub(super) struct Flight {
    pub order: Order,
    /// When its latest try went out.
    pub sent_at: Duration,
    /// When that try counts as missed, or the pause ends.
    pub deadline: Duration,
    /// When the kernel stops waiting for a reply.
    pub expires_at: Duration,
    /// Waiting out a Busy reply, with nothing on the wire.
    pub is_paused: bool,
    pub timeouts: u32,
    /// How often the kernel has reported neither a reply nor a timeout.
    pub vanishings: u32,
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
            expires_at: Duration::ZERO,
            is_paused: false,
            timeouts: 0,
            vanishings: 0,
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

    /// The transaction ID of a flight whose deadline has passed, if there is one.
    pub fn first_overdue(&self, now: Duration) -> Option<u32> {
        let first = self.deadlines.first()?;
        (first.at <= now).then_some(first.transaction_id)
    }
}
