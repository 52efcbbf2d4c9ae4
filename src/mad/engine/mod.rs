//! Keeps many MADs in flight over one port, within limits that leave the fabric unharmed.
//!
//! Every order that is submitted comes back as exactly one completion. On the way the engine
//! retries what is lost, waits out Busy with exponential backoff, follows redirects, and gives up
//! on an agent that has fallen silent. It has no thread, and takes its time from the `Transport`.

mod class_lanes;
mod flights;
mod lane;
mod order;
#[cfg(test)]
mod tests;
mod transport;
mod window;

use std::{
    collections::VecDeque,
    time::{Duration, SystemTime},
};

use class_lanes::ClassLanes;
use enum_map::EnumMap;
use flights::{Flight, Flights};
pub(crate) use order::{Agent, Completion, MadClass, Order, Priority, Tag};
use strum::IntoEnumIterator;
pub(crate) use transport::{PortLost, Received, SendError, Transport, Tries};

use crate::{
    mad::{Destination, Packet, Status, transaction_id},
    model::{
        Failure,
        audit::{Membership, Partition},
    },
};

/// The kernel reports only some failures, so each request has a deadline this long after the
/// kernel's.
const DEADLINE_GRACE: Duration = Duration::from_millis(100);
/// Slow firmware is not silent. OpenSM accepts a reply for 800 ms, and the stock tools for 1 s.
const SHORTEST_WAIT_FOR_REPLY: Duration = Duration::from_secs(1);
/// How often a request is sent anew after the kernel has reported nothing at all.
const MAX_VANISHINGS: u32 = 2;
const FIRST_BUSY_PAUSE: Duration = Duration::from_millis(10);
const MAX_BUSY_REPLIES: u32 = 5;
const MAX_REDIRECTS: u32 = 3;
/// With few retries, chance alone would make a lossy agent look silent.
const MIN_TIMEOUTS_FOR_SILENCE: u32 = 6;
const LONGEST_WAIT_AT_CLOSE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct EngineOptions {
    /// For each try.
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

impl EngineOptions {
    /// The tries that are left for a request. A Set has only one: it may have been carried out
    /// although its reply was lost.
    fn tries_left(&self, flight: &Flight) -> Tries {
        let whole = Tries {
            timeout: self
                .timeout
                .max(SHORTEST_WAIT_FOR_REPLY / (self.retries + 1)),
            retries: self.retries,
        };
        if flight.order.is_sent_only_once() {
            return Tries {
                timeout: whole.total(),
                retries: 0,
            };
        }
        Tries {
            retries: whole.retries.saturating_sub(flight.timeouts),
            ..whole
        }
    }

    fn window(&self, class: MadClass) -> usize {
        match class {
            MadClass::Smp => self.smp_window,
            MadClass::Pma => self.pma_window,
            // All of this class is in the background, which gets an eighth of the window.
            MadClass::Vendor => 2 * self.pma_window,
        }
    }
}

/// Counts of MADs. Each retry counts.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Traffic {
    pub sent: EnumMap<MadClass, u64>,
    pub timeouts: u64,
}

pub(crate) struct Engine {
    transport: Box<dyn Transport>,
    options: EngineOptions,
    lanes: EnumMap<MadClass, ClassLanes>,
    flights: Flights,
    /// Not yet handed back by `next`.
    completed: VecDeque<Completion>,
    last_transaction_id: u32,
    traffic: Traffic,
}

impl Engine {
    pub fn new(transport: Box<dyn Transport>, options: EngineOptions) -> Self {
        Self {
            transport,
            options,
            lanes: EnumMap::from_fn(|class| ClassLanes::new(options.window(class))),
            flights: Flights::default(),
            completed: VecDeque::new(),
            last_transaction_id: 0,
            traffic: Traffic::default(),
        }
    }

    pub fn now(&self) -> Duration {
        self.transport.now()
    }

    pub fn time(&self) -> SystemTime {
        self.transport.time()
    }

    pub fn is_link_down(&mut self) -> Result<bool, PortLost> {
        self.transport.is_link_down()
    }

    /// Returns whether counter queries have been leaving by the wrong entry of the P_Key table.
    pub fn follow_partition(&mut self) -> Result<bool, PortLost> {
        self.transport.follow_partition()
    }

