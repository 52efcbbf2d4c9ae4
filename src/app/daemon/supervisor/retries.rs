//! When to try a local port again after it gave no worker, with exponential backoff.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use crate::{collect::Interrupt, mad::host::LocalPort, model::Source};

/// In scan intervals. A try can send SMPs, and with a wrong M_Key each makes a trap.
pub(super) const LONGEST_PAUSE: u32 = 12;

struct Retry {
    /// `None` if the port works, but turned out to be on a fabric that is being swept.
    error: Option<Interrupt>,
    /// In scan intervals.
    pause: u32,
    due_at: Instant,
}

/// A port that does not work.
pub(super) struct PortError<'a> {
    pub source: &'a Source,
    pub error: &'a Interrupt,
}

#[derive(Default)]
pub(super) struct Retries {
    by_port: BTreeMap<Source, Retry>,
}

impl Retries {
    pub fn is_due(&self, port: &Source) -> bool {
        let retry = self.by_port.get(port);
        retry.is_none_or(|retry| retry.due_at <= Instant::now())
    }

    pub fn passed_nothing(&self, port: &Source) -> bool {
        let error = self.by_port.get(port).and_then(|it| it.error.as_ref());
        matches!(error, Some(Interrupt::LocalLinkPassesNothing))
    }

    /// Puts the port's next try off, for twice as long as the last time.
    pub fn postpone(&mut self, port: &Source, error: Option<Interrupt>, scan_interval: Duration) {
        let pause = match self.by_port.get(port) {
            Some(last) => (2 * last.pause).min(LONGEST_PAUSE),
            None => 1,
        };
        let retry = Retry {
            error,
            pause,
            due_at: Instant::now() + scan_interval * pause,
        };
        self.by_port.insert(port.clone(), retry);
    }

    /// For a port whose fabric is being swept after all. Its pause stays.
    pub fn clear_error(&mut self, port: &Source) {
        if let Some(retry) = self.by_port.get_mut(port) {
            retry.error = None;
        }
    }

    pub fn forget(&mut self, port: &Source) {
        self.by_port.remove(port);
    }

    pub fn forget_all_but(&mut self, ports: &[LocalPort]) {
        self.by_port
            .retain(|source, _| ports.iter().any(|port| port.source == *source));
    }

    pub fn errors(&self) -> impl Iterator<Item = PortError<'_>> {
        self.by_port.iter().filter_map(|(source, retry)| {
            let error = retry.error.as_ref()?;
            Some(PortError { source, error })
        })
    }
}
