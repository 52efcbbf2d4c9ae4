//! The table of links: filtered, sorted, and cut to its first rows.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{
    cables::Cable,
    health::Health,
    measure::Measure,
    query::{Query, Sort},
    row::Row,
    search::SearchTerm,
    sweep::Sweep,
};
use crate::model::PortRef;

const MAX_ROWS: usize = 200;
/// In a sort key, it ranks what is unknown below every value that was read.
const UNKNOWN: f32 = -1.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rows {
    /// How many links match, including those left out of `rows`.
    pub total: usize,
    pub rows: Vec<Row>,
}

pub(super) fn rows(sweep: &Sweep, query: &Query) -> Rows {
    let measures = sweep.measures();
    let ports: Vec<PortRef> = sweep.fabric.topology.all_ports().collect();
    let term = SearchTerm::new(&query.filter);
    let mut cables: Vec<&Cable> = sweep
        .wiring
        .cables
        .iter()
        .filter(|cable| term.is_empty() || matches_either_end(&term, cable, &ports))
        .collect();
    let total = cables.len();

    let order = Order {
        query,
        measures: &measures,
        ports: &ports,
    };
    // Quickselect first, so that only the rows that are shown need sorting.
    if total > MAX_ROWS {
        cables.select_nth_unstable_by(MAX_ROWS, |a, b| order.compare(a, b));
        cables.truncate(MAX_ROWS);
    }
    cables.sort_by(|a, b| order.compare(a, b));

    let rows = cables
        .into_iter()
        .filter_map(|cable| Row::at(cable.id, &sweep.fabric, &measures))
        .collect();
    Rows { total, rows }
}

/// An end that is lost matches by the name that it had.
fn matches_either_end(term: &SearchTerm, cable: &Cable, ports: &[PortRef]) -> bool {
    let near = ports[cable.near];
    let last_peer = near.port.last_remote.as_deref();
    term.matches(near)
        || cable.far.is_some_and(|far| term.matches(ports[far]))
        || last_peer.is_some_and(|peer| term.is_in_name(&peer.name))
}

/// The order that a query asks for. The slices are by port index.
struct Order<'a> {
    query: &'a Query,
    measures: &'a [Measure],
    ports: &'a [PortRef<'a>],
}

impl Order<'_> {
    /// The greatest key comes first, and ties go by name.
    fn compare(&self, a: &Cable, b: &Cable) -> Ordering {
        let by_key = self.key(b).partial_cmp(&self.key(a));
        let order = by_key
            .unwrap_or(Ordering::Equal)
            .then_with(|| natord::compare(self.name(a), self.name(b)))
            .then_with(|| a.id.cmp(&b.id));
        if self.query.reverse {
            order.reverse()
        } else {
            order
        }
    }

    /// The values to sort by, the most significant first.
    fn key(&self, cable: &Cable) -> [f32; 3] {
        let measure = self.measures[cable.near];
        let values = match self.query.sort {
            Sort::Busiest => [measure.utilization, None, None],
            Sort::Congested => [measure.stalled, measure.wait, measure.utilization],
            Sort::Worst => [badness(measure.health), measure.errors, measure.error_total],
            Sort::Name => [None, None, None],
        };
        values.map(|value| value.unwrap_or(UNKNOWN))
    }

    fn name(&self, cable: &Cable) -> &str {
        &self.ports[cable.near].node.name
    }
}

fn badness(health: Health) -> Option<f32> {
    match health {
        Health::Ok => None,
        _ => Some(f32::from(health as u8)),
    }
}
