//! The views of one node and of one link.

use serde::{Deserialize, Serialize};

use super::{row::Row, sweep::Sweep};
use crate::{
    model::{
        CounterGroup, End, Fabric, Finding, Guid, Node, Port, PortId, PortRef, Reading, Verdict,
    },
    state::history::{History, Point},
};

const BITS_PER_BYTE: f64 = 8.0;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NodeView {
    pub name: String,
    #[serde(default)]
    pub is_switch: bool,
    /// Its kind and addresses, in words.
    pub facts: String,
    pub ports: Vec<Row>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LinkView {
    pub row: Row,
    /// The near end, and the far one if it is in sight.
    pub ends: Vec<EndView>,
    pub findings: Vec<Finding>,
}

/// One end of a link.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EndView {
    pub end: End,
    /// Its node's kind and addresses, in words.
    pub facts: String,
    #[serde(flatten)]
    pub totals: Totals,
    /// Turns wait ticks per second into the share of time stalled, if a tick's length is known.
    pub stall_factor: Option<f64>,
    /// Its rates at the last sweeps.
    pub recent: Vec<Point>,
    /// Its rates averaged over longer steps, as far back as they are kept.
    pub steps: Vec<Point>,
}

/// A port's counters. All is empty if it was not read.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Totals {
    /// Entries of a name and its total, which is text because JavaScript would round a number.
    /// A `+` marks a lower bound.
    pub counters: Vec<(String, String)>,
    /// The names of those that are stuck at their maximum, and so are lower bounds.
    pub saturated: Vec<String>,
    /// The names of the error counters that are above 0.
    pub with_errors: Vec<String>,
}

/// `None` unless the node is on the fabric, or lost but still on the map.
pub(super) fn node(sweep: &Sweep, guid: Guid) -> Option<NodeView> {
    let fabric = &sweep.fabric;
    let lost_node = || sweep.wiring.drawn.node(guid);
    let node = fabric.topology.node(guid).or_else(lost_node)?;
    let measures = sweep.measures();
    let ports = node
        .port_refs()
        .filter_map(|end| Row::at(end.id(), fabric, &measures))
        .collect();
    Some(NodeView {
        name: node.name.clone(),
        is_switch: node.is_switch(),
        facts: describe_node(fabric, node, node.ports.first()),
        ports,
        findings: findings_at(&sweep.verdict, |end| end.guid == Some(guid)),
    })
}

/// The link at that port. A port that is lost is shown by the one that led to it.
pub(super) fn link(sweep: &Sweep, history: &History, asked: PortId) -> Option<LinkView> {
    let fabric = &sweep.fabric;
    let near = match fabric.topology.find_port(asked) {
        Some(near) => near,
        None => {
            let lost = sweep.wiring.drawn.find_port(asked)?;
            fabric.topology.find_port(lost.port.remote?)?
        }
    };
    let row = Row::at(near.id(), fabric, &sweep.measures())?;

    let mut ends = vec![EndView::new(near, fabric, history)];
    if let Some(link) = fabric.topology.link_at(near.id()) {
        ends.push(EndView::new(link.far, fabric, history));
    }
    let is_on_link = |end: &End| *end == row.near || Some(end) == row.far.as_ref();
    let findings = findings_at(&sweep.verdict, is_on_link);
    Some(LinkView {
        row,
        ends,
        findings,
    })
}

impl EndView {
    fn new(end: PortRef, fabric: &Fabric, history: &History) -> Self {
        let id = end.id();
        Self {
            end: End::at(end),
            facts: describe_node(fabric, end.node, Some(end.port)),
            totals: fabric.reading(id).map(Totals::of).unwrap_or_default(),
            stall_factor: seconds_per_wait_tick(end),
            recent: history.recent(&fabric.name, id),
            steps: history.steps(&fabric.name, id),
        }
    }
}

impl Totals {
    fn of(reading: &Reading) -> Self {
        let mut totals = Self::default();
        for (counter, count) in reading.totals_or_counters().iter() {
            let mut text = count.to_string();
            if reading.is_saturated(counter) {
                text.push('+');
                totals.saturated.push(counter.to_string());
            }
            if counter.spec().group == CounterGroup::Errors && count > 0 {
                totals.with_errors.push(counter.to_string());
            }
            totals.counters.push((counter.to_string(), text));
        }
        totals
    }
}

fn seconds_per_wait_tick(end: PortRef) -> Option<f64> {
    let bytes_per_tick = end.node.bytes_per_wait_tick(end.port)?;
    let bits_per_second = end.port.data_rate_bps()? as f64;
    Some(BITS_PER_BYTE * bytes_per_tick / bits_per_second)
}

/// Such as `switch 0x…, LID 4`, with the LID of that port.
pub(super) fn describe_node(fabric: &Fabric, node: &Node, port: Option<&Port>) -> String {
    let identity = format!("{} {}", node.kind, node.guid);
    if fabric.topology.node(node.guid).is_none() {
        return format!("{identity}, not in sight");
    }
    match port.and_then(|port| port.lid) {
        Some(lid) => format!("{identity}, LID {lid}"),
        None => identity,
    }
}

/// The findings that have such an end, the silenced ones last.
fn findings_at(verdict: &Verdict, is_here: impl Fn(&End) -> bool) -> Vec<Finding> {
    let all = verdict.findings.iter().chain(&verdict.silenced);
    all.filter(|finding| finding.ends.iter().any(&is_here))
        .cloned()
        .collect()
}
