//! The table of links, filtered, sorted and cut into pages.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{
    filter::Filter,
    health::Health,
    measure::Measure,
    orders::Orders,
    query::{Query, Sort},
    row::{Row, effective_ber, rate_or_state},
    sweep::Sweep,
};
use crate::model::{Fabric, Port, PortId, PortRef, compare_names, plant::Cable};

const PAGE_SIZE: usize = 200;
/// A value that was not read sorts below all others.
const UNKNOWN: f32 = -1.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rows {
    /// How many links match.
    pub total: usize,
    pub offset: usize,
    pub page_size: usize,
    /// As in `List`.
    pub order: Option<String>,
    pub rows: Vec<Row>,
}

pub(super) fn rows(sweep: &Sweep, filter: &Filter, query: &Query, orders: &Orders) -> Rows {
    let table = Table::new(sweep, query);
    let mut links = table.matching(filter);
    let order = orders.arrange(&mut links, query, |&id| id);
    Rows {
        order: Some(order),
        ..table.page_of(links)
    }
}

/// The cables of the line on the map that has that port.
pub(super) fn bundle(sweep: &Sweep, query: &Query) -> Option<Rows> {
    let drawing = sweep.drawing(query);
    let wire = drawing.wire_with(query.port_id()?, sweep.fabric.plant())?;
    let far_ends = wire
        .links
        .iter()
        .filter_map(|&near| sweep.fabric.plant().peer_of(near));
    let ends: FxHashSet<PortId> = wire.links.iter().copied().chain(far_ends).collect();
    let table = Table::new(sweep, query);
    Some(table.page_of(table.sorted(|cable| ends.contains(&cable.id))))
}

/// Each link that matches, in order.
pub(super) fn all_matching(sweep: &Sweep, filter: &Filter, query: &Query) -> Vec<Row> {
    let table = Table::new(sweep, query);
    let links = table.matching(filter).into_iter();
    links
        .filter_map(|id| Row::at(id, &sweep.fabric, &table.measures))
        .collect()
}

struct Table<'a> {
    sweep: &'a Sweep,
    query: &'a Query,
    /// Both by port index.
    measures: Vec<Measure>,
    ports: Vec<PortRef<'a>>,
}

struct Ranked<'a> {
    /// The greatest comes first, and each value breaks the ties of the one before.
    key: [f32; 3],
    cable: Listed<'a>,
}

/// A cable, by the end that it is listed under.
struct Listed<'a> {
    id: PortId,
    name: &'a str,
    measure: Measure,
    /// `None` if neither end is in sight.
    port: Option<&'a Port>,
}

impl<'a> Table<'a> {
    fn new(sweep: &'a Sweep, query: &'a Query) -> Self {
        Self {
            sweep,
            query,
            measures: sweep.measures(),
            ports: sweep.fabric.topology.all_ports().collect(),
        }
    }

    fn matching(&self, filter: &Filter) -> Vec<PortId> {
        let fabric = &*self.sweep.fabric;
        self.sorted(|cable| filter.is_empty() || matches(fabric, cable, filter))
    }

    fn sorted(&self, is_wanted: impl Fn(&Listed) -> bool) -> Vec<PortId> {
        let cables = self.in_sight().chain(self.out_of_sight()).filter(is_wanted);
        let mut ranked: Vec<_> = cables
            .map(|cable| Ranked {
                key: self.key(&cable),
                cable,
            })
            .collect();

        ranked.sort_by(|a, b| {
            let by_key = b.key.partial_cmp(&a.key).unwrap_or(Ordering::Equal);
            by_key.then_with(|| compare_names(a.cable.name, b.cable.name))
        });
        if self.query.reverse {
            ranked.reverse();
        }
        ranked.iter().map(|each| each.cable.id).collect()
    }

