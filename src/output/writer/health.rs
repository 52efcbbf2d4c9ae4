//! One writer's failures and drops: counted for the metrics, and logged when they start and end.

use parking_lot::Mutex;

use crate::{model::printable, output::format::prometheus::WriterCounts};

#[derive(Debug)]
pub(crate) struct WriterHealth {
    counts: Mutex<WriterCounts>,
    /// What kind of failure was last logged, while it lasts.
    logged: Mutex<Option<String>>,
}

impl WriterHealth {
    pub fn new(name: String) -> Self {
        Self {
            counts: Mutex::new(WriterCounts {
                name,
                ..WriterCounts::default()
            }),
            logged: Mutex::default(),
        }
    }

    pub fn counts(&self) -> WriterCounts {
        self.counts.lock().clone()
    }

    pub fn name(&self) -> String {
        self.counts.lock().name.clone()
    }

    pub fn count(&self, change: impl FnOnce(&mut WriterCounts)) {
        change(&mut self.counts.lock());
    }

    /// Failures of one `kind` in a row are logged once, though their messages may differ.
    pub fn failed(&self, kind: &str, message: &str) {
        self.count(|counts| (counts.failures, counts.is_failing) = (counts.failures + 1, true));
        if self.logged.lock().replace(kind.to_owned()).as_deref() != Some(kind) {
            tracing::warn!("writer {}: {}", self.name(), printable(message));
        }
    }

    pub fn succeeded(&self) {
        self.count(|counts| counts.is_failing = false);
        if self.logged.lock().take().is_some() {
            tracing::info!("writer {}: working again", self.name());
        }
    }
}
