//! The queue of batches between the writer and its sender. When it is full, the oldest are dropped.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::{Condvar, Mutex};

use super::batch::Batch;
use crate::output::writer::health::WriterHealth;

pub(crate) struct Buffer {
    pub(super) health: Arc<WriterHealth>,
    limit_bytes: usize,
    contents: Mutex<Contents>,
    /// Signalled when a batch is added, and when the buffer is closed.
    changed: Condvar,
}

#[derive(Default)]
struct Contents {
    /// Oldest first.
    batches: VecDeque<Batch>,
    /// Their compressed size.
    bytes: usize,
    /// Set when the writer has finished.
    is_closed: bool,
    /// An overflow is logged once, and not again until the buffer has been empty.
    has_logged_overflow: bool,
    /// Takes what is unsent when a reload replaces this writer.
    successor: Option<Arc<Buffer>>,
}

impl Contents {
    fn pop_oldest(&mut self) -> Option<Batch> {
        let batch = self.batches.pop_front()?;
        self.bytes -= batch.gzipped.len();
        Some(batch)
    }
}

impl Buffer {
    pub fn new(limit_bytes: usize, health: Arc<WriterHealth>) -> Self {
        Self {
            health,
            limit_bytes,
            contents: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Adds a batch as the newest.
    pub(super) fn push(&self, batch: Batch) {
        let mut contents = self.contents.lock();
        contents.bytes += batch.gzipped.len();
        contents.batches.push_back(batch);
        self.drop_overflow(&mut contents);
        self.changed.notify_all();
    }

    /// Returns a batch that was taken and has not been sent. It is the oldest again.
    pub(super) fn put_back(&self, batch: Batch) {
        let mut contents = self.contents.lock();
        contents.bytes += batch.gzipped.len();
        contents.batches.push_front(batch);
        self.drop_overflow(&mut contents);
        self.changed.notify_all();
    }

    fn drop_overflow(&self, contents: &mut Contents) {
        while contents.bytes > self.limit_bytes
            && let Some(oldest) = contents.pop_oldest()
        {
            self.health.record_dropped_points(oldest.points);
            if !contents.has_logged_overflow {
                contents.has_logged_overflow = true;
                tracing::warn!(
                    "writer {}: its buffer is full, so the oldest points are dropped; \
                     see `buffer_mib`",
                    self.health.name()
                );
            }
        }
    }

    /// Waits for the oldest batch. `None` once the buffer is closed and empty.
    pub(super) fn take(&self) -> Option<Batch> {
        let mut contents = self.contents.lock();
        if contents.batches.is_empty() {
            contents.has_logged_overflow = false;
        }
        while contents.batches.is_empty() && !contents.is_closed {
            self.changed.wait(&mut contents);
        }
        contents.pop_oldest()
    }

    /// Waits that long, or until the buffer is closed.
    pub(super) fn pause(&self, duration: Duration) {
        let mut contents = self.contents.lock();
        self.changed
            .wait_while_for(&mut contents, |contents| !contents.is_closed, duration);
    }

    /// From now on, the sender moves batches to `successor` instead of sending them.
    pub fn hand_over_to(&self, successor: Arc<Self>) {
        self.contents.lock().successor = Some(successor);
    }

    pub(super) fn successor(&self) -> Option<Arc<Self>> {
        self.contents.lock().successor.clone()
    }

    pub(super) fn close(&self) {
        self.contents.lock().is_closed = true;
        self.changed.notify_all();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.contents.lock().is_closed
    }
}
