//! The two lanes of one class of MAD: the main one, and one for background requests.
//!
//! Each has its own queues, window and record of silent agents, so a background request that is
//! slow or ignored costs the others nothing but its place. It borrows that place from the main
//! lane, which keeps the two together within the class's limits.

use super::{
    MadClass, Order, Priority,
    lane::{Entry, Lane},
};

/// The most requests in flight to one agent. Agents are slow firmware, and the subnet manager needs
/// them too.
const PER_AGENT: usize = 2;
/// This leaves a place at every agent for a foreground request.
const BACKGROUND_PER_AGENT: usize = 1;
/// The background gets one part in this many of the window. Loss shrinks the main window to no less
/// than a quarter, so some of it stays free.
const BACKGROUND_SHARE: usize = 8;

pub(super) struct ClassLanes {
    pub main: Lane,
    background: Lane,
}

impl ClassLanes {
    pub fn new(window: usize) -> Self {
        Self {
            main: Lane::new(window, PER_AGENT),
            background: Lane::new(window.div_ceil(BACKGROUND_SHARE), BACKGROUND_PER_AGENT),
        }
    }

    /// The lane that an order travels in.
    pub fn of(&mut self, order: &Order) -> &mut Lane {
        match order.tag.priority {
            Priority::Foreground | Priority::Discovery => &mut self.main,
            Priority::Background => &mut self.background,
        }
    }

    pub fn push(&mut self, order: Order) {
        // A sweep's few SMPs must not wait for a discovery's many.
        let entry = if order.class() == MadClass::Smp && order.tag.priority == Priority::Foreground
        {
            Entry::Urgent
        } else {
            Entry::InTurn
        };
        self.of(&order).push(order, entry);
    }

    /// The next order that may go out. It holds its place until `release`.
    pub fn admit(&mut self) -> Option<Order> {
        if let Some(order) = self.main.admit() {
            return Some(order);
        }
        if !self.main.is_idle() {
            return None;
        }
        let order = self.background.admit()?;
        self.main.lend(order.agent);
        Some(order)
    }

    /// Frees the place of an order that has completed.
    pub fn release(&mut self, order: &Order) {
        self.of(order).release(order.agent);
        if order.tag.priority == Priority::Background {
            self.main.take_back(order.agent);
        }
    }
}
