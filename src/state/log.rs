//! Keeping the log short. A lasting fault is logged when it starts and when it ends, and not in
//! between, and a flood of lines is cut off.

use std::{collections::BTreeMap, fmt::Display};

use crate::model::LoggedEvent;

/// A dead switch is hundreds of faults at once.
const LINES_PER_UPDATE: usize = 10;

/// Something that is wrong for a while.
#[derive(Debug)]
pub(crate) struct Fault {
    /// It is the same fault for as long as this stays the same, whatever its cause.
    subject: String,
    /// What is logged when it starts.
    message: String,
}

impl Fault {
    pub fn new(subject: impl Display) -> Self {
        Self {
            subject: subject.to_string(),
            message: subject.to_string(),
        }
    }

    pub fn because(subject: impl Display, cause: impl Display) -> Self {
        Self {
            subject: subject.to_string(),
            message: format!("{subject}: {cause}"),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct FaultLog {
    prefix: String,
    /// Each lasting fault's message, by its subject.
    active: BTreeMap<String, String>,
}

impl FaultLog {
    /// A log whose lines start with a fabric's name.
    pub fn about(fabric: &str) -> Self {
        Self {
            prefix: format!("{fabric}: "),
            active: BTreeMap::new(),
        }
    }

    /// Takes every fault that there is now.
    pub fn update(&mut self, faults: impl IntoIterator<Item = Fault>) {
        let current: BTreeMap<String, String> = faults
            .into_iter()
            .map(|fault| (fault.subject, fault.message))
            .collect();
        let prefix = &self.prefix;

        let started = current
            .iter()
            .filter(|(subject, _)| !self.active.contains_key(*subject))
            .map(|(_, message)| message);
        log_first_few(started, |line| tracing::warn!("{prefix}{line}"));

        let subjects = self.active.keys();
        let ended = subjects.filter(|subject| !current.contains_key(*subject));
        log_first_few(ended, |line| tracing::info!("{prefix}no longer: {line}"));

        self.active = current;
    }
}

/// The events must be those of one fabric. They are logged before they are stored, so that a disk
/// that hangs does not hide them.
pub(crate) fn log_events(events: &[LoggedEvent]) {
    if let Some(first) = events.first() {
        let summaries = events.iter().map(|event| &event.summary);
        log_first_few(summaries, |line| tracing::info!("{}: {line}", first.fabric));
    }
}

fn log_first_few<'a>(mut lines: impl Iterator<Item = &'a String>, log: impl Fn(&str)) {
    for line in lines.by_ref().take(LINES_PER_UPDATE) {
        log(line);
    }
    let more = lines.count();
    if more > 0 {
        log(&format!("{more} more like these"));
    }
}
