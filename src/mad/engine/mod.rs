//! Keeps many MADs in flight over one port, within limits that leave the fabric unharmed.
//!
//! Every order that is submitted comes back as exactly one completion.

mod lane;
mod order;
#[cfg(test)]
mod tests;
mod transport;
mod window;

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

pub(crate) use crate::model::Failure;
use lane::Lane;
pub(crate) use order::{Agent, Completion, Order, Tag};
use rustc_hash::FxHashMap;
pub(crate) use transport::{PortLost, Received, SendError, Transport};

use crate::mad::{Destination, Packet, Status, transaction_id};

/// The kernel reports only some failures, so each request has a deadline this long after the kernel's.
const DEADLINE_GRACE: Duration = Duration::from_millis(100);
const FIRST_BUSY_PAUSE: Duration = Duration::from_millis(10);
const MAX_BUSY_REPLIES: u32 = 5;
const MAX_REDIRECTS: u32 = 3;
/// With few retries, chance alone would make a lossy agent look silent.
const MIN_TIMEOUTS_FOR_SILENCE: u32 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct EngineOptions {
    pub timeout: Duration,
    pub retries: u32,
    pub smp_window: usize,
    pub pma_window: usize,
}

impl Default for EngineOptions {
    fn default() -> Self {
        Self {
            timeout: Duration::from_millis(200),
            retries: 3,
            smp_window: 8,
            pma_window: 128,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub smps: u64,
    pub pmas: u64,
    pub timeouts: u64,
}

/// An order that holds a place in its window.
struct Flight {
    order: Order,
    sent_at: Duration,
    deadline: Duration,
    /// Waiting out a Busy reply, with nothing on the wire.
    is_paused: bool,
    timeouts: u32,
    busy_replies: u32,
    redirects: u32,
}

pub(crate) struct Engine {
    transport: Box<dyn Transport>,
    options: EngineOptions,
    /// For SMPs, and for PMA requests.
    lanes: [Lane; 2],
    flights: FxHashMap<u32, Flight>,
    deadlines: BTreeSet<(Duration, u32)>,
    completed: VecDeque<Completion>,
    last_transaction_id: u32,
    traffic: Traffic,
}

impl Engine {
    pub fn new(transport: Box<dyn Transport>, options: EngineOptions) -> Self {
        Self {
            transport,
            options,
            lanes: [Lane::new(options.smp_window), Lane::new(options.pma_window)],
            flights: FxHashMap::default(),
            deadlines: BTreeSet::new(),
            completed: VecDeque::new(),
            last_transaction_id: 0,
            traffic: Traffic::default(),
        }
    }

    pub fn now(&self) -> Duration {
        self.transport.now()
    }

    /// What was sent since the last call.
    pub fn take_traffic(&mut self) -> Traffic {
        std::mem::take(&mut self.traffic)
    }

    /// Keeps just enough PMA requests in flight to keep pace with a discovery, whose replies would
    /// otherwise queue behind theirs.
    pub fn favour_smps(&mut self, is_on: bool) {
        self.lanes[1].ceiling = if is_on {
            self.options.smp_window * 3 / 2
        } else {
            usize::MAX
        };
    }

    pub fn submit(&mut self, order: Order) {
        // A sweep's few SMPs must not wait for a discovery's many.
        let is_urgent = order.request.is_smp() && !order.tag.is_background;
        self.lane(&order).push(order, is_urgent);
    }

    /// Works until an order completes or the clock reaches `until`. An order that `is_wanted`
    /// rejects when its turn comes is not sent.
    pub fn next(
        &mut self,
        until: Duration,
        is_wanted: impl Fn(&Order) -> bool,
    ) -> Result<Option<Completion>, PortLost> {
        loop {
            if self.completed.is_empty() {
                self.fill_windows(&is_wanted)?;
            }
            if let Some(completion) = self.completed.pop_front() {
                return Ok(Some(completion));
            }
            let wake = self
                .deadlines
                .first()
                .map_or(until, |first| first.0.min(until));
            let received = self.transport.receive(wake.saturating_sub(self.now()))?;
            // Replies that waited in the queue while we were busy are not late, so they come first.
            if !received.map_or(Ok(false), |received| self.accept(received))? {
                self.expire()?;
            }
            if self.completed.is_empty() && self.now() >= until {
                return Ok(None);
            }
        }
    }

    fn lane(&mut self, order: &Order) -> &mut Lane {
        &mut self.lanes[usize::from(!order.request.is_smp())]
    }

    fn fill_windows(&mut self, is_wanted: &impl Fn(&Order) -> bool) -> Result<(), PortLost> {
        for lane in 0..self.lanes.len() {
            while let Some(order) = self.lanes[lane].admit() {
                if is_wanted(&order) {
                    let (sent_at, deadline) = Default::default();
                    self.send(Flight {
                        order,
                        sent_at,
                        deadline,
                        is_paused: false,
                        timeouts: 0,
                        busy_replies: 0,
                        redirects: 0,
                    })?;
                } else {
                    self.complete(order, Err(Failure::Withdrawn));
                }
            }
        }
        Ok(())
    }

    /// Each try has its own transaction ID, since the kernel refuses one that is still pending.
    fn send(&mut self, mut flight: Flight) -> Result<(), PortLost> {
        let order = &flight.order;
        let redirect = self.lane(order).agent(order.agent).redirect;
        let to = redirect.map_or(order.request.destination(), Destination::Redirected);
        self.last_transaction_id = self.last_transaction_id.wrapping_add(1);
        let id = self.last_transaction_id;
        match self
            .transport
            .send(to, &order.request.encode(id), self.options.timeout)
        {
            Ok(()) => {
                *(if order.request.is_smp() {
                    &mut self.traffic.smps
                } else {
                    &mut self.traffic.pmas
                }) += 1;
                flight.sent_at = self.now();
                flight.deadline = flight.sent_at + self.options.timeout + DEADLINE_GRACE;
                flight.is_paused = false;
                self.track(id, flight);
            }
            Err(SendError::Rejected(cause)) => {
                self.complete(flight.order, Err(Failure::NotSent(cause)))
            }
            Err(SendError::Lost(lost)) => return Err(lost),
        }
        Ok(())
    }

    fn track(&mut self, id: u32, flight: Flight) {
        self.deadlines.insert((flight.deadline, id));
        self.flights.insert(id, flight);
    }

    fn untrack(&mut self, id: u32) -> Option<Flight> {
        let flight = self.flights.remove(&id)?;
        self.deadlines.remove(&(flight.deadline, id));
        Some(flight)
    }

    fn complete(&mut self, order: Order, result: Result<Packet, Failure>) {
        self.lane(&order).release(order.agent);
        self.completed.push_back(Completion { order, result });
    }

    /// Returns whether it belonged to a request in flight.
    fn accept(&mut self, received: Received) -> Result<bool, PortLost> {
        let (id, reply) = match received {
            Received::Reply(packet) => (transaction_id(&packet), Some(packet)),
            Received::TimedOut(id) => (id, None),
        };
        let Some(flight) = self.flights.get(&id).filter(|flight| !flight.is_paused) else {
            return Ok(false);
        };
        let answer = match reply {
            None => None,
            Some(reply) => match flight.order.request.status_of(&reply) {
                Some(status) => Some((status, reply)),
                None => return Ok(false),
            },
        };
        match (self.untrack(id), answer) {
            (Some(flight), Some((status, reply))) => self.on_reply(id, flight, status, reply)?,
            (Some(flight), None) => self.on_timeout(flight)?,
            (None, _) => {}
        }
        Ok(true)
    }

    fn on_reply(
        &mut self,
        id: u32,
        mut flight: Flight,
        status: Status,
        reply: Packet,
    ) -> Result<(), PortLost> {
        let (now, timeout) = (self.now(), self.options.timeout);
        let lane = self.lane(&flight.order);
        match flight.timeouts {
            0 => lane.window.on_reply(),
            // An answer to a retry shows that the try before it was lost, not ignored.
            _ => lane
                .window
                .on_loss(flight.sent_at.saturating_sub(timeout), now),
        }
        let agent = lane.agent(flight.order.agent);
        agent.has_answered = true;
        agent.timeouts_in_a_row = 0;
        // After Busy or a redirect the request was not carried out, so even a Set may go again.
        let result = match status {
            Status::Busy if flight.busy_replies < MAX_BUSY_REPLIES => {
                flight.deadline = now + FIRST_BUSY_PAUSE * (1 << flight.busy_replies);
                flight.busy_replies += 1;
                flight.is_paused = true;
                self.track(id, flight);
                return Ok(());
            }
            Status::Redirect(Some(redirect)) if flight.redirects < MAX_REDIRECTS => {
                agent.redirect = Some(redirect);
                flight.redirects += 1;
                return self.send(flight);
            }
            Status::Done => Ok(reply),
            Status::Busy => Err(Failure::Busy),
            Status::Redirect(_) => Err(Failure::BadRedirect),
            Status::Refused(status) => Err(Failure::Refused(status)),
        };
        self.complete(flight.order, result);
        Ok(())
    }

    fn on_timeout(&mut self, mut flight: Flight) -> Result<(), PortLost> {
        self.traffic.timeouts += 1;
        flight.timeouts += 1;
        let (now, retries, agent) = (self.now(), self.options.retries, flight.order.agent);
        let lane = self.lane(&flight.order);
        let mut is_silent = false;
        if agent.is_one_device() {
            let state = lane.agent(agent);
            state.timeouts_in_a_row += 1;
            is_silent = state.timeouts_in_a_row >= (2 * retries + 1).max(MIN_TIMEOUTS_FOR_SILENCE);
            // A dead device is no sign of congestion, so only one known to be alive counts.
            if state.has_answered && state.timeouts_in_a_row == 1 {
                lane.window.on_loss(flight.sent_at, now);
            }
        }
        if is_silent {
            let unsent = lane.take_queue(agent).into_iter();
            self.completed.extend(unsent.map(|order| Completion {
                order,
                result: Err(Failure::TimedOut),
            }));
        }
        // A Set whose reply was lost may have been carried out.
        if is_silent || flight.timeouts > retries || flight.order.request.is_set() {
            self.complete(flight.order, Err(Failure::TimedOut));
            return Ok(());
        }
        self.send(flight)
    }

    fn expire(&mut self) -> Result<(), PortLost> {
        let now = self.now();
        while let Some(&(deadline, id)) = self.deadlines.first()
            && deadline <= now
            && let Some(flight) = self.untrack(id)
        {
            if flight.is_paused {
                self.send(flight)?
            } else {
                self.on_timeout(flight)?
            }
        }
        Ok(())
    }
}

impl Drop for Engine {
    /// Takes the replies that are still on their way: one that meets a closed port crashes ibsim's client.
    fn drop(&mut self) {
        self.flights.retain(|_, flight| !flight.is_paused);
        let give_up =
            self.now() + self.options.timeout.min(Duration::from_secs(1)) + DEADLINE_GRACE;
        while !self.flights.is_empty() && self.now() < give_up {
            match self.transport.receive(DEADLINE_GRACE) {
                Ok(Some(Received::Reply(packet))) => self.flights.remove(&transaction_id(&packet)),
                Ok(Some(Received::TimedOut(id))) => self.flights.remove(&id),
                Ok(None) => None,
                Err(_) => return,
            };
        }
    }
}
