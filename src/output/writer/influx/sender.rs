//! The thread that empties the buffer, oldest first. While the server takes nothing, it retries
//! with exponential backoff.

use std::time::Duration;

use super::{
    batch::Batch,
    buffer::Buffer,
    client::{Client, Remedy},
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A server's `Retry-After` is obeyed up to this.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);

/// Returns once the buffer is closed, and is empty or cannot be sent.
pub(super) fn run(client: &Client, buffer: &Buffer) {
    let mut sender = Sender {
        client,
        buffer,
        next_pause: FIRST_PAUSE,
    };
    while let Some(batch) = buffer.take() {
        match buffer.successor() {
            Some(successor) => successor.push(batch),
            None => sender.send(batch),
        }
    }
}

struct Sender<'a> {
    client: &'a Client,
    buffer: &'a Buffer,
    next_pause: Duration,
}

impl Sender<'_> {
    /// Tries once. What should be tried again goes back into the buffer.
    fn send(&mut self, batch: Batch) {
        let health = &self.buffer.health;
        let is_last_try = self.buffer.is_closed();
        let Err(refusal) = self.client.post(&batch.gzipped) else {
            health.record_success();
            self.next_pause = FIRST_PAUSE;
            return;
        };

        if refusal.remedy == Remedy::Split
            && batch.points > 1
            && let Ok([first, second]) = batch.halves()
        {
            self.buffer.put_back(second);
            self.buffer.put_back(first);
            return;
        }

        health.record_failure(refusal.kind, &refusal.message);
        match refusal.remedy {
            Remedy::Split | Remedy::Drop => health.record_dropped_points(batch.points),
            Remedy::Retry if is_last_try => self.give_up(&batch),
            Remedy::Retry => {
                self.buffer.put_back(batch);
                self.back_off(refusal.retry_after);
            }
        }
    }

    fn back_off(&mut self, retry_after: Option<Duration>) {
        let pause = match retry_after {
            Some(asked) => asked.clamp(self.next_pause, LONGEST_RETRY_AFTER),
            None => self.next_pause,
        };
        self.buffer.pause(pause);
        self.next_pause = (self.next_pause * 2).min(LONGEST_PAUSE);
    }

    /// Drops the batch that failed, and all that is left in the closed buffer.
    fn give_up(&self, failed: &Batch) {
        let mut unsent = failed.points;
        while let Some(batch) = self.buffer.take() {
            unsent += batch.points;
        }
        let health = &self.buffer.health;
        health.record_dropped_points(unsent);
        tracing::warn!(
            "writer {}: stopping with {unsent} points unsent",
            health.name()
        );
    }
}
