//! One link as a line of a table.

use serde::{Deserialize, Serialize};

use super::measure::Measure;
use crate::model::{End, Fabric, Port, PortId, Rate};

/// A link, as seen from `near`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub near: End,
    /// The peer, or else the last one that it had.
    pub far: Option<End>,
    pub is_up: bool,
    /// Its width and speed, or else its state.
    pub link: String,
    /// Bytes per second from `near` to `far`.
    pub sent: Option<f64>,
    /// Bytes per second from `far` to `near`.
    pub received: Option<f64>,
    #[serde(flatten)]
    pub measure: Measure,
}

impl Row {
    /// `measures` is by port index. `None` if the fabric has no such port.
    pub(super) fn at(id: PortId, fabric: &Fabric, measures: &[Measure]) -> Option<Self> {
        let near = fabric.topology.find_port(id)?;
        let index = fabric.topology.port_index(id)?;
        let far = match fabric.topology.link_at(id) {
            Some(link) => Some(End::at(link.far)),
            None => near.port.last_remote.as_ref().map(|last| last.end()),
        };
        // What one end sends the other receives, so either can stand in for one that was not read.
        let near_rate = |rate| rate_at(fabric, id, rate);
        let far_rate = |rate| rate_at(fabric, near.port.remote?, rate);
        Some(Self {
            near: End::at(near),
            far,
            is_up: near.port.is_up(),
            link: rate_or_state(near.port),
            sent: near_rate(Rate::TransmitBytes).or(far_rate(Rate::ReceiveBytes)),
            received: near_rate(Rate::ReceiveBytes).or(far_rate(Rate::TransmitBytes)),
            measure: measures[index],
        })
    }
}

fn rate_at(fabric: &Fabric, id: PortId, rate: Rate) -> Option<f64> {
    fabric.reading(id)?.rates.as_ref()?.get(rate)
}

fn rate_or_state(port: &Port) -> String {
    if port.is_active()
        && let Some(label) = port.link_label()
    {
        return label;
    }
    match port.state {
        Some(state) => state.as_str().to_owned(),
        None => "unknown".to_owned(),
    }
}
