//! How many requests of one class may be in flight.
//!
//! The size follows additive increase, multiplicative decrease (AIMD), like TCP's congestion
//! window: a loss halves it, and each windowful of replies adds one.

use std::time::Duration;

#[derive(Debug)]
pub(super) struct Window {
    /// The configured size. The window starts there, and never falls below a quarter of it.
    limit: usize,
    size: usize,
    replies_since_growth: usize,
    shrunk_at: Option<Duration>,
}

impl Window {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            size: limit,
            replies_since_growth: 0,
            shrunk_at: None,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn on_reply(&mut self) {
        self.replies_since_growth += 1;
        if self.size < self.limit && self.replies_since_growth >= self.size {
            self.size += 1;
            self.replies_since_growth = 0;
        }
    }

    /// Requests that were in flight together count as one loss.
    pub fn on_loss(&mut self, sent_at: Duration, now: Duration) {
        if self.shrunk_at.is_none_or(|shrunk_at| sent_at >= shrunk_at) {
            self.size = (self.size / 2).max(self.limit.div_ceil(4));
            self.replies_since_growth = 0;
            self.shrunk_at = Some(now);
        }
    }
}
