//! An event as the page's timeline shows it.

use serde::Serialize;

use crate::model::{LoggedEvent, Severity};

/// What the public API gives of an event, and the severity that it leaves out.
#[derive(Debug, Serialize)]
pub(crate) struct EventView {
    #[serde(flatten)]
    event: LoggedEvent,
    /// That of the finding that opened or closed, if that is what happened.
    severity: Option<Severity>,
}

impl From<LoggedEvent> for EventView {
    fn from(event: LoggedEvent) -> Self {
        Self {
            severity: event.severity,
            event,
        }
    }
}
