//! One writer's failures and drops: counted for the metrics, and logged when they start and end.

use parking_lot::Mutex;

use crate::{model::printable, output::format::prometheus::WriterCounts};

/// Failures of one kind in a row are logged once, though their messages may differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FailureKind {
    /// A method of the writer returned an error or panicked.
    Call,
    /// Its receiver would not take some news, which was dropped.
    Refusal,
    /// Its server did not answer.
    NoAnswer,
    /// Its server refused with this HTTP status.
    HttpStatus(u16),
}

#[derive(Debug)]
pub(crate) struct WriterHealth {
    counts: Mutex<WriterCounts>,
    /// The kind of failure that was last logged, until the writer works again.
    logged_failure: Mutex<Option<FailureKind>>,
}

impl WriterHealth {
    /// The name, or else `name#2`, `name#3` and so on.
    pub fn unique_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let mut unique = name.to_owned();
        let mut number = 1;
        while is_taken(&unique) {
            number += 1;
            unique = format!("{name}#{number}");
        }
        unique
    }

    pub fn new(name: String) -> Self {
        let counts = WriterCounts {
            name,
            ..WriterCounts::default()
        };
        Self {
            counts: Mutex::new(counts),
            logged_failure: Mutex::default(),
        }
    }

    pub fn counts(&self) -> WriterCounts {
        self.counts.lock().clone()
    }

    pub fn name(&self) -> String {
        self.counts.lock().name.clone()
    }

    pub(super) fn record_dropped_snapshots(&self, count: u64) {
        self.counts.lock().dropped_snapshots += count;
    }

    pub(super) fn record_dropped_points(&self, count: u64) {
        self.counts.lock().dropped_points += count;
    }

    pub fn record_failure(&self, kind: FailureKind, message: &str) {
        {
            let mut counts = self.counts.lock();
            counts.failures += 1;
            counts.is_failing = true;
        }
        let previous = self.logged_failure.lock().replace(kind);
        if previous != Some(kind) {
            tracing::warn!("writer {}: {}", self.name(), printable(message));
        }
    }

    pub fn record_success(&self) {
        self.counts.lock().is_failing = false;
        let previous = self.logged_failure.lock().take();
        if previous.is_some() {
            tracing::info!("writer {}: working again", self.name());
        }
    }
}
