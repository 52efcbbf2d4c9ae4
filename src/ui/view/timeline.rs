//! A page of the event log, with the events of one cause as one entry.

use std::{ops::ControlFlow, path::Path};

use itertools::Itertools;
use serde::Serialize;

use super::{events::EventView, filter::Filter, query::Query};
use crate::{
    model::{EventKind, LoggedEvent, Period},
    state::{EventScan, scan_events},
};

/// A page ends with the first whole sweep after this many entries.
const PAGE_SIZE: usize = 50;
/// This many entries of one sweep that are alike become one, such as a storm of findings.
const FEWEST_IN_A_STORM: usize = 4;

#[derive(Debug, Default, Serialize)]
pub(super) struct Timeline {
    /// The newest is first.
    entries: Vec<Entry>,
    /// The `until` of the next page, if there is one.
    older: Option<i64>,
    error: Option<String>,
}

#[derive(Debug, Serialize)]
struct Entry {
    /// The same from sweep to sweep.
    key: String,
    /// The event that tells the most.
    headline: EventView,
    /// How many causes it stands for. More than one for a storm.
    causes: usize,
    /// All of its events, if there are several.
    events: Vec<EventView>,
}

pub(super) fn timeline(directory: Option<&Path>, filter: &Filter, query: &Query) -> Timeline {
    let mut timeline = Timeline::default();
    let Some(directory) = directory else {
        return timeline;
    };
    let Period { since, until } = query.bounds();
    let scan = EventScan {
        since,
        until,
        mentioning: &[],
    };
    let mut sweep: Vec<LoggedEvent> = Vec::new();
    let scanned = scan_events(directory, &scan, |event| {
        if !matches(&event, filter, query) {
            return ControlFlow::Continue(());
        }
        if sweep.first().is_some_and(|other| other.time != event.time) {
            timeline
                .entries
                .extend(entries_of(std::mem::take(&mut sweep)));
            if timeline.entries.len() >= PAGE_SIZE {
                timeline.older = Some(event.time.as_millisecond());
                return ControlFlow::Break(());
            }
        }
        sweep.push(event);
        ControlFlow::Continue(())
    });
    timeline.entries.extend(entries_of(sweep));
    timeline.error = scanned.err().map(|error| format!("{error:#}"));
    timeline
}

fn matches(event: &LoggedEvent, filter: &Filter, query: &Query) -> bool {
    let has_kind = query
        .kind
        .as_ref()
        .is_none_or(|kind| *kind == event.kind.to_string());
    has_kind
        && (filter.is_empty()
            || filter.touches(&event.ends, &event.hosts, event.jobs.as_ref())
            || filter.is_in(&event.summary)
            || filter.is_word(&event.kind)
            || check_of(event).is_some_and(|check| filter.is_word(check)))
}

/// `sweep` is the events of one time, the last first.
fn entries_of(mut sweep: Vec<LoggedEvent>) -> Vec<Entry> {
    sweep.reverse();
    let causes = in_groups(&sweep, |event| {
        event.group.clone().unwrap_or_else(|| event.summary.clone())
    });
    let mut entries = Vec::new();
    for alike in in_groups(&causes, |cause| likeness(headline_of(cause))) {
        if alike.len() >= FEWEST_IN_A_STORM {
            entries.push(Entry::new(&alike));
        } else {
            entries.extend(alike.iter().map(|&cause| Entry::new(&[cause])));
        }
    }
    entries
}

/// The groups are in the order of their first members.
fn in_groups<T>(items: &[T], key_of: impl Fn(&T) -> String) -> Vec<Vec<&T>> {
    let groups = items
        .iter()
        .enumerate()
        .into_group_map_by(|(_, item)| key_of(item));
    let groups = groups.into_values().sorted_by_key(|group| group[0].0);
    groups
        .map(|group| group.into_iter().map(|(_, item)| item).collect())
        .collect()
}

/// A finding names the cause, and failing that a node that has left or come back does.
fn headline_of<'a>(cause: &[&'a LoggedEvent]) -> &'a LoggedEvent {
    let weight = |event: &LoggedEvent| match event.kind {
        EventKind::FindingOpened => 3,
        EventKind::FindingClosed => 2,
        EventKind::NodeLost | EventKind::NodeBack => 1,
        _ => 0,
    };
    let heaviest = cause
        .iter()
        .rev()
        .max_by_key(|event| (weight(event), event.severity));
    heaviest.unwrap_or(&cause[0])
}

fn check_of(event: &LoggedEvent) -> Option<&str> {
    event.finding.as_deref()?.split('/').next()
}

fn likeness(event: &LoggedEvent) -> String {
    let check = check_of(event);
    format!(
        "{} {} {check:?} {:?}",
        event.fabric, event.kind, event.severity
    )
}

impl Entry {
    fn new(causes: &[&Vec<&LoggedEvent>]) -> Self {
        let headline = headline_of(causes[0]);
        let mut events: Vec<_> = causes
            .iter()
            .copied()
            .flatten()
            .map(|event| EventView::new(event))
            .collect();
        if events.len() == 1 {
            events.clear();
        }
        Self {
            key: headline
                .group
                .clone()
                .unwrap_or_else(|| headline.summary.clone()),
            headline: EventView::new(headline),
            causes: causes.len(),
            events,
        }
    }
}