    fn in_sight(&self) -> impl Iterator<Item = Listed<'a>> {
        self.sweep.wiring.cables.iter().map(|cable| Listed {
            id: cable.id,
            name: &self.ports[cable.near].node.name,
            measure: self.measures[cable.near],
            port: Some(self.ports[cable.near].port),
        })
    }

    /// Such as those between a dead leaf and its hosts.
    fn out_of_sight(&self) -> Vec<Listed<'a>> {
        let fabric = &*self.sweep.fabric;
        if fabric.missing_nodes().is_empty() {
            return Vec::new();
        }
        let listed = |cable: Cable| {
            let missing_end = |id: PortId| Some((id, fabric.past.as_ref()?.missing_node(id.guid)?));
            let ends = cable.ends.into_iter().filter_map(missing_end);
            let (id, node) = ends.max_by_key(|(_, node)| node.is_switch)?;
            Some(Listed {
                id,
                name: &node.name,
                measure: Measure::unseen(),
                port: None,
            })
        };
        let is_unseen = |cable: &Cable| {
            cable
                .ends
                .iter()
                .all(|&id| fabric.topology.find_port(id).is_none())
        };
        let cables = fabric.plant().cables().iter().copied();
        cables.filter(is_unseen).filter_map(listed).collect()
    }

    fn page_of(&self, links: Vec<PortId>) -> Rows {
        let page = self.query.page_of(links.len(), PAGE_SIZE);
        let row_at = |&id: &PortId| Row::at(id, &self.sweep.fabric, &self.measures);
        Rows {
            total: links.len(),
            offset: page.start,
            page_size: PAGE_SIZE,
            order: None,
            rows: links[page].iter().filter_map(row_at).collect(),
        }
    }

    fn key(&self, cable: &Listed) -> [f32; 3] {
        let measure = cable.measure;
        let values = match self.query.sort {
            Sort::Busiest => [measure.utilization, None, None],
            Sort::Congested => [measure.stalled, measure.wait, measure.utilization],
            Sort::Worst => [Some(badness(cable)), measure.errors, measure.error_total],
            Sort::Signal => [
                effective_ber(&self.sweep.fabric, cable.id).map(|rate| rate as f32),
                None,
                None,
            ],
            Sort::Errors => [measure.errors, measure.error_total, None],
            Sort::Name => [None, None, None],
        };
        values.map(|value| value.unwrap_or(UNKNOWN))
    }
}

fn matches(fabric: &Fabric, cable: &Listed, filter: &Filter) -> bool {
    let has_word = match cable.port {
        // The page calls a link that is down so, and never ok.
        Some(port) if !port.is_up() && cable.measure.health == Health::Ok => filter.is_word("down"),
        Some(port) => filter.is_word(cable.measure.health) || has_rate_or_state(port, filter),
        None => filter.is_word("unseen"),
    };
    has_word || has_end(fabric, cable, filter)
}

/// Such as `4X HDR`, `HDR` or `init`.
fn has_rate_or_state(port: &Port, filter: &Filter) -> bool {
    let words = rate_or_state(port);
    filter.is_word(&words) || words.split(' ').any(|word| filter.is_word(word))
}

fn has_end(fabric: &Fabric, cable: &Listed, filter: &Filter) -> bool {
    [cable.id]
        .into_iter()
        .chain(fabric.plant().peer_of(cable.id))
        .any(|id| {
            let serial = fabric
                .measurements
                .module(id)
                .and_then(|module| module.serial.as_deref());
            filter.has_port(id, &fabric.plant().end_at(id).name)
                || serial.is_some_and(|serial| filter.is_in(serial))
        })
}

/// A link that has just gone down has no alarm yet, but is worse than one that works.
fn badness(cable: &Listed) -> f32 {
    let is_down = cable.port.is_some_and(|port| !port.is_up());
    let least = if is_down { Health::Unread } else { Health::Ok };
    let down_first = if is_down { 0.5 } else { 0.0 };
    f32::from(cable.measure.health.max(least) as u8) + down_first
}
