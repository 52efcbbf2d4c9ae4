//! One link as a line of a table.

use itertools::Itertools;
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
    /// The columns that `ibmon list cables` lacks.
    pub(super) const FIGURE_TITLES: [&str; 4] = [
        "utilization",
        "stalled",
        "errors_per_second",
        "errors_at_both_ends",
    ];

    pub(super) fn figures(&self) -> Vec<Option<f64>> {
        let Measure {
            utilization,
            stalled,
            errors,
            error_total,
            ..
        } = self.measure;
        let figures = [utilization, stalled, errors, error_total];
        figures.iter().map(|it| it.map(f64::from)).collect()
    }

    /// `measures` is by port index. `None` if no such port is known.
    pub(super) fn at(id: PortId, fabric: &Fabric, measures: &[Measure]) -> Option<Self> {
        let plant = fabric.plant();
        let lanes = plant.lanes_at(id);
        let port_at = |&lane: &PortId| Some(fabric.topology.find_port(lane)?.port);
        let ports: Vec<&Port> = lanes.iter().filter_map(port_at).collect();
        let near = ports.iter().copied().min_by_key(|port| !port.is_active());
        let peer = plant.peer_of(id);
        if near.is_none() && peer.is_none() {
            return None;
        }
        let ends = || [id].into_iter().chain(peer);
        let near_rate = |rate| {
            let rates = lanes.iter().filter_map(|&id| rate_at(fabric, id, rate));
            rates.sum1()
        };
        let far_rate = |rate| {
            let peers = ports.iter().filter_map(|port| port.remote);
            peers.filter_map(|id| rate_at(fabric, id, rate)).sum1()
        };
        let end_at = |id| fabric.located(plant.end_at(plant.lead_of(id)));
        let mut link = near.map_or_else(|| "not in sight".to_owned(), rate_or_state);
        let active = ports.iter().filter(|port| port.is_active()).count();
        if lanes.len() > 1 && active > 0 {
            link = format!("{active} of {} planes, {link}", lanes.len());
        }
        // A port that is out of sight takes the state of the one that led to it.
        let in_sight = ends().find_map(|end| fabric.topology.port_index(end));

        Some(Self {
            near: end_at(id),
            far: peer.map(end_at),
            is_up: near.is_some_and(Port::is_up),
            link,
            sent: near_rate(Rate::TransmitBytes).or(far_rate(Rate::ReceiveBytes)),
            received: near_rate(Rate::ReceiveBytes).or(far_rate(Rate::TransmitBytes)),
            serial: ends().find_map(|end| fabric.measurements.module(end)?.serial()),
            effective_ber: effective_ber(fabric, id),
            measure: in_sight.map_or_else(Measure::unseen, |index| measures[index]),
        })
    }
}

pub(super) fn rate_at(fabric: &Fabric, id: PortId, rate: Rate) -> Option<f64> {
    fabric.reading(id)?.rates.as_ref()?.get(rate)
}

pub(super) fn rate_or_state(port: &Port) -> String {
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
    let lanes = ends.flat_map(|end| fabric.plant().lanes_at(end));
    lanes
        .filter_map(|lane| fabric.measurements.phy(lane)?.effective_ber)
        .reduce(f64::max)
}
