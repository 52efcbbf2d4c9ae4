//! The requests of one class that wait their turn: a queue for each agent, served round-robin.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Agent, Order, window::Window};
use crate::mad::Redirect;

/// Enough agents to spread any window over. Going round many more would miss the processor's cache
/// at every turn.
const MAX_IN_ROTATION: usize = 256;

/// What is known of an agent while it has work. An idle agent is forgotten.
#[derive(Debug, Default)]
pub(super) struct AgentState {
    queue: VecDeque<Order>,
    in_flight: usize,
    /// In the rotation, or waiting to join it.
    is_in_line: bool,
    pub has_answered: bool,
    pub timeouts_in_a_row: u32,
    pub redirect: Option<Redirect>,
}

impl AgentState {
    fn should_join_line(&self, per_agent: usize) -> bool {
        !self.is_in_line && !self.queue.is_empty() && self.in_flight < per_agent
    }
}

/// Where an agent that had no work joins the line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    /// Straight into the rotation, even if that is full.
    Urgent,
    /// Behind the other agents whose work has not begun.
    InTurn,
}

#[derive(Debug)]
pub(super) struct Lane {
    pub window: Window,
    /// A limit below the window's, while this lane gives way to another.
    pub ceiling: Option<usize>,
    /// The most requests in flight to one agent.
    per_agent: usize,
    agents: FxHashMap<Agent, AgentState>,
    /// The agents that are being served, the next one first.
    rotation: VecDeque<Agent>,
    /// The agents whose work has not begun.
    waiting: VecDeque<Agent>,
    /// It includes `lent`.
    in_flight: usize,
    /// The places that background requests hold.
    lent: usize,
}

impl Lane {
    pub fn new(window_limit: usize, per_agent: usize) -> Self {
        Self {
            window: Window::new(window_limit),
            ceiling: None,
            per_agent,
            agents: FxHashMap::default(),
            rotation: VecDeque::new(),
            waiting: VecDeque::new(),
            in_flight: 0,
            lent: 0,
        }
    }

    pub fn push(&mut self, order: Order, entry: Entry) {
        let agent = order.agent;
        let state = self.agents.entry(agent).or_default();
        state.queue.push_back(order);
        if !state.should_join_line(self.per_agent) {
            return;
        }
        state.is_in_line = true;
        if entry == Entry::Urgent || state.in_flight > 0 {
            self.rotation.push_back(agent);
        } else {
            self.waiting.push_back(agent);
        }
    }

    /// The next order that may go out. It holds its place in the window until `release`.
    pub fn admit(&mut self) -> Option<Order> {
        while self.has_room() {
            let agent = self.next_agent()?;
            let state = self.agent(agent);
            state.is_in_line = false;
            // The queue is empty if the agent was given up on while it stood in line.
            let Some(order) = state.queue.pop_front() else {
                self.requeue_or_forget(agent);
                continue;
            };
            state.in_flight += 1;
            self.in_flight += 1;
            self.requeue_or_forget(agent);
            return Some(order);
        }
        None
    }

    fn has_room(&self) -> bool {
        let is_below_ceiling = self.ceiling.is_none_or(|ceiling| self.in_flight < ceiling);
        is_below_ceiling && self.in_flight < self.window.size()
    }

    fn next_agent(&mut self) -> Option<Agent> {
        if self.rotation.len() < MAX_IN_ROTATION
            && let Some(newcomer) = self.waiting.pop_front()
        {
            return Some(newcomer);
        }
        self.rotation.pop_front()
    }

    /// Frees the place of an order that has completed.
    pub fn release(&mut self, agent: Agent) {
        self.in_flight -= 1;
        self.agent(agent).in_flight -= 1;
        self.requeue_or_forget(agent);
    }

    /// Whether it has no order of its own, in flight or waiting.
    pub fn is_idle(&self) -> bool {
        self.in_flight == self.lent && self.rotation.is_empty() && self.waiting.is_empty()
    }

    /// Counts a background request against this lane's limits, until `take_back`.
    pub fn lend(&mut self, agent: Agent) {
        self.lent += 1;
        self.in_flight += 1;
        self.agent(agent).in_flight += 1;
    }

    pub fn take_back(&mut self, agent: Agent) {
        self.lent -= 1;
        self.release(agent);
    }

    pub fn agent(&mut self, agent: Agent) -> &mut AgentState {
        self.agents.entry(agent).or_default()
    }

    /// Removes the orders that wait for that agent.
    pub fn take_queue(&mut self, agent: Agent) -> VecDeque<Order> {
        std::mem::take(&mut self.agent(agent).queue)
    }

    /// Puts an agent that can take a request into the rotation, and forgets one that is idle.
    fn requeue_or_forget(&mut self, agent: Agent) {
        let state = self.agents.entry(agent).or_default();
        if state.should_join_line(self.per_agent) {
            state.is_in_line = true;
            self.rotation.push_back(agent);
        } else if !state.is_in_line && state.in_flight == 0 {
            self.agents.remove(&agent);
        }
    }
}
