//! Dating the events of findings, and putting each into the group of the change that caused it.

use std::collections::BTreeMap;

use crate::model::{Change, End, Event, PortId, Time};

#[derive(Default)]
pub(super) struct LastSweep {
    /// When it ended.
    pub time: Time,
    unwatched_since: Option<Time>,
    /// The group of its events at each port, and at each node under port 0.
    groups: BTreeMap<PortId, String>,
}

impl LastSweep {
    pub fn new(time: Time, unwatched_since: Option<Time>, events: &[Event]) -> Self {
        let mut groups = BTreeMap::new();
        for event in events {
            for place in event.change.ends().iter().filter_map(End::place) {
                groups.insert(place, event.group.clone());
            }
        }
        Self {
            time,
            unwatched_since,
            groups,
        }
    }

    pub fn event_of(&self, change: Change) -> Event {
        let ends = change.ends();
        let cause = ends.iter().find_map(|end| self.groups.get(&end.place()?));
        let event = Event::new(self.time, change);
        Event {
            after: self.unwatched_since,
            group: cause.cloned().unwrap_or(event.group),
            ..event
        }
    }
}
