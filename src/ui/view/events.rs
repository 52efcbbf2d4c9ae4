//! An event as a line shows it, and the newest events of one thing.

use std::{ops::ControlFlow, path::Path};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::target::{Place, Target};
use crate::{
    model::{EventKind, Group, LoggedEvent, Severity},
    state::{EventScan, scan_events},
};

const MOST_IN_A_PANEL: usize = 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct EventView {
    pub time: Timestamp,
    pub kind: EventKind,
    pub fabric: String,
    /// That of the finding that opened or closed.
    pub severity: Option<Severity>,
    pub summary: String,
    /// The cable or the node that it happened to, if there is just one.
    pub target: Option<Target>,
    /// Each of them, if there are several.
    pub places: Vec<Place>,
}

impl EventView {
    pub(super) fn new(event: &LoggedEvent) -> Self {
        let mut places = places_of(event);
        let target = match &event.finding {
            Some(id) => Target::of_fault(&event.fabric, &Group::in_id(id), &event.ends),
            None => places
                .iter()
                .exactly_one()
                .ok()
                .and_then(|place| place.target.clone()),
        };
        if target.is_some() {
            places.clear();
        }
        Self {
            time: event.time,
            kind: event.kind.clone(),
            fabric: event.fabric.clone(),
            severity: event.severity,
            summary: event.summary_with_jobs(),
            target,
            places,
        }
    }
}

fn places_of(event: &LoggedEvent) -> Vec<Place> {
    let place_at = |end| Place::at(&event.fabric, end);
    match event.kind {
        EventKind::LinkUp
        | EventKind::LinkDown
        | EventKind::LinkChanged
        | EventKind::CableReplaced
        | EventKind::LocalPortLost
        | EventKind::LocalPortBack => {
            let cables = event.ends.chunks(2);
            cables
                .map(|ends| Place {
                    label: ends.iter().join(" to "),
                    ..place_at(&ends[0])
                })
                .collect()
        }
        // Its last end is a neighbour's port, which is not at fault.
        EventKind::NodeLost => event
            .ends
            .iter()
            .filter(|end| end.port.is_none())
            .map(place_at)
            .collect(),
        EventKind::SmFailover => event.ends.iter().take(1).map(place_at).collect(),
        _ => event.ends.iter().map(place_at).collect(),
    }
}

/// The newest events that are wanted, newest first. `None` where no log is kept or can be read.
pub(super) fn newest(
    directory: Option<&Path>,
    mentioning: &[String],
    is_wanted: impl Fn(&LoggedEvent) -> bool,
) -> Option<Vec<EventView>> {
    let scan = EventScan {
        since: Timestamp::MIN,
        until: Timestamp::MAX,
        mentioning,
    };
    let mut events = Vec::new();
    let scanned = scan_events(directory?, &scan, |event| {
        if is_wanted(&event) {
            events.push(EventView::new(&event));
        }
        if events.len() < MOST_IN_A_PANEL {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    scanned.ok().map(|()| events)
}