    /// The partition of counter queries, if the local port is only a limited member of it.
    pub fn limited_in(&self) -> Option<Partition> {
        let pkey = self.transport.pkey()?;
        (pkey.membership() == Membership::Limited).then(|| pkey.partition())
    }

    /// What was sent since the last call.
    pub fn take_traffic(&mut self) -> Traffic {
        std::mem::take(&mut self.traffic)
    }

    /// Keeps just enough PMA requests in flight to keep pace with a discovery, whose replies would
    /// otherwise queue behind theirs.
    pub fn favour_smps(&mut self) {
        self.lanes[MadClass::Pma].main.ceiling = Some(self.options.smp_window * 3 / 2);
    }

    pub fn stop_favouring_smps(&mut self) {
        self.lanes[MadClass::Pma].main.ceiling = None;
    }

    pub fn submit(&mut self, order: Order) {
        self.lanes[order.class()].push(order);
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
            let wake_at = self.flights.next_deadline().unwrap_or(until).min(until);
            let was_awaited = match self.transport.receive(wake_at.saturating_sub(self.now()))? {
                Some(received) => self.accept(received)?,
                None => false,
            };
            // Replies that waited in the queue while we were busy are not late, so they come first.
            if !was_awaited {
                self.handle_deadlines()?;
            }
            if self.completed.is_empty() && self.now() >= until {
                return Ok(None);
            }
        }
    }

    fn fill_windows(&mut self, is_wanted: &impl Fn(&Order) -> bool) -> Result<(), PortLost> {
        for class in MadClass::iter() {
            // A device's firmware also answers for its counters, which must not wait.
            if class == MadClass::Vendor && !self.lanes[MadClass::Pma].main.is_idle() {
                continue;
            }
            while let Some(order) = self.lanes[class].admit() {
                if is_wanted(&order) {
                    self.send(Flight::new(order))?;
                } else {
                    self.complete(order, Err(Failure::Withdrawn));
                }
            }
        }
        Ok(())
    }

    /// Each send has its own transaction ID, since the kernel refuses one that is still pending.
    fn send(&mut self, mut flight: Flight) -> Result<(), PortLost> {
        let order = &flight.order;
        let destination = match self.lanes[order.class()]
            .of(order)
            .agent(order.agent)
            .redirect
        {
            Some(redirect) => Destination::Redirected(redirect),
            None => order.request.destination(),
        };
        self.last_transaction_id = self.last_transaction_id.wrapping_add(1);
        let packet = order.request.encode(self.last_transaction_id);
        let tries = self.options.tries_left(&flight);
        match self.transport.send(destination, &packet, tries) {
            Ok(()) => {
                self.traffic.sent[order.class()] += 1;
                flight.sent_at = self.now();
                flight.expires_at = flight.sent_at + tries.total();
                flight.is_paused = false;
                self.await_try(self.last_transaction_id, flight);
            }
            Err(SendError::Rejected(cause)) => {
                self.complete(flight.order, Err(Failure::NotSent(cause)));
            }
            Err(SendError::Lost(lost)) => return Err(lost),
        }
        Ok(())
    }

    /// Waits for the reply to the try that went out last.
    fn await_try(&mut self, id: u32, mut flight: Flight) {
        let tries = self.options.tries_left(&flight);
        flight.deadline = if tries.retries > 0 {
            flight.sent_at + tries.timeout
        } else {
            flight.expires_at + DEADLINE_GRACE
        };
        self.flights.insert(id, flight);
    }

    fn complete(&mut self, order: Order, result: Result<Packet, Failure>) {
        self.lanes[order.class()].release(&order);
        self.completed.push_back(Completion { order, result });
    }

    /// Returns whether it belonged to a request in flight.
    fn accept(&mut self, received: Received) -> Result<bool, PortLost> {
        let id = transaction_of(&received);
        let Some(flight) = self.flights.awaiting(id) else {
            return Ok(false);
        };
        match received {
            Received::Reply(reply) => {
                let Some(status) = flight.order.request.status_of(&reply) else {
                    return Ok(false);
                };
                if let Some(flight) = self.flights.remove(id) {
                    self.on_reply(id, flight, status, reply)?;
                }
            }
            Received::TimedOut(_) => {
                if let Some(flight) = self.flights.remove(id) {
                    self.on_timeout(flight)?;
                }
            }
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
        let now = self.now();
        let lane = self.lanes[flight.order.class()].of(&flight.order);
        if flight.timeouts == 0 {
            lane.window.on_reply();
        } else {
            // An answer after a retry shows that the first try was lost or slow, not ignored.
            let lost_try_sent_at = flight.sent_at.saturating_sub(self.options.timeout);
            lane.window.on_loss(lost_try_sent_at, now);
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
                self.flights.insert(id, flight);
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

    /// The kernel has sent the request again by now, and tells nobody.
    fn on_kernel_retry(&mut self, id: u32, mut flight: Flight) {
        self.count_timeout(&mut flight);
        self.traffic.sent[flight.order.class()] += 1;
        flight.sent_at = flight.deadline;
        self.await_try(id, flight);
    }

    /// The kernel has stopped waiting. ibsim says so at once, and leaves the retries to us.
    fn on_timeout(&mut self, mut flight: Flight) -> Result<(), PortLost> {
        let has_tries_left = self.options.tries_left(&flight).retries > 0;
        let is_early = self.now() < flight.expires_at;
        let is_silent = self.count_timeout(&mut flight);
        if is_silent {
            self.give_up_on_queue_behind(&flight.order);
        } else if has_tries_left && is_early {
            return self.send(flight);
        }
        self.complete(flight.order, Err(Failure::TimedOut));
        Ok(())
    }

    /// The kernel reports nothing of a request that it failed to send, and does not retry it.
    fn on_vanished(&mut self, mut flight: Flight) -> Result<(), PortLost> {
        if flight.vanishings >= MAX_VANISHINGS.min(self.options.retries)
            || flight.order.is_sent_only_once()
        {
            return self.on_timeout(flight);
        }
        self.traffic.timeouts += 1;
        flight.vanishings += 1;
        flight.timeouts = 0;
        self.send(flight)
    }

    /// Returns whether the agent has now missed so many tries in a row that it counts as silent.
    fn count_timeout(&mut self, flight: &mut Flight) -> bool {
        self.traffic.timeouts += 1;
        flight.timeouts += 1;
        if !flight.order.agent.is_one_device() {
            return false;
        }
        let now = self.now();
        let lane = self.lanes[flight.order.class()].of(&flight.order);
        let agent = lane.agent(flight.order.agent);
        agent.timeouts_in_a_row += 1;
        let timeouts_in_a_row = agent.timeouts_in_a_row;
        // A dead device is no sign of congestion, so only one known to be alive counts.
        if agent.has_answered && timeouts_in_a_row == 1 {
            lane.window.on_loss(flight.sent_at, now);
        }
        timeouts_in_a_row >= (2 * self.options.retries + 1).max(MIN_TIMEOUTS_FOR_SILENCE)
    }

    /// Fails the orders that wait for the same agent, without sending them.
    fn give_up_on_queue_behind(&mut self, order: &Order) {
        for unsent in self.lanes[order.class()].of(order).take_queue(order.agent) {
            self.completed.push_back(Completion {
                order: unsent,
                result: Err(Failure::TimedOut),
            });
        }
    }

    fn handle_deadlines(&mut self) -> Result<(), PortLost> {
        let now = self.now();
        while let Some(id) = self.flights.first_overdue(now)
            && let Some(flight) = self.flights.remove(id)
        {
            if flight.is_paused {
                self.send(flight)?;
            } else if self.options.tries_left(&flight).retries > 0 {
                self.on_kernel_retry(id, flight);
            } else {
                self.on_vanished(flight)?;
            }
        }
        Ok(())
    }
}

fn transaction_of(received: &Received) -> u32 {
    match received {
        Received::Reply(packet) => transaction_id(packet),
        Received::TimedOut(id) => *id,
    }
}

impl Drop for Engine {
    /// Takes the replies that are still on their way: one that meets a closed port crashes ibsim's
    /// client.
    fn drop(&mut self) {
        let give_up_at = self.now() + LONGEST_WAIT_AT_CLOSE + DEADLINE_GRACE;
        while self.flights.awaits_any() && self.now() < give_up_at {
            match self.transport.receive(DEADLINE_GRACE) {
                Ok(Some(received)) => drop(self.flights.remove(transaction_of(&received))),
                Ok(None) => {}
                Err(_) => return,
            }
        }
    }
}
