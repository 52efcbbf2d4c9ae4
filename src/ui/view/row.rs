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
    /// That of either end's module.
    pub serial: Option<String>,
    /// The higher of the two ends'.
    pub effective_ber: Option<f64>,
    #[serde(flatten)]
    pub measure: Measure,
}

impl Row {
    /// `measures` is by port index. `None` if no such port is known.
    pub(super) fn at(id: PortId, fabric: &Fabric, measures: &[Measure]) -> Option<Self> {
        let near = fabric.topology.find_port(id).map(|end| end.port);
        let peer = fabric.plant().peer_of(id);
        if near.is_none() && peer.is_none() {
            return None;
        }
        let ends = || [id].into_iter().chain(peer);
        let near_rate = |rate| rate_at(fabric, id, rate);
        let far_rate = |rate| rate_at(fabric, near?.remote?, rate);
        // A port that is out of sight takes the state of the one that led to it.
        let in_sight = ends().find_map(|end| fabric.topology.port_index(end));

        Some(Self {
            near: fabric.plant().end_at(id),
            far: peer.map(|peer| fabric.plant().end_at(peer)),
            is_up: near.is_some_and(Port::is_up),
            link: near.map_or_else(|| "not in sight".to_owned(), rate_or_state),
            sent: near_rate(Rate::TransmitBytes).or(far_rate(Rate::ReceiveBytes)),
            received: near_rate(Rate::ReceiveBytes).or(far_rate(Rate::TransmitBytes)),
            serial: ends().find_map(|end| fabric.measurements.module(end)?.serial.clone()),
            effective_ber: effective_ber(fabric, id),
            measure: in_sight.map_or_else(Measure::unseen, |index| measures[index]),
        })
    }
}

pub(super) fn rate_at(fabric: &Fabric, id: PortId, rate: Rate) -> Option<f64> {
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

/// The higher of those at the two ends of that port's cable.
pub(super) fn effective_ber(fabric: &Fabric, id: PortId) -> Option<f64> {
    let ends = [id].into_iter().chain(fabric.plant().peer_of(id));
    ends.filter_map(|end| fabric.measurements.phy(end)?.effective_ber)
        .reduce(f64::max)
}
