//! The table of links, filtered, sorted and cut into pages.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{
    filter::Filter,
    health::Health,
    measure::Measure,
    query::{Query, Sort},
    row::{Row, effective_ber},
    sweep::Sweep,
};
use crate::model::{Fabric, PortId, PortRef, plant::Cable};

const PAGE_SIZE: usize = 200;
/// A value that was not read sorts below all others.
const UNKNOWN: f32 = -1.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rows {
    /// How many links match.
    pub total: usize,
    pub offset: usize,
    pub page_size: usize,
    pub rows: Vec<Row>,
}

pub(super) fn rows(sweep: &Sweep, filter: &Filter, query: &Query) -> Rows {
    let table = Table::new(sweep, query);
    table.page_of(table.matching(filter))
}

/// The cables of the line on the map that has that port.
pub(super) fn bundle(sweep: &Sweep, query: &Query) -> Option<Rows> {
    let port = query.port_id()?;
    let drawing = sweep.drawing(query);
    let wire = drawing
        .scene
        .wires
        .iter()
        .find(|wire| wire.links.contains(&port))?;
    let far_ends = wire
        .links
        .iter()
        .filter_map(|&near| sweep.fabric.plant().peer_of(near));
    let ends: FxHashSet<PortId> = wire.links.iter().copied().chain(far_ends).collect();
    let table = Table::new(sweep, query);
    Some(table.page_of(table.sorted(|cable| ends.contains(&cable.id))))
}

/// One end of each link that matches, in order.
pub(super) fn all_matching(sweep: &Sweep, filter: &Filter, query: &Query) -> Vec<PortId> {
    Table::new(sweep, query).matching(filter)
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
            by_key.then_with(|| natord::compare(a.cable.name, b.cable.name))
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
            rows: links[page].iter().filter_map(row_at).collect(),
        }
    }

    fn key(&self, cable: &Listed) -> [f32; 3] {
        let measure = cable.measure;
        let values = match self.query.sort {
            Sort::Busiest => [measure.utilization, None, None],
            Sort::Congested => [measure.stalled, measure.wait, measure.utilization],
            Sort::Worst => [badness(measure.health), measure.errors, measure.error_total],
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

fn badness(health: Health) -> Option<f32> {
    match health {
        Health::Ok => None,
        _ => Some(f32::from(health as u8)),
    }
}
