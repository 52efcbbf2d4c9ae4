//! One switch or adapter, with its ports and its hardware.

use serde::{Deserialize, Serialize};

use super::{
    events::{self, EventView},
    finding::FindingList,
    row::Row,
    sweep::Sweep,
};
use crate::{
    model::{End, Fabric, Guid, Hardware, PortId},
    state::history::History,
};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NodeView {
    pub name: String,
    /// The host that it is in, if it is an adapter.
    pub host: Option<String>,
    /// Its kind and addresses, in words.
    pub facts: String,
    pub hardware: Option<Hardware>,
    pub ports: Vec<Row>,
    pub findings: FindingList,
    /// `None` where no log is kept.
    pub events: Option<Vec<EventView>>,
}

/// `None` unless the node is on the fabric or remembered.
pub(super) fn node(sweep: &Sweep, history: &History, guid: Guid) -> Option<NodeView> {
    let fabric = &sweep.fabric;
    let planes = fabric.plant().planes();
    let chips = planes.chips_of(guid);
    let ports = fabric.plant().ports_of(chips[0]);
    let first_port = *ports.first()?;
    let measures = sweep.measures();
    let is_here = |end: &End| end.guid.is_some_and(|guid| chips.contains(&guid));
    let mentions: Vec<String> = chips.iter().map(Guid::to_string).collect();
    Some(NodeView {
        name: fabric.plant().end_at(first_port).name,
        host: fabric.plant().host_of(guid).map(str::to_owned),
        facts: describe_node(fabric, first_port),
        hardware: fabric.measurements.hardware(guid).cloned(),
        ports: ports
            .iter()
            .filter_map(|&id| Row::at(id, fabric, &measures))
            .collect(),
        findings: FindingList::at(&sweep.verdict, is_here),
        events: events::newest(history.directory.as_deref(), &mentions, |event| {
            event.ends.iter().any(is_here)
        }),
    })
}

/// Such as `switch 0x…, LID 4`, with the LID of that port.
pub(super) fn describe_node(fabric: &Fabric, id: PortId) -> String {
    let Some(end) = fabric.topology.find_port(id) else {
        return format!("{}, not in sight", id.guid);
    };
    let identity = format!("{} {}", end.node.kind, id.guid);
    match end.port.lid {
        Some(lid) => format!("{identity}, LID {lid}"),
        None => identity,
    }
}
