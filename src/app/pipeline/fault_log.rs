//! Logs a lasting fault when it starts and when it ends, and not in between.

use std::collections::BTreeMap;

/// A dead switch is hundreds of faults at once.
const LINES_PER_UPDATE: usize = 10;

#[derive(Debug)]
pub(crate) struct FaultLog {
    prefix: String,
    active: BTreeMap<String, String>,
}

impl FaultLog {
    /// `subject` starts each line, unless it is empty.
    pub fn new(subject: &str) -> Self {
        Self {
            prefix: if subject.is_empty() {
                String::new()
            } else {
                format!("{subject}: ")
            },
            active: BTreeMap::new(),
        }
    }

    /// Takes every fault that there is now, as what it is and the message that it starts with.
    pub fn update(&mut self, faults: impl IntoIterator<Item = (String, String)>) {
        let before = std::mem::replace(&mut self.active, faults.into_iter().collect());
        let started = self
            .active
            .iter()
            .filter(|(fault, _)| !before.contains_key(*fault))
            .map(|(_, message)| message);
        capped(started, |line| tracing::warn!("{}{line}", self.prefix));
        let ended = before
            .keys()
            .filter(|fault| !self.active.contains_key(*fault));
        capped(ended, |line| {
            tracing::info!("{}no longer: {line}", self.prefix)
        });
    }
}

pub(super) fn capped<'a>(mut lines: impl Iterator<Item = &'a String>, log: impl Fn(&str)) {
    lines
        .by_ref()
        .take(LINES_PER_UPDATE)
        .for_each(|line| log(line));
    if let more @ 1.. = lines.count() {
        log(&format!("{more} more like these"));
    }
}
