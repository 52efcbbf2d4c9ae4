//! One cable, with all that is known of both its ends, even while it is down.

use std::{cmp::Reverse, time::SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    events::{self, EventView},
    finding::FindingList,
    measure::Measure,
    node::describe_node,
    query::Query,
    row::Row,
    sweep::Sweep,
};
use crate::{
    model::{CounterGroup, CounterSet, Counts, End, EventKind, Fabric, Module, Phy, PortId, Time},
    state::{
        history::{History, Point},
        read_last_known,
    },
};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LinkView {
    pub row: Row,
    /// The near end, and the far one if it has ever had one.
    pub ends: Vec<EndView>,
    /// It is an XDR cable, and `ends` are those of its plane with the most errors.
    pub has_planes: bool,
    /// What a command takes for it.
    pub argument: String,
    /// The port that its line on the map is known by.
    pub wire: Option<End>,
    /// When its rate may last have changed, and with it the length of a wait tick.
    pub same_rate_since: Option<Timestamp>,
    pub findings: FindingList,
    /// Its falls, replacements and findings. `None` where no log is kept.
    pub events: Option<Vec<EventView>>,
}

/// One end of a link.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EndView {
    pub end: End,
    /// Its node's kind and addresses, in words.
    pub facts: String,
    pub is_in_sight: bool,
    #[serde(flatten)]
    pub totals: Totals,
    /// Turns wait ticks per second into the share of time stalled, if a tick's length is known.
    pub stall_factor: Option<f64>,
    pub phy: Option<Phy>,
    pub module: Option<Module>,
    /// Its rates at the last sweeps.
    pub recent: Vec<Point>,
    /// Its rates averaged over longer steps, as far back as they are kept.
    pub steps: Vec<Point>,
}

/// A port's counters. All is empty if it has never been read.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Totals {
    pub counters: Vec<Total>,
    /// When they were read, if the last sweep did not read them.
    pub read_at: Option<Time>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Total {
    pub name: String,
    /// It is text because JavaScript would round a number. A `+` marks a lower bound.
    pub count: String,
    /// Whether it is an error counter above 0.
    pub has_errors: bool,
}

pub(super) fn link(sweep: &Sweep, history: &History, query: &Query) -> Option<LinkView> {
    let fabric = &sweep.fabric;
    let near = query.port_id()?;
    let row = Row::at(near, fabric, &sweep.measures())?;
    let ends_of = |lane: PortId| [lane].into_iter().chain(fabric.plant().peer_of(lane));
    let lanes = fabric.plant().lanes_at(near);
    let ports: Vec<PortId> = lanes.iter().copied().flat_map(ends_of).collect();
    let has_planes = lanes.len() > 1;
    let errors_at = |id| Some(Measure::of_reading(fabric.reading(id)?).error_total? as u64);
    let worst_lane = lanes.into_iter().min_by_key(|&id| Reverse(errors_at(id)))?;
    let is_on_link = |end: &End| end.port_id().is_some_and(|id| ports.contains(&id));
    let is_missing_node =
        |guid| fabric.topology.node(guid).is_none() && ports.iter().any(|id| id.guid == guid);
    let is_why_unseen = |end: &End| end.port.is_none() && end.guid.is_some_and(is_missing_node);
    let guids: Vec<String> = ports.iter().map(|id| id.guid.to_string()).collect();
    let directory = history.directory.as_deref();
    let trainings = events::newest(directory, &guids, |event| {
        matches!(event.kind, EventKind::LinkUp | EventKind::LinkChanged)
            && event.ends.iter().any(is_on_link)
    });
    // Only the page's map has an aspect, and only it should pay for a layout.
    let drawing = query.aspect.map(|_| sweep.drawing(query));
    let wire = drawing
        .as_ref()
        .and_then(|it| it.wire_with(near, fabric.plant()));
    Some(LinkView {
        argument: row.near.as_argument(),
        wire: wire.map(|wire| fabric.plant().end_at(wire.links[0])),
        same_rate_since: trainings.and_then(|events| Some(events.first()?.time)),
        row,
        ends: ends_of(worst_lane)
            .map(|id| EndView::new(id, fabric, history))
            .collect(),
        has_planes,
        findings: FindingList::at(&sweep.verdict, |end| is_on_link(end) || is_why_unseen(end)),
        events: events::newest(directory, &guids, |event| event.ends.iter().any(is_on_link)),
    })
}

impl EndView {
    fn new(id: PortId, fabric: &Fabric, history: &History) -> Self {
        let present = fabric.topology.find_port(id);
        let mut view = Self {
            end: fabric.located(fabric.plant().end_at(id)),
            facts: describe_node(fabric, id),
            is_in_sight: present.is_some(),
            totals: Totals::default(),
            stall_factor: present
                .filter(|end| end.port.is_up())
                .and_then(|end| end.node.seconds_per_wait_tick(end.port)),
            phy: fabric.measurements.phy(id).cloned(),
            module: fabric.measurements.module(id).cloned(),
            recent: history.recent(&fabric.name, id),
            steps: history.steps(&fabric.name, id),
        };
        if let Some(reading) = fabric.reading(id) {
            view.totals = Totals::of(reading.totals_or_counters(), reading.saturated, None);
        } else if let Some(directory) = &history.directory
            && let Ok(last) = read_last_known(directory, id)
        {
            if let Some(account) = last.account {
                let totals = account.totals(CounterSet::all());
                view.totals = Totals::of(&totals, CounterSet::empty(), Some(account.time));
            }
            if view.module.is_none() && last.serial.is_some() {
                view.module = Some(Module {
                    serial: last.serial.map(Into::into),
                    ..Module::default()
                });
            }
        }
        view
    }
}

impl Totals {
    fn of(counts: &Counts, saturated: CounterSet, read_at: Option<SystemTime>) -> Self {
        let counters = counts.iter().map(|(counter, count)| Total {
            name: counter.to_string(),
            count: format!(
                "{count}{}",
                if saturated.contains(counter) { "+" } else { "" }
            ),
            has_errors: counter.spec().group == CounterGroup::Errors && count > 0,
        });
        Self {
            counters: counters.collect(),
            read_at: read_at.map(Time::new),
        }
    }
}
