//! The requests of one class that wait their turn: a queue for each agent, served in rotation.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Agent, Order, window::Window};
use crate::mad::Redirect;

/// Agents are slow firmware, and the subnet manager needs them too.
const PER_AGENT: usize = 2;
/// Enough to spread any window. Going round many more would miss the processor's cache at every turn.
const MOST_IN_ROTATION: usize = 256;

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
    fn takes_a_place(&mut self) -> bool {
        let is_ready = !self.is_in_line && !self.queue.is_empty() && self.in_flight < PER_AGENT;
        self.is_in_line |= is_ready;
        is_ready
    }
}

#[derive(Debug)]
pub(super) struct Lane {
    pub window: Window,
    pub ceiling: usize,
    agents: FxHashMap<Agent, AgentState>,
    rotation: VecDeque<Agent>,
    /// Agents whose work has not begun.
    waiting: VecDeque<Agent>,
    in_flight: usize,
}

impl Lane {
    pub fn new(limit: usize) -> Self {
        Self {
            window: Window::new(limit),
            ceiling: usize::MAX,
            agents: FxHashMap::default(),
            rotation: VecDeque::new(),
            waiting: VecDeque::new(),
            in_flight: 0,
        }
    }

    /// An urgent order does not wait for room in the rotation.
    pub fn push(&mut self, order: Order, is_urgent: bool) {
        let (agent, state) = (order.agent, self.agents.entry(order.agent).or_default());
        state.queue.push_back(order);
        if state.takes_a_place() {
            let line = if is_urgent || state.in_flight > 0 {
                &mut self.rotation
            } else {
                &mut self.waiting
            };
            line.push_back(agent);
        }
    }

    /// The next order that may go out. It holds its place until `release`.
    pub fn admit(&mut self) -> Option<Order> {
        while self.in_flight < self.window.size().min(self.ceiling) {
            let newcomer = self
                .waiting
                .pop_front_if(|_| self.rotation.len() < MOST_IN_ROTATION);
            let agent = newcomer.or_else(|| self.rotation.pop_front())?;
            let state = self.agent(agent);
            state.is_in_line = false;
            let order = state.queue.pop_front();
            state.in_flight += usize::from(order.is_some());
            self.settle(agent);
            if order.is_some() {
                self.in_flight += 1;
                return order;
            }
        }
        None
    }

    pub fn release(&mut self, agent: Agent) {
        self.in_flight -= 1;
        self.agent(agent).in_flight -= 1;
        self.settle(agent);
    }

    pub fn agent(&mut self, agent: Agent) -> &mut AgentState {
        self.agents.entry(agent).or_default()
    }

    pub fn take_queue(&mut self, agent: Agent) -> VecDeque<Order> {
        std::mem::take(&mut self.agent(agent).queue)
    }

    /// Puts an agent that can take a request into the rotation, and forgets one that is idle.
    fn settle(&mut self, agent: Agent) {
        let state = self.agent(agent);
        if state.takes_a_place() {
            self.rotation.push_back(agent);
        } else if !state.is_in_line && state.in_flight == 0 {
            self.agents.remove(&agent);
        }
    }
}
