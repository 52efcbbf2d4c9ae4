//! Tables of links, one switch, one link, and the search.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{
    Query,
    wiring::{Cable, Health, Measure, Wiring},
};
use crate::{
    model::{End, Fabric, Finding, Guid, Lid, Node, Port, PortId, Rate},
    state::history::{History, Point},
};

const MOST_ROWS: usize = 200;
const MOST_HITS: usize = 12;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sort {
    #[default]
    Busiest,
    Congested,
    Worst,
    Name,
}

/// A link, as seen from `near`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub near: End,
    pub far: Option<End>,
    pub is_up: bool,
    /// Its width and speed, or else its state.
    pub link: String,
    pub sent: Option<f64>,
    pub received: Option<f64>,
    #[serde(flatten)]
    pub measure: Measure,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub total: usize,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NodeView {
    pub name: String,
    pub facts: String,
    pub ports: Vec<Row>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LinkView {
    pub row: Row,
    pub ends: Vec<EndView>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EndView {
    pub end: End,
    pub facts: String,
    /// Each name with its total, as text because JavaScript would round it. `+` marks a lower bound.
    pub counters: Vec<(String, String)>,
    /// What to multiply wait ticks per second by to get the share of time stalled, if that is known.
    pub stall_factor: Option<f64>,
    pub recent: Vec<Point>,
    pub steps: Vec<Point>,
}

fn row(fabric: &Fabric, measures: &[Measure], id: PortId) -> Option<Row> {
    let (end, index) = (fabric.topology.port(id)?, fabric.topology.port_index(id)?);
    let (port, rate) = (end.1, |id: Option<PortId>, rate| {
        fabric.reading(id?)?.rates.as_ref()?.get(rate)
    });
    let far = port
        .remote
        .and_then(|id| fabric.topology.port(id))
        .map(End::port);
    let state = port.state.map_or("unknown", |state| state.as_str());
    Some(Row {
        near: End::port(end),
        far: far.or(port.last_remote.as_ref().map(|last| last.end())),
        is_up: port.is_up(),
        link: port
            .link_label()
            .filter(|_| port.is_active())
            .unwrap_or_else(|| state.to_owned()),
        sent: rate(Some(id), Rate::TransmitBytes).or(rate(port.remote, Rate::ReceiveBytes)),
        received: rate(Some(id), Rate::ReceiveBytes).or(rate(port.remote, Rate::TransmitBytes)),
        measure: measures[index],
    })
}

/// By a part of its name or GUIDs, or by its LID. `word` is in lower case.
fn is_match((node, port): (&Node, &Port), word: &str) -> bool {
    let has_guid =
        |guid: Guid| word.len() >= 6 && guid.to_string().contains(word.trim_start_matches("0x"));
    node.name.to_lowercase().contains(word)
        || has_guid(node.guid)
        || port.guid.is_some_and(has_guid)
        || has_lid(port, word)
}

fn has_lid(port: &Port, word: &str) -> bool {
    word.parse()
        .ok()
        .and_then(Lid::new)
        .is_some_and(|lid| port.owns_lid(lid))
}

pub(super) fn rows(fabric: &Fabric, wiring: &Wiring, query: &Query) -> Rows {
    let (measures, word, ends) = (
        wiring.measure(fabric),
        query.filter.trim().to_lowercase(),
        fabric.topology.ports().collect::<Vec<_>>(),
    );
    let is_shown = |cable: &&Cable| {
        let lost = ends[cable.near].1.last_remote.as_deref();
        word.is_empty()
            || [cable.near]
                .into_iter()
                .chain(cable.far)
                .any(|index| is_match(ends[index], &word))
            || lost.is_some_and(|last| last.name.to_lowercase().contains(&word))
    };
    let mut cables: Vec<_> = wiring.cables.iter().filter(is_shown).collect();
    let key = |cable: &Cable| {
        let measure = measures[cable.near];
        let values = match query.sort {
            Sort::Busiest => [measure.utilization, None, None],
            Sort::Congested => [measure.stalled, measure.wait, measure.utilization],
            Sort::Worst => [
                Some(f32::from(measure.health as u8)).filter(|_| measure.health > Health::Ok),
                measure.errors,
                measure.error_total,
            ],
            Sort::Name => [None; 3],
        };
        values.map(|value| value.unwrap_or(-1.0))
    };
    let order = |a: &&Cable, b: &&Cable| {
        let by_name =
            || natord::compare(&ends[a.near].0.name, &ends[b.near].0.name).then(a.id.cmp(&b.id));
        let order = key(b)
            .partial_cmp(&key(a))
            .unwrap_or(Ordering::Equal)
            .then_with(by_name);
        if query.reverse {
            order.reverse()
        } else {
            order
        }
    };
    let total = cables.len();
    if total > MOST_ROWS {
        cables.select_nth_unstable_by(MOST_ROWS, order);
        cables.truncate(MOST_ROWS);
    }
    cables.sort_by(order);
    Rows {
        total,
        rows: cables
            .into_iter()
            .filter_map(|cable| row(fabric, &measures, cable.id))
            .collect(),
    }
}

fn facts(fabric: &Fabric, node: &Node, port: Option<&Port>) -> String {
    let address = match fabric.topology.node(node.guid) {
        Some(_) => port
            .and_then(|port| port.lid)
            .map(|lid| format!(", LID {lid}")),
        None => Some(", not in sight".to_owned()),
    };
    format!("{} {}{}", node.kind, node.guid, address.unwrap_or_default())
}

fn findings(fabric: &Fabric, is_here: impl Fn(&End) -> bool) -> Vec<Finding> {
    let verdict = fabric.verdict();
    verdict
        .findings
        .iter()
        .chain(&verdict.silenced)
        .filter(|finding| finding.ends.iter().any(&is_here))
        .cloned()
        .collect()
}

pub(super) fn node(fabric: &Fabric, wiring: &Wiring, guid: Guid) -> Option<NodeView> {
    let (node, measures) = (
        fabric.topology.node(guid).or(wiring.drawn.node(guid))?,
        wiring.measure(fabric),
    );
    let ports = node
        .ports
        .iter()
        .filter_map(|port| row(fabric, &measures, node.port_id(port)))
        .collect();
    Some(NodeView {
        name: node.name.clone(),
        facts: facts(fabric, node, node.ports.first()),
        ports,
        findings: findings(fabric, |end| end.guid == Some(guid)),
    })
}

pub(super) fn link(
    fabric: &Fabric,
    wiring: &Wiring,
    history: &History,
    id: PortId,
) -> Option<LinkView> {
    // A port that is gone is shown by the one that led to it.
    let id = fabric
        .topology
        .port(id)
        .map(|_| id)
        .or_else(|| wiring.drawn.port(id)?.1.remote)?;
    let (row, near) = (
        row(fabric, &wiring.measure(fabric), id)?,
        fabric.topology.port(id)?,
    );
    let ends = [
        Some(near),
        near.1.remote.and_then(|id| fabric.topology.port(id)),
    ]
    .into_iter()
    .flatten()
    .map(|(node, port)| {
        let id = node.port_id(port);
        let counters = fabric.reading(id).into_iter().flat_map(|reading| {
            let text = |counter, count| {
                format!(
                    "{count}{}",
                    if reading.is_saturated(counter) {
                        "+"
                    } else {
                        ""
                    }
                )
            };
            reading
                .totals_or_counters()
                .iter()
                .map(move |(counter, count)| (counter.to_string(), text(counter, count)))
        });
        EndView {
            end: End::port((node, port)),
            facts: facts(fabric, node, Some(port)),
            counters: counters.collect(),
            stall_factor: node
                .bytes_per_wait_tick(port)
                .zip(port.data_rate_bps())
                .map(|(bytes, bps)| 8.0 * bytes / bps as f64),
            recent: history.recent(&fabric.name, id),
            steps: history.steps(&fabric.name, id),
        }
    });
    Some(LinkView {
        findings: findings(fabric, |end| {
            *end == row.near || Some(end) == row.far.as_ref()
        }),
        ends: ends.collect(),
        row,
    })
}

/// A host leads to its link, and a switch to itself.
pub(super) fn search(fabric: &Fabric, wiring: &Wiring, text: &str) -> Vec<(End, String)> {
    let word = text.trim().to_lowercase();
    let ends = wiring.drawn.nodes().iter().flat_map(|node| {
        node.ports
            .iter()
            .take(if node.is_switch() { 1 } else { usize::MAX })
            .map(move |port| (node, port))
    });
    let mut hits: Vec<_> = ends
        .filter(|&end| !word.is_empty() && is_match(end, &word))
        .collect();
    hits.sort_by_cached_key(|(node, port)| {
        (
            !has_lid(port, &word),
            !node.name.to_lowercase().starts_with(&word),
            node.name.len(),
            node.name.clone(),
        )
    });
    let hit = |(node, port): (&Node, &Port)| {
        (
            if node.is_switch() {
                End::node(node)
            } else {
                End::port((node, port))
            },
            facts(fabric, node, Some(port)),
        )
    };
    hits.into_iter().take(MOST_HITS).map(hit).collect()
}
